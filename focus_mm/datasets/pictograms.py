"""The demo's data: printed pictograms as the source, and shaky outlines of them as the target."""

from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
from scipy import ndimage

from focus_mm.utils.files import atomic_path

SIZE = 160
KNOWN = dict(aeroplane='✈', anchor='⚓', scissors='✂', telephone='☎', umbrella='☂')
NOVEL = dict(cat='🐱', cup='☕', gear='⚙', horse='♞', snowflake='❄')


def write_pictograms(data_root: Path, count: int) -> None:
    """Write the known classes to ``printed``, and all to ``sketched``, with ``count`` of each.

    The shapes are those of the font DejaVu Sans, which ships with matplotlib.
    """
    random = np.random.default_rng(0)
    for domain, signs, draw in (('printed', KNOWN, _print), ('sketched', KNOWN | NOVEL, _sketch)):
        for name, sign in signs.items():
            for index in range(count):
                with atomic_path(data_root / domain / name / f'{index:03}.png') as draft:
                    draw(_shape(sign, random), random).save(draft)


def _shape(sign: str, random: np.random.Generator) -> np.ndarray:
    """Return the sign's (SIZE, SIZE) coverage, turned, stretched and moved at random."""
    font = ImageFont.truetype(Path(matplotlib.get_data_path(), 'fonts/ttf/DejaVuSans.ttf'), SIZE)
    page = Image.new('L', (2 * SIZE, 2 * SIZE))
    ImageDraw.Draw(page).text((SIZE, SIZE), sign, 255, font, 'mm')
    page = page.rotate(random.uniform(-25, 25), Image.Resampling.BILINEAR)
    page = ImageOps.pad(page.crop(page.getbbox()), (SIZE, SIZE))
    size = (SIZE * random.uniform(0.62, 0.88, 2)).astype(int)
    shape = Image.new('L', (SIZE, SIZE))
    shape.paste(page.resize(size.tolist()), random.integers(6, SIZE - size - 5).tolist())
    return np.asarray(shape)[:, :: random.choice([-1, 1])] / 255


def _print(shape: np.ndarray, random: np.random.Generator) -> Image.Image:
    return _inked(shape, random.uniform(0, 150, 3), random.uniform(190, 255, 3))


def _sketch(shape: np.ndarray, random: np.random.Generator) -> Image.Image:
    tremor = ndimage.gaussian_filter(random.normal(size=(2, SIZE, SIZE)), (0, 9, 9))
    shaky = ndimage.map_coordinates(
        shape, np.indices(shape.shape) + 2 * tremor / tremor.std(), order=1
    )
    outline = ndimage.gaussian_gradient_magnitude(shaky, random.uniform(0.6, 1.1))
    pressure = random.uniform(0.7, 1.3, shape.shape) / outline.max()
    return _inked((outline * pressure).clip(max=1), random.uniform(10, 70, 3), np.full(3, 248))


def _inked(coverage: np.ndarray, ink: np.ndarray, paper: np.ndarray) -> Image.Image:
    return Image.fromarray((paper + coverage[..., None] * (ink - paper)).astype(np.uint8))
