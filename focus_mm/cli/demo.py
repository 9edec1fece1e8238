import argparse
import json
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--work-dir', type=Path, default=Path('work_dirs/demo'), help='default: work_dirs/demo'
    )
    parser.add_argument(
        '--backbone', help="a file of DINO ViT-S/16's weights, for a machine without a network"
    )


def run(args: argparse.Namespace) -> None:
    from focus_mm.apis import DiscoveryInferencer, load_config, save_discovery, test, train
    from focus_mm.apis.fine_tuning import quietened
    from focus_mm.datasets.digits import write_digits
    from focus_mm.engine.config.completion import drop_validation
    from focus_mm.evaluation.table import format_comparison
    from focus_mm.utils.memory import keep_freed_memory

    from .discover import summarise

    keep_freed_memory()
    data_root = args.work_dir / 'digits'
    cfg = quietened(load_config('focus_plus_vits16_digits_printed'))
    cfg.train_dataloader.dataset.data_root = str(data_root)
    cfg.model.backbone.pretrained = args.backbone or cfg.model.backbone.pretrained
    drop_validation(cfg)

    def score(name: str, checkpoint: Path | None) -> dict:
        cfg.work_dir = str(args.work_dir / name)
        test(cfg, checkpoint)
        return json.loads((args.work_dir / name / 'results.json').read_bytes())['handwritten']

    print('1/4 Writing printed digits 0-4 (labelled) and handwritten digits 0-9 (unlabelled)')
    write_digits(data_root)
    print('2/4 Clustering the handwriting with the frozen backbone')
    frozen = score('frozen', None)
    print('3/4 Training on the printed digits, and clustering again')
    cfg.work_dir = str(args.work_dir / 'trained')
    checkpoint = train(cfg)
    blended = score('blended', checkpoint)
    cfg.model.blend.trained_share = 1
    trained = score('trained', checkpoint)
    print('4/4 Discovering and naming the categories, with no label and no K')
    result = DiscoveryInferencer(pretrained=checkpoint)(data_root / 'handwritten', batch_size=64)
    save_discovery(result, args.work_dir)

    print('\nAccuracy on the handwriting, in per cent. Old is 0-4 and New is 5-9.')
    print(format_comparison('Model', dict(frozen=frozen, trained=trained, blended=blended)))
    print('"blended" is the default: it uses training only as far as the source shows a need.')
    print(f'\n{summarise(result, args.work_dir)}')
