import argparse
import json
from pathlib import Path

from .model_options import add_device_argument, device_from
from .result_options import describe

# Few, since an old processor embeds only one image a second.
IMAGES_PER_CLASS = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        '--work-dir', type=Path, default=Path('work_dirs/demo'), help='default: work_dirs/demo'
    )
    parser.add_argument(
        '--backbone',
        help="a file of DINO ViT-S/16's weights, for a machine that is offline; the trained "
        'model then also does the sorting',
    )
    add_device_argument(parser)


def run(args: argparse.Namespace) -> None:
    from focus_mm.apis import DiscoveryInferencer, Result, load_config, save_discovery, test, train
    from focus_mm.datasets.pictograms import write_pictograms
    from focus_mm.engine.config.completion import drop_validation
    from focus_mm.evaluation.table import format_comparison

    device, data_root = str(device_from(args)), args.work_dir / 'pictograms'
    cfg = load_config('focus_plus_vits16_pictograms_printed')
    # A progress bar in place of the Runner's log. Warnings still show.
    cfg.log_level, cfg.default_hooks.progress = 'WARNING', dict(type='focus_mm.ProgressHook')
    cfg.train_dataloader.dataset.data_root = str(data_root)
    cfg.model.backbone.pretrained = args.backbone or cfg.model.backbone.pretrained
    cfg.device = device
    drop_validation(cfg)

    def score(name: str, checkpoint: Path | None) -> dict:
        cfg.work_dir = str(args.work_dir / name)
        test(cfg, checkpoint)
        return json.loads((args.work_dir / name / 'results.json').read_bytes())['sketched']

    print('1/3 Drawing 5 kinds of printed pictogram (labelled), and sketches of 10 (unlabelled)')
    write_pictograms(data_root, IMAGES_PER_CLASS)
    print('2/3 Training FoCUS on the printed ones, and scoring it on the sketches')
    frozen = score('frozen', None)
    cfg.work_dir = str(args.work_dir / 'trained')
    checkpoint = train(cfg)
    scores = dict(frozen=frozen, trained=score('trained', checkpoint))
    print('3/3 Sorting the sketches as focus-mm discover does, with no label of theirs and no K')
    inferencer = DiscoveryInferencer(
        pretrained=checkpoint if args.backbone else True, device=device
    )
    result = inferencer(data_root / 'sketched', labelled=data_root / 'printed')
    save_discovery(result, args.work_dir / 'results')

    print(
        '\nDINO ViT-S on the sketches, in per cent. Old is the 5 known classes, and New the others.'
    )
    print(format_comparison('Model', scores))
    with Result(args.work_dir / 'results') as saved:
        print(f'\n{describe(saved)}')
