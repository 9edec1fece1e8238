"""The entry point: embeddings in, clusters out."""

import numpy as np
from numpy.typing import ArrayLike

from .geometry import group_means, unit_rows
from .graph import graph_clustering
from .inputs import as_points, as_references, check_num_clusters
from .published import brent_search, kmeans, semi_supervised_kmeans
from .results import Clustering

METHODS = ('graph', 'kmeans', 'semi_supervised_kmeans')


def discover(
    embeddings: ArrayLike,
    num_clusters: int | None = None,
    known: tuple[ArrayLike, ArrayLike] | None = None,
    *,
    method: str = 'graph',
    seed: int = 0,
) -> Clustering:
    """Group images into categories."""
    if method not in METHODS:
        raise ValueError(f'method must be one of {", ".join(METHODS)}; got {method!r}')
    points = as_points(embeddings)
    references = None if known is None else as_references(known, points.shape[1])
    if num_clusters is not None:
        check_num_clusters(num_clusters, len(points))

    search = None
    if method == 'graph':
        labels, search = graph_clustering(points, num_clusters, references, seed)
    else:
        if num_clusters is None:
            if references is None:
                raise ValueError(f'{method} needs num_clusters, or known images to estimate it')
            num_clusters, search = brent_search(points, references, seed)
        if method == 'kmeans':
            labels = kmeans(points, num_clusters, seed)
        elif references is None:
            raise ValueError(f'{method} needs known images')
        else:
            labels = semi_supervised_kmeans(points, num_clusters, references, seed)
    _, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    labels = np.argsort(np.argsort(-sizes, kind='stable'))[labels]
    centres = unit_rows(group_means(points, labels))
    confidence = np.einsum('nd,nd->n', points, centres[labels]).clip(0, 1)
    return Clustering(labels, len(sizes), confidence, search)
