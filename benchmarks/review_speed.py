"""Time the review page on synthetic results of 1,000 and 100,000 images.

    python benchmarks/review_speed.py

It starts `focus-mm review` and sends the requests that the page sends to open a cluster and move
100 images out of it. A large result has either larger clusters or more of them, so both are timed.
The server's CPU time, which a busy machine disturbs less, includes its work on the views.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import psutil
from PIL import Image

from focus_mm.clustering.geometry import unit_rows
from focus_mm.discovery import Discovery, save_discovery
from focus_mm.discovery.records import Category, Images, Joint, Knowledge, Member

# Images and clusters. The others are compared with the first.
SHAPES = (1_000, 5), (100_000, 5), (100_000, 500)
# That of the default encoders, joined.
WIDTH = 1152
ON_SCREEN, MOVED, DISTINCT_FILES = 42, 100, 50
OPENER = build_opener(ProxyHandler({}))


def write_result(work: Path, num_images: int, num_clusters: int) -> Path:
    """The rows share a few files, since only the images on the screen are ever read."""
    random, folder = np.random.default_rng(0), work / 'images'
    folder.mkdir(exist_ok=True)
    for number in range(DISTINCT_FILES):
        image = Image.fromarray(random.integers(0, 256, (12, 16, 3), np.uint8))
        image.resize((256, 192)).save(folder / f'{number}.jpg')
    names = [f'{row % DISTINCT_FILES}.jpg' for row in range(num_images)]
    sizes = np.array([(folder / name).stat().st_size for name in names[:DISTINCT_FILES]])
    labels = random.permutation(num_images) % num_clusters
    points = random.standard_normal((num_images, WIDTH), np.float32)
    points += random.standard_normal((num_clusters, WIDTH), np.float32)[labels]
    discovery = Discovery(
        Images([folder], np.zeros(num_images, int), names, np.resize(sizes, num_images)),
        unit_rows(points),
        Joint((Member('synthetic', '', WIDTH, 1.0, 1.0, False),), None),
        Knowledge(),
        {label: Category(f'cluster_{label}', False) for label in range(num_clusters)},
        labels,
        confidence=random.uniform(0.4, 1, num_images),
        holds=np.zeros(num_images, int),
        clusters=labels,
        questions=random.permutation(num_images)[:1000].tolist(),
        next_id=num_clusters,
    )
    save_discovery(discovery, out := work / f'{num_images}_{num_clusters}')
    return out


class Page:
    """Sends what the page sends."""

    def __init__(self, url: str, server: psutil.Process) -> None:
        self.url, self.server = url, server
        self.state = self.get('state')['state']

    def get(self, what: str) -> Any:
        with OPENER.open(f'{self.url}api/{what}') as response:
            return json.load(response)

    def post(self, action: str, **content: object) -> None:
        body = json.dumps(dict(content, revision=self.state['revision'])).encode()
        request = Request(f'{self.url}api/{action}', body, {'Content-Type': 'application/json'})
        with OPENER.open(request) as response:
            self.state = json.load(response)['state']

    def show(self, cluster: int, with_thumbnails: bool) -> list[int]:
        """Open a cluster, and return its least sure rows."""
        with OPENER.open(f'{self.url}api/images?cluster={cluster}&order=unsure') as response:
            rows = np.frombuffer(response.read(), '<i4')[:MOVED].tolist()
        self.get(f'details?rows={",".join(map(str, rows[:ON_SCREEN]))}')
        for row in rows[: ON_SCREEN * with_thumbnails]:
            with OPENER.open(f'{self.url}images/{self.state["imagesKey"]}/small/{row}') as response:
                response.read()
        return rows

    def open_and_move(self, with_thumbnails: bool) -> None:
        self.post('move', rows=self.show(0, with_thumbnails), name='cluster_1')
        self.show(0, with_thumbnails)

    def cpu_time(self) -> float:
        return sum(self.server.cpu_times()[:2])

    def timed(self, action: Callable[..., object], *arguments: object) -> tuple[float, float]:
        start, used = time.perf_counter(), self.cpu_time()
        action(*arguments)
        return time.perf_counter() - start, self.cpu_time() - used


@contextmanager
def served(out: Path) -> Iterator[Page]:
    command = [sys.executable, '-m', 'focus_mm', 'review', out, '--no-browser']
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            yield Page(process.stdout.readline().split()[-1], psutil.Process(process.pid))
        finally:
            process.terminate()
            process.communicate()


def measure(out: Path, rounds: int) -> dict[str, tuple[float, float]]:
    """Return each step's median time on the clock, and its mean time of the server's CPU."""
    start, times = time.perf_counter(), defaultdict(list)
    with served(out) as page:
        times['Start'].append((time.perf_counter() - start, page.cpu_time()))
        for name, with_thumbnails in ('Open and move', False), ('The same with thumbnails', True):
            for _ in range(rounds):
                times[name].append(page.timed(page.open_and_move, with_thumbnails))
                times['Undo'].append(page.timed(page.post, 'undo'))
        times['Likely names'] = [page.timed(page.get, 'likely?rows=0') for _ in range(rounds)]
    return {
        name: (1000 * np.median(each, axis=0)[0], 1000 * np.mean(each, axis=0)[1])
        for name, each in times.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--rounds', type=int, default=40)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as work:
        columns = [measure(write_result(Path(work), *shape), rounds) for shape in SHAPES]

    print("Milliseconds: the median on the clock, and the mean of the server's CPU.\n")
    print('| |', ' | '.join(f'{n:,} images in {k} clusters' for n, k in SHAPES), '|')
    print('|---' * (1 + len(SHAPES)) + '|')
    for name, (first_clock, first_cpu) in columns[0].items():
        cells = [
            f'{clock:.1f} ({clock / first_clock:.2f}x), CPU {cpu:.1f} ({cpu / first_cpu:.2f}x)'
            for clock, cpu in (column[name] for column in columns)
        ]
        print(f'| {name} |', ' | '.join(cells), '|')


if __name__ == '__main__':
    main()
