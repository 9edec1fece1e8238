"""Mirror a source domain in other styles."""

import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from focus_mm.datasets.domains import MANIFEST, DomainFolders, read_manifest
from focus_mm.datasets.images import UnreadableImageError, find_images, is_litter, read_image
from focus_mm.errors import InputError, check_choice
from focus_mm.files import atomic_path

from .filters import FILTERS

MAX_SIDE = 1024


@dataclass
class Outcome:
    """Counts of output images, and why each skipped source could not be read."""

    written: int = 0
    present: int = 0
    unreadable: list[str] = field(default_factory=list)


def generate_domains(data_root: Path, domains: Sequence[str], source: str = 'real') -> Outcome:
    """Write a filtered copy of each image of ``source`` into each domain, unless it is there."""
    folders = DomainFolders(data_root)
    source_folder = folders[source]
    images = find_images(source_folder)
    if not images:
        raise InputError(f'No images in {source_folder}. It needs one folder of images a class.')
    outputs = {
        check_choice('domain', name, FILTERS): folders[name]
        if name in folders
        else data_root / name
        for name in domains
    }
    manifest = dict(format=1, backend='filter', source=source_folder.name, max_side=MAX_SIDE)
    for folder in outputs.values():
        _check_ours(folder, manifest)
    for folder in outputs.values():
        with atomic_path(folder / MANIFEST) as draft:
            draft.write_text(json.dumps(manifest, indent=2) + '\n')

    def restyle(image: Path) -> int | str:
        relative = _output_name(image.relative_to(source_folder))
        paths = {name: folder / relative for name, folder in outputs.items()}
        try:
            return _write_copies(image, {n: path for n, path in paths.items() if not path.exists()})
        except UnreadableImageError as error:
            return str(error)

    outcome = Outcome()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for result in tqdm(pool.map(restyle, images), 'Filtering', len(images), disable=None):
            if isinstance(result, str):
                outcome.unreadable.append(result)
            else:
                outcome.written += result
                outcome.present += len(outputs) - result
    return outcome


def _check_ours(folder: Path, manifest: dict[str, object]) -> None:
    if found := read_manifest(folder):
        if found != manifest:
            raise InputError(f'{folder} was generated with other settings. Move it away first.')
    elif folder.exists() and not all(is_litter(entry.name) for entry in folder.iterdir()):
        raise InputError(f'{folder} holds files that were not generated. Move it away first.')


def _output_name(relative: Path) -> Path:
    """Keep JPEG and PNG names. Others gain a suffix, so that a.bmp and a.gif stay apart."""
    if relative.suffix.lower() in ('.jpg', '.jpeg', '.png'):
        return relative
    return relative.with_name(f'{relative.name}.png')


def _write_copies(source: Path, outputs: dict[str, Path]) -> int:
    if outputs:
        image = read_image(source, min_side=MAX_SIDE)
        image.thumbnail((MAX_SIDE, MAX_SIDE))
        for name, path in outputs.items():
            with atomic_path(path) as draft:
                FILTERS[name](image).save(draft, quality=95)
    return len(outputs)
