import argparse
from pathlib import Path

from .analysis_options import add_analysis_arguments, count
from .model_options import device_from

_NETWORKS = dict(
    inception="FID's Inception", alex="torchvision's AlexNet", vgg="torchvision's VGG-16"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('data_root', type=Path, help='the folder of <domain>/<class>/<image>')
    add_analysis_arguments(parser)
    parser.add_argument('--source', default='real', help='the originals (default: real)')
    parser.add_argument('--domains', nargs='+', help='default: all the others')
    parser.add_argument(
        '--metrics', nargs='+', help='any of identity, lpips and fid (default: all)'
    )
    parser.add_argument(
        '--worst', type=count, default=10, metavar='N', help='images to list (default: 10)'
    )
    parser.add_argument(
        '--backbone', help='judges identity: a timm name or weights file (default: DINO ViT-S/16)'
    )
    for name, network in _NETWORKS.items():
        parser.add_argument(
            f'--{name}-weights', type=Path, metavar='FILE', help=f'{network} (default: downloaded)'
        )


def run(args: argparse.Namespace) -> None:
    from focus_mm.analysis import check_domains
    from focus_mm.analysis.summaries import summarise_domains

    results = check_domains(
        args.data_root,
        args.out,
        source=args.source,
        domains=args.domains,
        metrics=args.metrics,
        weights={name: getattr(args, f'{name}_weights') for name in _NETWORKS},
        backbone=args.backbone,
        paired=args.paired,
        max_images=args.max_images,
        num_worst=args.worst,
        device=str(device_from(args)),
    )
    print(f'{summarise_domains(results)}\n\nWrote {args.out / "domains.json"}')
