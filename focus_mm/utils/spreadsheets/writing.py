"""Write a table."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from focus_mm.utils.files import atomic_path


def write_table(file: Path, header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    with (
        atomic_path(file) as draft,
        draft.open('w', newline='', encoding='utf-8', errors='backslashreplace') as stream,
    ):
        # Quoted, so that a spreadsheet that splits at semicolons keeps a name in one cell.
        csv.writer(stream).writerow(header)
        csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
