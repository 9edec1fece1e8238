"""``focus-mm explain``: compare a classifier's concepts with the class hierarchy."""

import argparse
from pathlib import Path

from .model_options import add_import_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('checkpoint', type=Path, help='of an FSDG or CFSG model')
    parser.add_argument(
        '--out',
        type=Path,
        metavar='DIR',
        help="receives concepts.png and concepts.json (default: the checkpoint's folder)",
    )
    parser.add_argument('--classes', nargs='+', metavar='NAME', help='compare only these')
    parser.add_argument('--device', help='has no effect: only the weights are read, on the CPU')
    add_import_argument(parser)


def run(args: argparse.Namespace) -> None:
    from focus_mm.apis import explain

    out_dir = args.out or args.checkpoint.parent
    spearman = explain(args.checkpoint, out_dir, args.classes)
    print("Spearman's correlation of concept similarity with the hierarchy:")
    for part, value in spearman.items():
        print(f'  {part:12}{value:5.2f}')
    print(f'Heat maps: {out_dir / "concepts.png"}')
