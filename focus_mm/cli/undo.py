import argparse

from .result_options import (
    add_export_arguments,
    add_result_arguments,
    check_export_arguments,
    finish,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_result_arguments(parser)
    add_export_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from focus_mm.discovery import Result

    with Result(args.results, args.moved) as result:
        check_export_arguments(args, args.results, result.discovery.paths)
        summary = result.undo()
        print(f'Undone: {summary}.' if summary else 'There is nothing to undo.')
        finish(result, args)
