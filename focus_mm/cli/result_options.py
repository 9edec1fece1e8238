"""The flags and the closing lines of the commands that write a result."""

import argparse
from collections import Counter
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING

from focus_mm.errors import InputError, name_some

from .model_options import add_device_argument, add_import_argument

if TYPE_CHECKING:
    from focus_mm.discovery import Result

Command = Callable[[argparse.Namespace], None]


def add_result_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('results', type=Path, help='the --out of focus-mm discover')
    parser.add_argument(
        '--images',
        dest='moved',
        type=Path,
        action='append',
        default=[],
        metavar='DIR',
        help='where the images are now, if they have moved and are not found',
    )


def add_export_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--export', type=Path, metavar='DIR', help='copy the images here, sorted')
    parser.add_argument(
        '--export-format',
        choices=['folders', 'fiftyone', 'label-studio'],
        help='default: that of the export in DIR, or else folders, one for each category',
    )


def add_embedding_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags that ``with_shared_embedding`` reads."""
    parser.add_argument(
        '--amp',
        action=argparse.BooleanOptionalAction,
        help='run the encoders in 16 bits, or in fp32 (default: the fastest that changes little)',
    )
    add_device_argument(parser)
    add_import_argument(parser)


def with_shared_embedding(run: Command) -> Command:
    """Under torchrun or Slurm, run the command in one process, and let the others embed for it."""

    @wraps(run)
    def run_once(args: argparse.Namespace) -> None:
        from focus_mm.discovery.encoders import Arithmetic
        from focus_mm.discovery.sharing import shared_embedding
        from focus_mm.utils.memory import keep_freed_memory

        command = ascii((Path.cwd(), args))
        with shared_embedding(command, Arithmetic(args.device, args.amp)) as is_first:
            if is_first:
                keep_freed_memory(args.device or 'cpu')
                run(args)

    return run_once


def check_export_arguments(
    args: argparse.Namespace, results: Path, paths: list[str], with_moves: bool = False
) -> None:
    from focus_mm.discovery.exports import check_apart, check_export

    if args.export is None:
        if args.export_format:
            raise InputError('--export-format needs --export, the folder to write to.')
        return
    check_apart(args.export, results)
    check_export(args.export, args.export_format, paths, with_moves)


def finish(result: Result, args: argparse.Namespace) -> None:
    """Export if that was asked for, and tell the user where things stand."""
    print(describe(result))
    if args.export:
        if gone := result.export(args.export, args.export_format):
            print(f'Not exported, since they are gone: {name_some(gone)}.')
        print(f'Export: {args.export}')


def describe(result: Result) -> str:
    from focus_mm.discovery.verdict import judge

    now, folder = result.discovery, result.folder
    statuses = Counter(category.status for category in now.categories.values())
    origin = 'estimated' if now.search else 'given'
    lines = [f'Images: {len(now):,}. Clusters: {len(now.categories)} ({origin}).']
    if statuses['known'] or now.knowledge.class_names:
        lines[0] += f' Known: {statuses["known"]}. Novel: {statuses["novel"]}.'
    if offers := [f'{c.name}: {c.suggestion}' for c in now.categories.values() if c.suggestion]:
        lines.append(f'Suggestions: {"; ".join(offers[:5])}{"; ..." * (len(offers) > 5)}')
    verdict = judge(now)
    lines += [
        f'Verdict: {verdict.grade}. {" ".join(verdict.reasons)}',
        f'Next: {verdict.next_step}',
    ]
    if now.skipped:
        lines.append(f'Skipped files: {len(now.skipped):,}, listed in {folder / "skipped.csv"}')
    for missing in (each for each in now.images.folders if not each.is_dir()):
        lines.append(f'The images are no longer in {missing}. Say where they are with --images.')
    lines += [f'A file that you changed is kept as {file}' for file in result.set_aside]
    return '\n'.join([*lines, f'Report: {folder / "report.html"}'])
