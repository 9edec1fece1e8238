import argparse
from pathlib import Path

from .analysis_options import add_analysis_arguments, add_show_count
from .model_options import add_import_argument, device_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        'checkpoints', type=Path, nargs='+', help='one, or several to set side by side'
    )
    add_analysis_arguments(parser)
    parser.add_argument('--names', nargs='+', help="one a checkpoint (default: its folder's name)")
    parser.add_argument('--data-root', type=Path, help='default: as in training')
    parser.add_argument('--targets', nargs='+', help='default: the domains that test scores')
    add_show_count(parser)
    add_import_argument(parser)


def run(args: argparse.Namespace) -> None:
    from focus_mm.analysis import analyze
    from focus_mm.analysis.summaries import summarise_models

    results = analyze(
        args.checkpoints,
        args.out,
        names=args.names,
        data_root=args.data_root,
        targets=args.targets,
        paired=args.paired,
        max_images=args.max_images,
        num_examples=args.show_count,
        device=str(device_from(args)),
    )
    print(f'{summarise_models(results)}\n\nFigures and analysis.json: {args.out}')
