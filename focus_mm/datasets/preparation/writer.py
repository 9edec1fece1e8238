"""Write a domain folder so that an interruption loses nothing and nothing is overwritten."""

from functools import partial
from io import BytesIO
from pathlib import Path

from tqdm.contrib.concurrent import thread_map

from focus_mm.datasets.folders import find_images
from focus_mm.datasets.images import read_image
from focus_mm.utils.errors import InputError, name_some

from .listing import SourceImage

JPEG_QUALITY = 95


def write_domain(images: list[SourceImage], domain: Path) -> int:
    """Write the images that ``domain`` lacks, and return how many that was.

    A new domain is built in a hidden folder and renamed when whole, so training never sees half
    of it. An existing one is added to only if all of its images are the ones we would write.
    """
    folder = domain if domain.exists() else domain.with_name(f'.{domain.name}.unfinished')
    folder.mkdir(parents=True, exist_ok=True)
    planned = {folder / image.destination: image for image in images}
    existing = set(find_images(folder))
    _refuse_other_data(folder, sorted(existing), planned)

    pending = [image for file, image in planned.items() if file not in existing]
    if pending:
        thread_map(partial(_write, folder), pending, desc='Writing', unit='image', disable=None)
    if folder != domain:
        folder.rename(domain)
    return len(pending)


def _refuse_other_data(folder: Path, files: list[Path], planned: dict[Path, SourceImage]) -> None:
    def is_ours(file: Path) -> bool:
        return file in planned and file.read_bytes() == _content(planned[file])

    if not files:
        return
    verdicts = thread_map(is_ours, files, desc='Comparing', unit='image', disable=None)
    others = [
        file.relative_to(folder) for file, ours in zip(files, verdicts, strict=True) if not ours
    ]
    if others:
        raise InputError(
            f'{folder} holds images that do not come from this download: {name_some(others)}. '
            'Move them away, or choose another --out.'
        )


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
