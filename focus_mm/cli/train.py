import argparse

from .experiment_options import add_experiment_arguments, config_from

TO_CONTINUE = 'The last checkpoint is kept: add --resume to continue from it.'


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    parser.add_argument(
        '--resume',
        nargs='?',
        const=True,
        metavar='CHECKPOINT',
        help="continue from this checkpoint, or from the work folder's latest",
    )
    parser.add_argument('--no-validate', action='store_true', help='do not score the targets')
    parser.add_argument(
        '--auto-scale-lr', action='store_true', help='scale the learning rate with the batch'
    )


def run(args: argparse.Namespace) -> None:
    from focus_mm.apis import train
    from focus_mm.engine.config.completion import drop_validation

    cfg = config_from(args)
    if args.resume:
        cfg.resume = True
        cfg.load_from = None if args.resume is True else args.resume
    if args.no_validate:
        drop_validation(cfg)
    if args.auto_scale_lr:
        cfg.auto_scale_lr.enable = True
    print(f'Checkpoint: {train(cfg)}')
