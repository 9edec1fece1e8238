import argparse
from pathlib import Path

from focus_mm.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('data_root', type=Path, help='the folder that holds the source domain')
    parser.add_argument(
        '--backend',
        choices=['filter'],
        required=True,
        help="quick image filters; their results are not comparable with the paper's",
    )
    domains = ['painting', 'sketch']
    parser.add_argument('--domains', nargs='+', choices=domains, default=domains)
    parser.add_argument('--source', default='real', help='the domain to restyle (default: real)')


def run(args: argparse.Namespace) -> None:
    from focus_mm.generation import generate_domains

    outcome = generate_domains(args.data_root, args.domains, args.source)
    print(f'Wrote {outcome.written} images; {outcome.present} were there already.')
    for reason in outcome.unreadable:
        print(f'Skipped: {reason}')
    if outcome.unreadable and not (outcome.written or outcome.present):
        raise InputError('No source image could be read.')
