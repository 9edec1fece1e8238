"""Time `discover` with K unknown on large synthetic embeddings, against the Brent search.

    python benchmarks/clustering_speed.py [--rows 16k 16k-brent 200k]

Each row runs in a fresh process, so that its peak memory is its own. Use a quiet machine.
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
from embedded_sets import accuracy, print_table

from focus_mm.clustering import discover

WIDTH = 768
NUISANCE_DIRECTIONS = 24
CLASSES_PER_FAMILY = 7
REFERENCES_PER_CLASS = 50


class Row(NamedTuple):
    num_images: int
    num_classes: int
    method: str


ROWS = {
    '16k': Row(16_185, 196, 'graph'),
    '16k-brent': Row(16_185, 196, 'kmeans'),
    '200k': Row(200_000, 345, 'graph'),
}


def synthetic_embeddings(classes: np.ndarray, num_classes: int, seed: int) -> np.ndarray:
    """Draw an embedding for each of (N,) ``classes``; the classes do not depend on ``seed``.

    As in real features, classes come in look-alike families, the spectrum decays, and a few
    directions shared by all classes (pose, colour) vary more than those that tell them apart.
    """
    world, rng = np.random.default_rng(0), np.random.default_rng(seed)
    spectrum = np.arange(10, WIDTH + 10) ** -0.5
    spectrum /= np.linalg.norm(spectrum)
    families = np.arange(num_classes) // CLASSES_PER_FAMILY
    centres = 0.5 * world.normal(size=(families[-1] + 1, WIDTH))[families]
    centres = (centres + 0.25 * world.normal(size=centres.shape)) * spectrum
    nuisance = world.normal(size=(NUISANCE_DIRECTIONS, WIDTH)) * spectrum
    nuisance *= 0.6 / np.sqrt(NUISANCE_DIRECTIONS)

    embeddings = np.empty((len(classes), WIDTH), np.float32)
    for block in np.array_split(np.arange(len(classes)), 50):
        noise = rng.normal(size=(len(block), WIDTH)) * spectrum
        pose = rng.normal(size=(len(block), NUISANCE_DIRECTIONS)) @ nuisance
        embeddings[block] = centres[classes[block]] + pose + noise
    return embeddings


def measure(row: Row) -> list[str]:
    """Run one row, with half of the classes known, and format what it took and found."""
    classes = np.random.default_rng(1).integers(row.num_classes, size=row.num_images)
    known_classes = np.arange(row.num_classes // 2).repeat(REFERENCES_PER_CLASS)
    embeddings = synthetic_embeddings(classes, row.num_classes, seed=2)
    known = synthetic_embeddings(known_classes, row.num_classes, seed=3), known_classes

    discover(embeddings[:50], 2, method=row.method)  # Keeps lazy imports out of the timing.
    wall, cpu = time.perf_counter(), time.process_time()
    result = discover(embeddings, known=known, method=row.method)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak_gib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # Linux counts KiB.
    return [
        f'{row.num_images:,} x {WIDTH}, {row.num_classes} classes',
        'discover' if row.method == 'graph' else 'Brent search over k-means',
        f'{wall:.1f}',
        f'{cpu:.1f}',
        f'{peak_gib:.2f}',
        str(result.num_clusters),
        f'{accuracy(classes, result.labels):.1f}',
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument('--rows', nargs='+', choices=ROWS, default=list(ROWS))
    names = parser.parse_args().rows
    context = multiprocessing.get_context('spawn')
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        lines = [pool.submit(measure, ROWS[name]).result() for name in names]
    print_table(
        'Synthetic embeddings, K estimated, half of the classes known',
        ['Data', 'Method', 'Seconds', 'CPU seconds', 'Peak GiB', 'K found', 'Accuracy'],
        lines,
    )


if __name__ == '__main__':
    main()
