"""List the images of CUB-200-2011."""

from pathlib import Path

from focus_mm.datasets.benchmarks import Benchmark

from .download import find, not_found, read_pairs, undoubled
from .listing import ClassIndex, Listing, SourceImage


def list_cub(download: Path, benchmark: Benchmark) -> Listing:
    """Read ``images.txt``, whose paths begin with the species."""
    index_file = find(download, 'images.txt')
    if index_file is None:
        raise not_found(download, 'CUB_200_2011 (images.txt and images/)')
    folder = undoubled(index_file.parent / 'images')
    classes = ClassIndex(benchmark.classes)
    return Listing(
        [
            SourceImage(folder / path, classes.named(Path(path).parent.name, place))
            for place, _, path in read_pairs(index_file)
        ]
    )
