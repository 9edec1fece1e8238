"""Time the encoders and the commands that sort a folder, beside a tuned script.

    python benchmarks/speed_sorting.py encoders DATA
    python benchmarks/speed_sorting.py commands DATA --images 2000 [--release DIR]

DATA holds `pacs`. The networks are converted and the words embedded beforehand, as on any run but
a machine's first. No image is found in a cache. It needs Linux and an otherwise idle machine.
"""

import argparse
import csv
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from speed_commands import FOCUS_MM, Cost, measure
from speed_data import make_data_root

from focus_mm.datasets.folders import find_images
from focus_mm.discovery.batches import compute
from focus_mm.discovery.encoders import DEFAULT_ENCODERS, LIGHT_ENCODER, Arithmetic, open_encoder
from focus_mm.discovery.encoders.pretrained import IMAGES_TO_CONVERT

SCRIPT = sys.executable, Path(__file__).with_name('tuned_sorting.py')
NUM_ADDED = 20


def encoders(args: argparse.Namespace, folder: Path) -> None:
    from tuned_sorting import TunedEncoder

    files = find_images(folder)
    print('| Images a second | Tuned | Ours | Ratio |\n|---|---|---|---|')
    for name in (*DEFAULT_ENCODERS, 'vit_base_patch16_224.dino'):
        tuned, ours = TunedEncoder(name), open_encoder(name, Arithmetic())
        ours.expect(IMAGES_TO_CONVERT)
        rates = []
        for embed in (tuned, lambda some, ours=ours: list(compute(some, [ours], None, None))):
            embed(files[:16])
            seconds = []
            for _ in range(args.repeats):
                start = time.perf_counter()
                embed(files)
                seconds.append(time.perf_counter() - start)
            rates.append(len(files) / statistics.median(seconds))
        print(f'| {name} | {rates[0]:.1f} | {rates[1]:.1f} | {rates[1] / rates[0]:.2f} |')


def one_round(args: argparse.Namespace, source: Path, work: Path) -> Iterator[tuple[str, Cost]]:
    # A copy is a new file to the cache.
    images, out = shutil.copytree(source, work / 'images'), work / 'out'
    discover = *FOCUS_MM, 'discover', images
    yield 'discover', measure(*discover, '--out', out)
    yield 'discover again, another K', measure(*discover, '--out', out, '--num-clusters', 5)
    with (out / 'questions.csv').open(newline='') as stream:
        asked = [row['path'] for row in csv.DictReader(stream)][:10]
    with (work / 'answers.csv').open('w', newline='') as stream:
        csv.writer(stream).writerows([('path', 'name'), *((p, Path(p).parent) for p in asked)])
    yield 'correct, 10 answers', measure(*FOCUS_MM, 'correct', out, work / 'answers.csv')
    (work / 'new').mkdir()
    for file in find_images(source)[:NUM_ADDED]:
        shutil.copy(file, work / 'new')
    yield f'add, {NUM_ADDED} images', measure(*FOCUS_MM, 'add', out, work / 'new')
    if args.images < 1000:
        yield 'Script: both encoders, k-means', measure(*SCRIPT, images, 7, *DEFAULT_ENCODERS)
    else:
        yield 'Script: SigLIP 2, UMAP', measure(*SCRIPT, images, 'umap', DEFAULT_ENCODERS[0])
    if args.release:
        variables = f'PYTHONPATH={args.release}', f'FOCUS_MM_CACHE={work}/cache'
        earlier = 'env', '-C', work, *variables, *discover, '--backbone', LIGHT_ENCODER
        yield 'Release: discover', measure(*earlier, '--out', 'old')
        yield 'Release: again', measure(*earlier, '--out', 'old', '--num-clusters', 5)


def commands(args: argparse.Namespace, folder: Path) -> None:
    costs = defaultdict(list)
    for _ in range(args.repeats):
        with tempfile.TemporaryDirectory(dir=args.scratch) as work:
            for name, cost in one_round(args, folder, Path(work).resolve()):
                costs[name].append(cost)
    print(f'| {args.images:,} images | Median time and its peak memory |\n|---|---|')
    for name, each in costs.items():
        print(f'| {name} | {statistics.median_low(each)} |')


if __name__ == '__main__':
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('suite', choices=['encoders', 'commands'])
    parser.add_argument('data', type=Path, metavar='DATA')
    parser.add_argument('--scratch', type=Path, default=Path('work_dirs/speed'))
    parser.add_argument('--images', type=int, default=200)
    parser.add_argument('--repeats', type=int, default=3)
    parser.add_argument('--release', type=Path, metavar='DIR', help='a checkout of release 0.2.0')
    args = parser.parse_args()
    args.scratch.mkdir(parents=True, exist_ok=True)
    os.environ['HF_HUB_OFFLINE'] = '1'  # So that no contender waits for the network.
    root = make_data_root(args.data / 'pacs', args.scratch, args.images)
    dict(encoders=encoders, commands=commands)[args.suite](args, root / 'real')
