"""Compare clusters with the true classes."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

Scores = dict[str, float | None]


def matched_hits(classes: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Mark the images that are right under the best one-to-one match of clusters with classes."""
    rows = np.unique(classes, return_inverse=True)[1]
    columns = np.unique(clusters, return_inverse=True)[1]
    counts = contingency_matrix(rows, columns)
    matched = np.zeros(counts.shape, dtype=bool)
    # Sorted by content, so that a tie between matches does not depend on the clusters' numbers.
    order = np.lexsort(counts)
    best_rows, best_columns = linear_sum_assignment(counts[:, order], maximize=True)
    matched[best_rows, order[best_columns]] = True
    return matched[rows, columns]


def score_clusters(classes: np.ndarray, clusters: np.ndarray, is_known: np.ndarray) -> Scores:
    """Return All, Old and New under one Hungarian match, with NMI and ARI, in per cent.

    Args:
        classes: (N,) true class of each image.
        clusters: (N,) its cluster.
        is_known: (N,) whether its class is known. Old or New is None if it has no images.
    """
    hits = matched_hits(classes, clusters)
    groups = dict(all=hits, old=hits[is_known], new=hits[~is_known])
    return {
        **{name: 100 * float(own.mean()) if len(own) else None for name, own in groups.items()},
        'nmi': 100 * float(normalized_mutual_info_score(classes, clusters)),
        'ari': 100 * float(adjusted_rand_score(classes, clusters)),
        'num_clusters': len(np.unique(clusters)),
    }


def mean_scores(rows: list[Scores]) -> Scores:
    """Average each score over the rows that have it."""
    columns = {
        name: [value for row in rows if (value := row[name]) is not None] for name in rows[0]
    }
    return {name: sum(values) / len(values) if values else None for name, values in columns.items()}
