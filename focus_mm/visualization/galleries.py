"""Choose the most and least typical images of each cluster, and make their thumbnails."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image
from tqdm import tqdm

from focus_mm.utils.workers import map_ahead

MAX_GALLERIES = 500
MAX_DETAILED_GALLERIES = 100


class ClusterInfo(NamedTuple):
    """What the report says about one cluster."""

    name: str
    status: Literal['known', 'novel']
    nearest_known: str | None
    """None when no class is known."""
    suggestion: str = ''


class _Detail(NamedTuple):
    num_typical: int
    num_atypical: int
    thumbnail_side: int


_DETAILED = _Detail(num_typical=8, num_atypical=4, thumbnail_side=160)
_COMPACT = _Detail(num_typical=4, num_atypical=4, thumbnail_side=96)


@dataclass(frozen=True)
class Gallery:
    """One cluster, with the indices of the images that stand for it."""

    label: int
    info: ClusterInfo
    size: int
    typical: list[int]
    """Most typical first."""
    atypical: list[int]
    """Least typical first. Never shares an image with ``typical``."""


def choose_galleries(
    labels: np.ndarray, confidence: np.ndarray, clusters: Mapping[int, ClusterInfo]
) -> list[Gallery]:
    """Return the galleries of the largest clusters, largest first."""
    ids, sizes = np.unique(labels, return_counts=True)
    largest = ids[np.argsort(-sizes, kind='stable')[:MAX_GALLERIES]].tolist()
    detail = _detail(len(largest))
    galleries = []
    for label in largest:
        members = np.flatnonzero(labels == label)
        ranked = members[np.argsort(-confidence[members], kind='stable')].tolist()
        typical, rest = ranked[: detail.num_typical], ranked[detail.num_typical :]
        atypical = rest[::-1][: detail.num_atypical]
        galleries.append(Gallery(label, clusters[label], len(members), typical, atypical))
    return galleries


def thumbnail_side(galleries: Sequence[Gallery]) -> int:
    return _detail(len(galleries)).thumbnail_side


def make_thumbnails(
    rows: Sequence[int], side: int, load_image: Callable[[int], Image.Image]
) -> list[str | None]:
    """Return a data URI for each image, or None for one that no longer loads."""

    def thumbnail(row: int) -> str | None:
        try:
            image = load_image(row)
        except OSError, ValueError:
            # A file that was removed during a long run should not cost the whole report.
            return None
        # Whole, since the encoders see it whole.
        buffer, whole = BytesIO(), image.copy()
        whole.thumbnail((side, side), Image.Resampling.HAMMING)
        whole.save(buffer, 'JPEG', quality=70)
        return f'data:image/jpeg;base64,{base64.b64encode(buffer.getvalue()).decode()}'

    uris = map_ahead(thumbnail, rows)
    return list(tqdm(uris, 'Thumbnails', len(rows), leave=False, disable=None, delay=1))


def _detail(num_galleries: int) -> _Detail:
    return _DETAILED if num_galleries <= MAX_DETAILED_GALLERIES else _COMPACT
