"""``focus-mm export``: save the fine branch of an FSDG or CFSG model."""

import argparse
from pathlib import Path

from .model_options import add_import_argument


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('checkpoint', type=Path, help='of an FSDG or CFSG model')
    parser.add_argument(
        '--out',
        type=Path,
        required=True,
        metavar='FILE.pt2',
        help='a torch.export program; FILE.json lists its classes',
    )
    parser.add_argument(
        '--classifier', choices=['plain', 'weighted'], help="default: the checkpoint's"
    )
    parser.add_argument(
        '--part-weights',
        nargs=3,
        type=float,
        metavar=('COMMON', 'SPECIFIC', 'CONFOUNDING'),
        help="weigh the classifier by these (default: the checkpoint's)",
    )
    parser.add_argument('--device', help='where the program is to run (default: cpu)')
    add_import_argument(parser)


def run(args: argparse.Namespace) -> None:
    from focus_mm.apis import export

    model = export(args.checkpoint, args.out, args.classifier, args.part_weights, args.device)
    print(
        f'Wrote {args.out}: the {model["classifier"]} classifier of {len(model["classes"])} '
        f'classes, with {model["num_parameters"]:,} parameters. It takes {model["input"]}.'
    )
