"""Cluster embeddings after averaging each with its neighbours."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import silhouette_score
from sklearn.neighbors import NearestNeighbors

from .geometry import unit_rows
from .inputs import References
from .results import CountSearch


def graph_clustering(
    points: np.ndarray, num_clusters: int | None, known: References | None, seed: int
) -> tuple[np.ndarray, CountSearch | None]:
    """Return (N,) labels and, if the count was estimated, the evidence for it."""
    distinct = len(np.unique(points, axis=0))
    points = unit_rows(points - points.mean(axis=0))
    if len(points) > 50:
        near = NearestNeighbors(n_neighbors=9).fit(points).kneighbors(points)[1]
        for _ in range(3):
            points = unit_rows(points[near].mean(axis=1))

    def split(count: int, starts: int) -> np.ndarray:
        return KMeans(min(count, distinct), n_init=starts, random_state=seed).fit_predict(points)

    if num_clusters is not None:
        return split(num_clusters, 10), None
    if distinct < 4:
        return split(1, 1), CountSearch((1,), (0.0,), 'silhouette', True)
    counts = np.unique(np.geomspace(2, max(2, min(distinct // 8, 400)), 16).astype(int)).tolist()
    scores = [float(silhouette_score(points, split(count, 1))) for count in counts]
    best = counts[int(np.argmax(scores))]
    on_bound = best in (counts[0], counts[-1])
    return split(best, 10), CountSearch(tuple(counts), tuple(scores), 'silhouette', on_bound)
