"""Lay out a sample of the embeddings in two dimensions."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from focus_mm.cache.vector_store import VectorStore, keys_of
from focus_mm.clustering.geometry import distinct_rows, spread_rows, unit_rows
from focus_mm.clustering.neighbours import nearest
from focus_mm.clustering.space import principal_axes

MAX_POINTS = 3000
MAX_PINS = 16
MAX_PROJECTED = 1000
# Coordinates are per cent of the map's width and height.
_MARGIN = 6
_PIN_CLEARANCE = (12, 19)


@dataclass(frozen=True)
class EmbeddingMap:
    """Positions, by cluster label, in per cent of the map's width and height."""

    points: dict[int, list[list[float]]]
    pins: dict[int, list[float]]
    """Where a cluster's name goes, for those that have room."""

    @property
    def num_points(self) -> int:
        return sum(map(len, self.points.values()))


def lay_out_map(embeddings: np.ndarray, labels: np.ndarray, to_pin: Sequence[int]) -> EmbeddingMap:
    """Project a sample of the images with t-SNE.

    Args:
        embeddings: (N, D).
        labels: (N,) cluster of each image.
        to_pin: Clusters to name on the map. Where two would overlap, the later one moves to
            another of its images, or is left out.
    """
    sample = np.sort(sample_clusters(labels, MAX_POINTS))
    positions = place(embeddings, sample)
    points = {
        label: positions[labels[sample] == label] for label in np.unique(labels[sample]).tolist()
    }
    pins: dict[int, np.ndarray] = {}
    for label in to_pin:
        if label in points and len(pins) < MAX_PINS:
            spots = _central_first(points[label])
            for other in pins.values():
                spots = spots[(abs(spots - other) >= _PIN_CLEARANCE).any(axis=1)]
            if len(spots):
                pins[label] = spots[0]
    return EmbeddingMap(
        {label: cloud.tolist() for label, cloud in points.items()},
        {label: pin.tolist() for label, pin in pins.items()},
    )


def sample_clusters(labels: np.ndarray, limit: int) -> np.ndarray:
    """Return up to ``limit`` indices: one of each cluster first, the rest in proportion."""
    shuffled = np.random.default_rng(0).permutation(len(labels))
    grouped = shuffled[np.argsort(labels[shuffled], kind='stable')]
    grouped_labels = labels[grouped]
    rank = np.arange(len(labels)) - np.searchsorted(grouped_labels, grouped_labels)
    share_before = rank / np.bincount(labels)[grouped_labels]
    return grouped[np.argsort(share_before, kind='stable')[:limit]]


def place(embeddings: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the (R, 2) positions of some rows, on a map that does not depend on which they are.

    A fixed sample is projected, which is cached. Every other image lies among its neighbours.
    """
    projected = spread_rows(len(embeddings), MAX_PROJECTED)
    points = unit_rows(embeddings[projected].astype(np.float32))
    key, store = keys_of([hashlib.sha256(points.data).digest()]), VectorStore(f'maps_{len(points)}')
    layout = next((found[0] for _, found in store.read(key)), None)
    if layout is None:
        store.write(key, (layout := _project(points))[None])
    centre = points.mean(axis=0)
    visitors = unit_rows(unit_rows(embeddings[rows].astype(np.float32)) - centre)
    around = layout[nearest(visitors, unit_rows(points - centre), min(3, len(points)))]
    # Towards the second and third neighbour, but not far, since those may be on another island.
    pull = (around.mean(axis=1) - around[:, 0]).clip(-1.5, 1.5) * ~np.isin(rows, projected)[:, None]
    return (around[:, 0] + pull).round(1)


def _project(points: np.ndarray) -> np.ndarray:
    # Copies share a point: t-SNE cannot start from embeddings that are all the same.
    distinct, copy_of = distinct_rows(points)
    if (count := len(distinct)) == 1:
        return np.full((len(points), 2), 50.0)
    if count <= 3:
        layout = np.array([[0.0, 1.0], [2.0, 0.0], [4.0, 1.0]])[:count]
    else:
        # It takes a second to import, which a run with a cached map need not spend.
        from sklearn.manifold import TSNE

        centred = points[distinct] - points[distinct].mean(axis=0)
        reduced = centred @ principal_axes(centred, min(50, points.shape[1]))
        # Fewer and coarser steps than the defaults: the map is a picture, not a measurement.
        tsne = TSNE(perplexity=min(20, (count - 1) / 3), max_iter=500, angle=0.8, random_state=0)
        layout = tsne.fit_transform(reduced).astype(float)
    layout = (layout - layout.min(axis=0)) / np.ptp(layout, axis=0).clip(min=1e-9)
    return (_MARGIN + (100 - 2 * _MARGIN) * layout)[np.searchsorted(distinct, copy_of)]


def _central_first(cloud: np.ndarray) -> np.ndarray:
    """Order the members by their distance from the median, which may lie between two islands."""
    return cloud[np.linalg.norm(cloud - np.median(cloud, axis=0), axis=1).argsort(kind='stable')]
