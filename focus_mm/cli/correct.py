import argparse
from pathlib import Path

from focus_mm.errors import name_some

from .result_options import (
    add_export_arguments,
    add_result_arguments,
    check_export_arguments,
    finish,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_result_arguments(parser)
    parser.add_argument(
        'edits',
        type=Path,
        help='a table of path and name, an edited clusters.csv, or an export that you rearranged',
    )
    add_export_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from focus_mm.discovery import Result
    from focus_mm.discovery.exports import deleted_copies

    with Result(args.results, args.moved) as result, result.held():
        before = result.discovery
        is_own_export = bool(args.export) and args.export.resolve() == args.edits.resolve()
        check_export_arguments(args, args.results, before.paths, with_moves=is_own_export)
        if count := result.correct(args.edits):
            after = result.discovery
            followers = sum(
                old['name'] != new['name'] and new['confidence'] < 1
                for old, new in zip(before, after, strict=True)
            )
            print(f'Answers taken: {count:,}. Other images that changed name: {followers:,}.')
        else:
            print(f'{args.edits} holds no change.')
        if args.edits.is_dir() and (deleted := deleted_copies(args.edits)):
            print(
                f'Deleting a copy is no answer, so these stay as they were: {name_some(deleted)}. '
                'To discard images, move them into a folder named junk.'
            )
        finish(result, args)
