"""Print the table of concept correlations for a finished sweep of FSDG or CFSG models.

Each run's heat maps are left beside its checkpoint, in the folder ``concepts``.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from focus_mm.apis import explain
from focus_mm.cli.overrides import add_override_argument, overrides_from
from focus_mm.engine.checkpoints import list_checkpoints
from focus_mm.sweeps.runs import plan_runs
from focus_mm.sweeps.sweep import load_sweep


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('sweep')
    parser.add_argument('--data-root', type=Path, default=Path('data'))
    parser.add_argument('--work-dir', type=Path, default=Path('work_dirs/sweeps'))
    add_override_argument(parser)
    args = parser.parse_args()
    by_row = defaultdict(list)
    for run in plan_runs(
        load_sweep(args.sweep), args.data_root, args.work_dir, overrides_from(args)
    ):
        if run.state == 'finished':
            checkpoint = list_checkpoints(run.train_dir)[-1]
            by_row[run.row].append(explain(checkpoint, run.train_dir / 'concepts'))
    if not by_row:
        parser.error(f'No run of {args.sweep} has finished. Give the flags of focus-mm benchmark.')
    for row, runs in by_row.items():
        means = (f'{part} {sum(run[part] for run in runs) / len(runs):.2f}' for part in runs[0])
        print(f'{row}, mean of {len(runs)}: {", ".join(means)}')


if __name__ == '__main__':
    main()
