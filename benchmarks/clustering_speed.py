"""Time all that follows the embedding, on large synthetic embeddings, beside EVoC.

    python benchmarks/clustering_speed.py [--images 10000 16185 20000 200000 1000000]

Each figure comes from a fresh process, so that its peak memory is its own. Use a quiet machine.
The peer needs `pip install evoc`, and is timed after it has compiled its code.
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image
from sorting.peers import evoc

from focus_mm.apis import Result, save_discovery
from focus_mm.clustering import discover
from focus_mm.clustering.geometry import unit_rows
from focus_mm.discovery import Discovery
from focus_mm.discovery.records import Images, Joint, Knowledge, Member
from focus_mm.discovery.sorting import sort
from focus_mm.evaluation.scores import score_clusters

WIDTH = 768
NUISANCE_DIRECTIONS = 24
CLASSES_PER_FAMILY = 7
NUM_CLASSES, NUM_ANSWERS = 196, 50
MOST_FOR_PEER = 200_000


def synthetic_embeddings(classes: np.ndarray) -> np.ndarray:
    """Draw a unit embedding for each of (N,) ``classes``.

    As in real features, classes come in look-alike families, the spectrum decays, and a few
    directions shared by all classes (pose, colour) vary more than those that tell them apart.
    """
    world, rng = np.random.default_rng(0), np.random.default_rng(2)
    spectrum = np.arange(10, WIDTH + 10) ** -0.5
    spectrum /= np.linalg.norm(spectrum)
    families = np.arange(NUM_CLASSES) // CLASSES_PER_FAMILY
    centres = 0.5 * world.normal(size=(families[-1] + 1, WIDTH))[families]
    centres = (centres + 0.25 * world.normal(size=centres.shape)) * spectrum
    nuisance = world.normal(size=(NUISANCE_DIRECTIONS, WIDTH)) * spectrum
    nuisance *= 0.6 / np.sqrt(NUISANCE_DIRECTIONS)

    embeddings = np.empty((len(classes), WIDTH), np.float32)
    for block in np.array_split(np.arange(len(classes)), 50):
        noise = rng.normal(size=(len(block), WIDTH)) * spectrum
        pose = rng.normal(size=(len(block), NUISANCE_DIRECTIONS)) @ nuisance
        embeddings[block] = unit_rows(centres[classes[block]] + pose + noise)
    return embeddings


def clusters(classes: np.ndarray, with_peer: bool) -> str:
    """Time the clusters and their number."""
    embeddings = synthetic_embeddings(classes)
    fit = evoc if with_peer else lambda points: discover(points).labels
    fit(embeddings[:2000])
    start, labels = time.perf_counter(), fit(embeddings)
    seconds = time.perf_counter() - start
    accuracy = score_clusters(classes, labels, np.ones(len(classes), bool))['all']
    return f'{seconds:.1f} s, K {labels.max() + 1}, All {accuracy:.0f}'


def whole_result(classes: np.ndarray) -> str:
    """Time sorting, then saving with all the views, then sorting again after some answers."""
    size = len(classes)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        # Only a few thumbnails are ever read, so all rows can share one file.
        Image.new('RGB', (256, 192)).save(file := folder / 'image.jpg')
        sizes = np.full(size, file.stat().st_size)
        unsorted = Discovery(
            Images([folder], np.zeros(size, int), [file.name] * size, sizes),
            synthetic_embeddings(classes),
            Joint((Member('synthetic', '', WIDTH, 1.0, 1.0, False),), None),
            Knowledge(),
            categories={},
            labels=np.full(size, -1),
            confidence=np.zeros(size),
            holds=np.zeros(size, int),
            clusters=np.zeros(size, int),
        )
        start, discovery = time.perf_counter(), sort(unsorted, afresh=True)
        first = time.perf_counter() - start
        save_discovery(discovery, folder / 'out')
        saved = time.perf_counter() - start
        del unsorted, discovery
        with Result(folder / 'out') as result:
            for row in result.discovery.questions[:NUM_ANSWERS]:
                result.move([row], f'class {classes[row]}', speaks_for_all=True)
            start = time.perf_counter()
            result.sort_again(with_views=False)
            again = time.perf_counter() - start
    peak_gib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts KiB.
    return f'{first:.1f} s | {saved:.1f} s | {again:.1f} s | {peak_gib:.1f} GiB'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument('--images', type=int, nargs='+', default=[10_000, 16_185, 20_000, 200_000])
    counts = parser.parse_args().images
    print('| Images | Our clusters | EVoC | Sorted | Sorted and saved | Sorted again | Peak |')
    print('|---' * 7 + '|')
    context = multiprocessing.get_context('spawn')
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for count in counts:
            classes = np.random.default_rng(1).integers(NUM_CLASSES, size=count)
            ours, peer = pool.submit(clusters, classes, False).result(), 'not run'
            if count <= MOST_FOR_PEER:
                peer = pool.submit(clusters, classes, True).result()
            whole = pool.submit(whole_result, classes).result()
            print(f'| {count:,} | {ours} | {peer} | {whole} |', flush=True)


if __name__ == '__main__':
    main()
