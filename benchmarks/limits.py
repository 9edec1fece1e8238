"""Time the reader on ordinary and huge inputs, and its refusals past the limits."""

import os
import sys
import tempfile
from pathlib import Path

from PIL import Image
from pillow_heif import register_heif_opener
from speed_commands import measure

from focus_mm.datasets.folders import MAX_IMAGES

ATTEMPT = """
import sys
from pathlib import Path
from focus_mm.datasets.folders import find_images
from focus_mm.datasets.images import read_image
from focus_mm.errors import InputError
path = Path(sys.argv[1])
try:
    find_images(path) if path.is_dir() else read_image(path, min_side=672)
except InputError as error:
    print(f'  refused: {error}', file=sys.stderr)
"""


def report(title: str, path: Path) -> None:
    print(f'{title}: {measure(sys.executable, "-c", ATTEMPT, path)}', flush=True)


def add_names(folder: Path, numbers: range) -> None:
    """Add empty images, a thousand to a subfolder, as hard links since those are quick to make."""
    for number in numbers:
        first = folder / str(number // 1000) / 'first.jpg'
        if number % 1000:
            os.link(first, first.with_stem(str(number)))
        else:
            first.parent.mkdir(parents=True)
            first.touch()


def main() -> None:
    register_heif_opener()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        grain = Image.merge('RGB', [Image.effect_noise((1200, 1000), 40) for _ in range(3)])
        for file, size in (
            ('12 megapixels.jpg', (4000, 3000)),
            ('12 megapixels.heic', (4000, 3000)),
            ('120 megapixels.jpg', (12_000, 10_000)),
            ('120 megapixels.png', (12_000, 10_000)),
            ('270 megapixels.jpg', (18_000, 15_000)),
        ):
            grain.resize(size, Image.Resampling.NEAREST).save(folder / file, compress_level=1)
            report(file, folder / file)
        for numbers in (range(200_000), range(200_000, MAX_IMAGES + 1)):
            add_names(folder / 'many', numbers)
            report(f'Listing {numbers.stop:,} images', folder / 'many')


if __name__ == '__main__':
    main()
