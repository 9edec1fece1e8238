"""Write a domain folder so that an interruption loses nothing and nothing is overwritten."""

import os
from functools import partial
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image
from tqdm.contrib.concurrent import thread_map

from focus_mm.datasets.folders import find_images
from focus_mm.datasets.images import UnreadableImageError, read_image
from focus_mm.errors import InputError, name_some

from .listing import SourceImage

JPEG_QUALITY = 95
_SAME_PHOTO = 16
"""The mean difference in grey levels that applying a colour profile may make."""


def pending_images(images: list[SourceImage], domain: Path) -> list[SourceImage]:
    """Return the images that ``domain`` lacks. Refuse it unless all that it has are among them."""
    folder = _working_folder(domain)
    planned = {folder / image.destination: image for image in images}
    existing = {file for file in planned if os.path.lexists(file)}
    files = sorted(existing.union(find_images(folder) if folder.exists() else []))

    def is_ours(file: Path) -> bool:
        return file in planned and file.is_file() and _is_copy(file, planned[file])

    verdicts = thread_map(
        is_ours, files, desc='Comparing', unit='image', disable=None if files else True
    )
    others = [
        file.relative_to(folder) for file, ours in zip(files, verdicts, strict=True) if not ours
    ]
    if others:
        raise InputError(
            f'{folder} holds images that do not come from this download: {name_some(others)}. '
            'Move them away, or choose another --out.'
        )
    return [image for file, image in planned.items() if file not in existing]


def write_domain(pending: list[SourceImage], domain: Path) -> None:
    """Add images. A new domain is built in a hidden folder, so training never sees half of it."""
    folder = _working_folder(domain)
    folder.mkdir(parents=True, exist_ok=True)
    if pending:
        thread_map(partial(_write, folder), pending, desc='Writing', unit='image', disable=None)
    if folder != domain:
        folder.rename(domain)


def _working_folder(domain: Path) -> Path:
    return domain if domain.exists() else domain.with_name(f'.{domain.name}.unfinished')


def _is_copy(file: Path, image: SourceImage) -> bool:
    content = _content(image)
    if file.read_bytes() == content:
        return True
    if not image.banner_height:
        return False
    # Other releases of ours and of the JPEG library encode a cropped photo a little differently.
    try:
        found = np.asarray(read_image(file), int)
    except UnreadableImageError:
        return False
    expected = np.asarray(Image.open(BytesIO(content)))
    return found.shape == expected.shape and np.abs(found - expected).mean() < _SAME_PHOTO


def _write(folder: Path, image: SourceImage) -> None:
    file = folder / image.destination
    file.parent.mkdir(exist_ok=True)
    # A fixed name, so that a rerun reuses what a killed run left behind.
    unfinished = file.with_name(f'.{file.name}.unfinished')
    unfinished.write_bytes(_content(image))
    unfinished.replace(file)


def _content(image: SourceImage) -> bytes:
    if not image.banner_height:
        return image.path.read_bytes()
    photo = read_image(image.path)
    cropped = photo.crop((0, 0, photo.width, photo.height - image.banner_height))
    buffer = BytesIO()
    cropped.save(buffer, 'JPEG', quality=JPEG_QUALITY)
    return buffer.getvalue()
