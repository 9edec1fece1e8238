"""List the images of CUB-Paintings, CompCars and Birds-31, from the files of PAN and FSDG.

A line is a path on its authors' machine, a class number from 0, and the numbers of its ancestors.
"""

from collections import defaultdict
from itertools import groupby
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from focus_mm.datasets.benchmarks import Benchmark
from focus_mm.datasets.class_names import name_key
from focus_mm.datasets.folders import scan_folder
from focus_mm.errors import InputError

from .download import find, is_downloaded, not_found, read_pairs, two_copies
from .listing import ClassIndex, Listing, SourceImage


class ListFile(NamedTuple):
    pattern: str
    depth: int = 1
    """How many folders above an image are the same in every copy: the class, and any below it."""


LIST_FILES = {
    'cub_paintings': {
        'photo': ListFile('cub200_2011_multi*.txt'),
        'painting': ListFile('cub200_drawing_multi*.txt'),
    },
    'compcars': {
        'web': ListFile('ccars_web_multi*.txt', depth=2),
        'surveillance': ListFile('ccars_sv_multi*.txt'),
    },
    'birds31': {
        'cub': ListFile('bird31_cub2011_multi*.txt'),
        'nabirds': ListFile('bird31_nabirds_list_multi*.txt'),
        'inaturalist': ListFile('bird31_ina_list_2017_multi*.txt'),
    },
}


def list_domains(download: Path, lists: Path, benchmark: Benchmark) -> dict[str, Listing]:
    """Read each domain's list file, below ``lists``, and find its images below ``download``."""
    forms = LIST_FILES[benchmark.name]
    files = {domain: find(lists, form.pattern) for domain, form in forms.items()}
    names = {domain: form.pattern.replace('*', '') for domain, form in forms.items()}
    if not any(files.values()):
        raise not_found(lists, f'the list files {", ".join(names.values())} (see --lists)')
    on_disk = defaultdict(list)
    # An image in a folder that is skipped is reported as missing, if a list names it.
    images = scan_folder(download).images
    for _, group in groupby(images, lambda path: path.parent):
        if is_downloaded((siblings := list(group))[0], download):
            for path in siblings:
                on_disk[path.name].append(path)
    classes = ClassIndex(benchmark.classes, first_number=0)
    return {
        domain: _read_list(file, forms[domain].depth, on_disk, classes)
        if file
        else Listing(gaps=[f'{names[domain]} is missing'])
        for domain, file in files.items()
    }


def _read_list(
    file: Path, depth: int, on_disk: dict[str, list[Path]], classes: ClassIndex
) -> Listing:
    listing = Listing()
    for place, text, numbers in read_pairs(file):
        listed = PurePosixPath(text)
        if len(listed.parts) <= depth:
            raise InputError(f'{place}: {text!r} lacks its class folder. Use the original list.')
        folders = _folders(listed.parts, depth)
        found = [path for path in on_disk[listed.name] if _folders(path.parts, depth) == folders]
        if len(found) > 1:
            raise two_copies(found[0], found[1])
        # A file that is not there is reported by the part of its path that was looked for.
        path = found[0] if found else Path('...', *listed.parts[-depth - 1 :])
        # CompCars has a folder for each year of a model.
        prefix = ''.join(f'{folder}_' for folder in folders[1:])
        listing.images.append(
            SourceImage(path, classes.numbered(numbers.split()[0], place), prefix)
        )
    return listing


def _folders(parts: tuple[str, ...], depth: int) -> list[str]:
    # The lists write iNaturalist's spaces as underscores.
    return [name_key(part) for part in parts[-depth - 1 : -1]]
