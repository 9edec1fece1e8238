"""The demo's data: rendered digits as the source, real handwriting as the target."""

from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from sklearn.datasets import load_digits

from focus_mm.utils.files import atomic_path

SIZE = 64
_FONTS = (
    *('DejaVuSans', 'DejaVuSans-Bold', 'DejaVuSans-Oblique', 'DejaVuSansMono-Bold'),
    *('DejaVuSerif', 'DejaVuSerif-BoldItalic', 'STIXGeneral', 'STIXGeneralBol', 'cmss10', 'cmtt10'),
)


def write_digits(data_root: Path, printed_per_class: int = 100) -> None:
    """Write ``printed/0..4`` and ``handwritten/0..9``.

    The handwriting is the UCI set of Alpaydin and Kaynak, which ships with scikit-learn.
    """
    random = np.random.default_rng(0)
    for digit in range(5):
        for index in range(printed_per_class):
            image = _print_digit(digit, _FONTS[index % len(_FONTS)], random)
            _save(image, data_root / 'printed' / str(digit) / f'{index:04}.png')
    handwritten = load_digits()
    for index, (ink, digit) in enumerate(zip(handwritten.images, handwritten.target, strict=True)):
        image = Image.fromarray((ink * 255 / 16).astype(np.uint8))
        _save(image, data_root / 'handwritten' / str(digit) / f'{index:04}.png')


def _print_digit(digit: int, font_name: str, random: np.random.Generator) -> Image.Image:
    font = ImageFont.truetype(
        Path(matplotlib.get_data_path(), 'fonts/ttf', f'{font_name}.ttf'), SIZE
    )
    page = Image.new('L', (2 * SIZE, 2 * SIZE))
    weight = int(random.integers(4))
    ImageDraw.Draw(page).text((SIZE, SIZE), str(digit), 255, font, 'mm', stroke_width=weight)
    page = page.rotate(random.uniform(-12, 12), Image.Resampling.BILINEAR)
    return ImageOps.pad(page.crop(page.getbbox()), (SIZE, SIZE))


def _save(ink: Image.Image, path: Path) -> None:
    """Save light ink on black as dark ink on white, with a margin."""
    image = ImageOps.expand(ink.resize((SIZE - 12, SIZE - 12), Image.Resampling.BICUBIC), 6)
    with atomic_path(path) as draft:
        ImageOps.invert(image).save(draft)
