import argparse
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from focus_mm.utils.errors import InputError, name_some

if TYPE_CHECKING:
    from focus_mm.apis import Discovery


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument('images', type=Path, help='a folder of images, flat or nested')
    parser.add_argument('--out', type=Path, required=True, help='the folder for the results')
    parser.add_argument(
        '--labelled', '--labeled', type=Path, help='examples of known classes, a folder for each'
    )
    weights = parser.add_mutually_exclusive_group()
    weights.add_argument('--checkpoint', help='a file from focus-mm train, or from --train')
    weights.add_argument('--backbone', help='a timm name or weights file (default: DINOv2 ViT-S)')
    parser.add_argument('--num-clusters', type=int, metavar='K', help='default: estimated')
    parser.add_argument('--train', action='store_true', help='first fine-tune on --labelled')
    parser.add_argument('--export', type=Path, help='copy the images here, a folder a cluster')
    parser.add_argument(
        '--amp',
        action=argparse.BooleanOptionalAction,
        help='run the backbone in bfloat16, or in fp32 (default: the fastest that changes little)',
    )


def run(args: argparse.Namespace) -> None:
    if args.train and (args.checkpoint or not args.labelled):
        raise InputError('--train needs --labelled, and starts from --backbone, not --checkpoint.')
    if args.export and args.out.resolve().is_relative_to(args.export.resolve()):
        raise InputError('--export needs a folder of its own. Choose one that does not hold --out.')

    from focus_mm.apis import DiscoveryInferencer, export_clusters, fine_tune, save_discovery
    from focus_mm.apis.inferencer import DEFAULT_BACKBONE, labelled_dataset, list_inputs
    from focus_mm.apis.outputs import check_export_folder
    from focus_mm.utils.memory import keep_freed_memory

    # Whatever can be refused is refused before the long steps.
    list_inputs(args.images, args.num_clusters)
    if args.labelled:
        labelled_dataset(args.labelled)
    if args.export:
        check_export_folder(args.export)
    args.out.mkdir(parents=True, exist_ok=True)

    keep_freed_memory()
    backbone, checkpoint = args.backbone or DEFAULT_BACKBONE, args.checkpoint
    labelled = args.labelled
    if args.train:
        # The checkpoint carries the labelled images' embeddings.
        checkpoint, labelled = fine_tune(labelled, args.out / 'train', backbone, args.amp), None
        print(f'Checkpoint: {checkpoint}')
    inferencer = DiscoveryInferencer(backbone, checkpoint or True, amp=args.amp)
    if checkpoint and not inferencer.references:
        print('That checkpoint is from before the last epoch, so it holds no known classes.')
    result = inferencer(args.images, labelled, args.num_clusters)
    save_discovery(result, args.out)
    if args.export:
        export_clusters(result, args.export)
    print(summarise(result, args.out))


def summarise(result: 'Discovery', out: Path) -> str:
    search = result.clustering.search
    origin = 'estimated' if search else 'given'
    lines = [f'Images: {len(result)}. Clusters: {len(result.clusters)} ({origin}).']
    if classes := result.known_classes:
        statuses = Counter(cluster.status for cluster in result.clusters)
        lines[0] += f' Known: {statuses["known"]}. Novel: {statuses["novel"]}.'
        lines.append(f'Labelled classes: {name_some(classes, 8)}.')
    if search and search.on_bound:
        lines.append('That number lies at an end of the search. Check it, or give --num-clusters.')
    if result.skipped:
        lines.append(f'Skipped files: {len(result.skipped)}, listed in {out / "skipped.csv"}')
    return '\n'.join([*lines, f'Report: {out / "report.html"}'])
