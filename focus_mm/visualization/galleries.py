"""Choose the most and least typical images of each cluster, and make their thumbnails."""

import base64
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from io import BytesIO
from typing import Literal, NamedTuple

import numpy as np
from PIL import Image, ImageOps
from tqdm import tqdm

MAX_GALLERIES = 500
MAX_DETAILED_GALLERIES = 100


class ClusterInfo(NamedTuple):
    """What the report says about one cluster."""

    name: str
    status: Literal['known', 'novel']
    nearest_known: str | None
    """None when no labelled images were given."""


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
    labels: np.ndarray, confidence: np.ndarray, clusters: Sequence[ClusterInfo]
) -> list[Gallery]:
    """Return the galleries of the largest clusters, largest first."""
    sizes = np.bincount(labels, minlength=len(clusters))
    largest = np.argsort(-sizes, kind='stable')[:MAX_GALLERIES].tolist()
    detail = _detail(len(largest))
    galleries = []
    for label in largest:
        members = np.flatnonzero(labels == label)
        ranked = members[np.argsort(-confidence[members], kind='stable')].tolist()
        typical, rest = ranked[: detail.num_typical], ranked[detail.num_typical :]
        atypical = rest[::-1][: detail.num_atypical]
        galleries.append(Gallery(label, clusters[label], len(members), typical, atypical))
    return galleries


def make_thumbnails(
    galleries: Sequence[Gallery], load_image: Callable[[int], Image.Image]
) -> dict[int, str | None]:
    """Map each image of the galleries to a data URI, or to None if it no longer loads."""
    side = _detail(len(galleries)).thumbnail_side

    def thumbnail(index: int) -> str | None:
        try:
            image = load_image(index)
        except (OSError, ValueError):
            # A file that was removed during a long run should not cost the whole report.
            return None
        buffer = BytesIO()
        ImageOps.fit(image, (side, side)).save(buffer, 'WEBP', quality=70, method=2)
        return f'data:image/webp;base64,{base64.b64encode(buffer.getvalue()).decode()}'

    indices = [index for gallery in galleries for index in gallery.typical + gallery.atypical]
    # Few threads, as each may hold a full-size photo.
    with ThreadPoolExecutor(max_workers=4) as pool:
        uris = pool.map(thumbnail, indices)
        progress = tqdm(uris, 'Thumbnails', len(indices), leave=False, disable=None, delay=1)
        return dict(zip(indices, progress, strict=True))


def _detail(num_galleries: int) -> _Detail:
    return _DETAILED if num_galleries <= MAX_DETAILED_GALLERIES else _COMPACT
