import argparse

from focus_mm.errors import InputError

from .experiment_options import add_experiment_arguments, config_from

_OUT_SUFFIXES = {'pred': ('.pkl', '.pickle'), 'metrics': ('.json', '.yaml', '.yml', '.pkl')}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment_arguments(parser)
    parser.add_argument('checkpoint', nargs='?', help='default: the pretrained backbone')
    parser.add_argument('--out', help='a further file to write, with what --out-item names')
    parser.add_argument(
        '--out-item',
        choices=list(_OUT_SUFFIXES),
        default='pred',
        help='the embedding of each image (default), or the metrics',
    )


def run(args: argparse.Namespace) -> None:
    suffixes = _OUT_SUFFIXES[args.out_item]
    if args.out and not args.out.endswith(suffixes):
        raise InputError(f'With --out-item {args.out_item}, end --out in {" or ".join(suffixes)}.')

    import mmengine

    from focus_mm.apis import test

    cfg = config_from(args)
    if args.out and args.out_item == 'pred':
        metrics = cfg.test_evaluator
        dump = dict(type='DumpResults', out_file_path=args.out)
        cfg.test_evaluator = [*(metrics if isinstance(metrics, list) else [metrics]), dump]
    scores = test(cfg, args.checkpoint)
    if args.out and args.out_item == 'metrics':
        mmengine.dump(scores, args.out)
