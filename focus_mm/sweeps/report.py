"""Write a sweep's tables from whichever of its runs have finished."""

from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from focus_mm.engine.output_folders import mark_if_new
from focus_mm.utils.own_files import replacing_own
from focus_mm.utils.spreadsheets import as_text, write_table

from .markup import as_latex, as_markdown
from .runs import Run
from .summary import Records, check_comparable
from .sweep import Sweep
from .tables import CSV_COLUMNS, Table, csv_lines, dataset_tables

_LEGEND = 'Measured figures are means over seeds, with their standard error.'


def write_report(sweep: Sweep, runs: Sequence[Run], work_dir: Path) -> Path:
    """Write ``<sweep>.md``, ``.csv`` and ``.tex`` in ``work_dir``, and return the first."""
    mark_if_new(work_dir)
    # Without it, a shard could replace a later shard's tables with older ones.
    with FileLock(work_dir / '.tables.lock'):
        tables: list[Table] = []
        lines: list[list[object]] = []
        for dataset in sweep.datasets:
            rows = {
                name: Records.read(run for run in runs if (run.row, run.dataset) == (name, dataset))
                for name in sweep.rows
            }
            check_comparable(rows)
            tables += dataset_tables(sweep, dataset, rows)
            lines += csv_lines(sweep, dataset, rows)
        cells = ([as_text(c, "'") if isinstance(c, str) else c for c in line] for line in lines)
        with replacing_own(work_dir / f'{sweep.name}.csv') as draft:
            write_table(draft, CSV_COLUMNS, cells)
        for suffix, render in dict(tex=as_latex, md=as_markdown).items():
            with replacing_own(work_dir / f'{sweep.name}.{suffix}') as draft:
                text = render(sweep.title, [_LEGEND, *sweep.notes], tables)
                draft.write_text(text, encoding='utf-8', errors='backslashreplace')
    return work_dir / f'{sweep.name}.md'
