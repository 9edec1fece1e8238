"""Write a ``Discovery`` as tables, a page, or a folder of copies."""

import itertools
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from focus_mm.cache.file_cache import cache_root
from focus_mm.datasets.folders import OUTPUT_MARKER
from focus_mm.datasets.images import read_image
from focus_mm.utils.errors import InputError
from focus_mm.utils.files import atomic_path
from focus_mm.utils.spreadsheets import as_text, write_table
from focus_mm.visualization import write_report

from .discovery import Discovery

EMBEDDINGS_FORMAT = 1


def save_discovery(result: Discovery, out: str | Path) -> None:
    """Write ``clusters.csv``, ``skipped.csv``, ``embeddings.npz`` and ``report.html``."""
    out = Path(out)
    # A spreadsheet runs a cell that starts like a formula. "./" leaves a path the same path.
    rows = (
        row | dict(path=as_text(row['path'], './'), name=as_text(row['name'], "'"))
        for row in result
    )
    write_table(out / 'clusters.csv', list(result[0]), (row.values() for row in rows))
    skipped = ((as_text(path, './'), as_text(reason, "'")) for path, reason in result.skipped)
    write_table(out / 'skipped.csv', ['path', 'reason'], skipped)
    with atomic_path(out / 'embeddings.npz') as draft:
        np.savez(
            draft,
            format=EMBEDDINGS_FORMAT,
            model=result.model,
            paths=result.paths,
            embeddings=result.embeddings,
        )
    with atomic_path(out / 'report.html') as draft:
        write_report(
            draft,
            paths=result.paths,
            embeddings=result.embeddings,
            labels=result.clustering.labels,
            confidence=result.clustering.confidence,
            clusters=result.clusters,
            load_image=lambda index: read_image(result.root / result.paths[index], min_side=256),
            # A report is often passed on, so it does not say where the folder lies.
            facts={'Folder': result.root.resolve().name, 'Model': Path(result.model).name},
            search=result.clustering.search,
            skipped=result.skipped,
            map_cache=cache_root() / 'maps',
        )


def check_export_folder(folder: Path) -> None:
    """Refuse a folder with anything in it: even an earlier export may hold the user's sorting."""
    if folder.exists() and any(entry.name != OUTPUT_MARKER for entry in folder.iterdir()):
        raise InputError(f'{folder} is not empty. Export to a new folder.')


def export_clusters(result: Discovery, folder: str | Path) -> None:
    """Copy each image into ``<folder>/<cluster>_<name>/``. Clashing file names are numbered."""
    folder = Path(folder)
    check_export_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / OUTPUT_MARKER).touch()
    digits = len(str(len(result.clusters) - 1))
    free_names: dict[Path, Iterator[Path]] = {}
    for row in tqdm(result, 'Exporting', unit='image', disable=None):
        source = result.root / row['path']
        name = re.sub(r'[\x00-\x1f<>:"/\\|?*]', '-', row['name'])[:60].rstrip('. ')
        parent = folder / f'{row["cluster"]:0{digits}}_{name}'
        # Kept between images, so that the nth file of a name does not try the n - 1 before it.
        copies = free_names.setdefault(parent / source.name, _numbered(parent / source.name))
        with atomic_path(next(copy for copy in copies if not copy.exists())) as draft:
            shutil.copy2(source, draft)


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    for number in itertools.count(2):
        yield path.with_stem(f'{path.stem}_{number}')
