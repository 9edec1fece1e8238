"""A grid of matplotlib panels that is saved with a caption."""

import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from focus_mm.utils.own_files import replacing_own

_CHARACTERS_PER_INCH = 16


@contextmanager
def panels(
    file: Path, count: int, columns: int, size: tuple[float, float], caption: str
) -> Iterator[list[Axes]]:
    """Yield ``count`` panels of ``size`` inches, row by row, and then save the figure."""
    columns = min(columns, count)
    rows = -(-count // columns)
    width = columns * size[0]
    figure = Figure((width, rows * size[1] + 0.4), layout='constrained')
    yield [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    figure.supxlabel(textwrap.fill(caption, int(width * _CHARACTERS_PER_INCH)), fontsize=8)
    for text in figure.findobj(Text):
        # A user's name is not a formula, and a file's name may not be valid Unicode.
        text.set(parse_math=False, text=text.get_text().encode(errors='replace').decode())
    with replacing_own(file) as draft:
        figure.savefig(draft, dpi=100)
