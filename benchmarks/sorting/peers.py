"""The alternatives that a user would try on the same embeddings."""

import numpy as np


def umap_and_hdbscan(embeddings: np.ndarray) -> np.ndarray:
    from sklearn.cluster import HDBSCAN
    from umap import UMAP

    reduced = UMAP(n_components=5, metric='cosine', min_dist=0, random_state=0).fit_transform(
        embeddings
    )
    return _without_noise(embeddings, HDBSCAN(min_cluster_size=5, copy=True).fit_predict(reduced))


def evoc(embeddings: np.ndarray) -> np.ndarray:
    from evoc import EVoC

    return _without_noise(embeddings, EVoC(random_state=0).fit_predict(embeddings))


def _without_noise(embeddings: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give each point that was called noise to the nearest cluster's mean."""
    if labels.max() >= 0:
        means = np.stack(
            [embeddings[labels == each].mean(axis=0) for each in range(labels.max() + 1)]
        )
        means /= np.linalg.norm(means, axis=1, keepdims=True)
        labels[labels < 0] = (embeddings[labels < 0] @ means.T).argmax(axis=1)
    return labels


PEERS = {'UMAP and HDBSCAN': umap_and_hdbscan, 'EVoC': evoc}
