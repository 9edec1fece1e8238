import argparse

from .result_options import add_result_arguments, finish


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_result_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from focus_mm.discovery import Result

    with Result(args.results, args.moved) as result:
        summary = result.undo()
        print(f'Undone: {summary}.' if summary else 'There is nothing to undo.')
        finish(result, args)
