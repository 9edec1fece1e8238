"""Write CSV files that a spreadsheet shows as they were written."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from focus_mm.utils.files import atomic_path

_FORMULA = re.compile(r'\s*[=+\-@]')


def as_text(cell: str, prefix: str) -> str:
    """Put ``prefix`` before a cell that a spreadsheet would run as a formula."""
    return prefix + cell if _FORMULA.match(cell) else cell


def write_table(file: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with (
        atomic_path(file) as draft,
        draft.open('w', newline='', encoding='utf-8', errors='backslashreplace') as stream,
    ):
        # Quoted, so that a spreadsheet that splits at semicolons keeps a name in one cell.
        csv.writer(stream).writerow(header)
        csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
