"""The flags that ``analyze``, ``check-domains`` and ``test --show-dir`` share."""

import argparse
from pathlib import Path

from .model_options import add_device_argument


def count(text: str) -> int:
    """Parse a flag's value."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f'give a whole number from 1 up, not {text!r}')
    return int(text)


def add_show_count(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--show-count', type=count, default=8, metavar='N', help='images to draw (default: 8)'
    )


def add_analysis_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('--out', type=Path, required=True, help='the folder for the results')
    add_device_argument(parser)
    parser.add_argument(
        '--max-images', type=count, metavar='N', help='use a sample of N images of each domain'
    )
    parser.add_argument(
        '--paired',
        action='store_true',
        help='images of the same name are copies, though generate-domains did not make them',
    )
