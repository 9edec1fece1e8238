"""Save a run into a results folder, whether that is new or holds an earlier run."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from focus_mm.errors import InputError
from focus_mm.utils.files import check_writable
from focus_mm.utils.locks import sole_use

from .discovery import Discovery
from .rerun import check_same_images
from .result import Result, create_result
from .sources import Sources
from .store.database import database_file
from .store.takeover import is_of_0_2
from .store.views import refuse_foreign_files


def save_discovery(result: Discovery, out: str | Path) -> None:
    """Write a result that can be opened later, with ``clusters.csv``, the report and the rest.

    If ``out`` holds a result for these images, its ids and the user's answers are kept.

    Example:
        >>> from pathlib import Path
        >>> from focus_mm.apis import DiscoveryInferencer, save_discovery
        >>> save_discovery(DiscoveryInferencer()('sketches'), 'results')
        >>> Path('results/clusters.csv').read_text().splitlines()[0]
        'path,cluster,name,status,confidence,suggestion'
    """
    sources = Sources(result.images, {}, [], {})
    run_into(Path(out), sources, lambda _: result).close()


def run_into(out: Path, sources: Sources, run: Callable[[Sources], Discovery]) -> Result:
    """Hold ``out``, refuse it if it cannot take the result, and only then do the long ``run``."""
    if out.exists() and not out.is_dir():
        raise InputError(f'{out} is a file. Give a folder for the results.')
    check_writable(out)
    if database_file(out).exists() or is_of_0_2(out):
        result = Result(out)
        with result.held():
            check_same_images(sources.images, result.discovery, out)
            result.replace_with(run(_with_added(sources, result.discovery)))
        return result
    refuse_foreign_files(out)
    with sole_use(out):
        # Another run may have ended since the first look.
        refuse_foreign_files(out)
        create_result(out, run(sources))
    result = Result(out)
    result.write_views()
    return result


def _with_added(sources: Sources, earlier: Discovery) -> Sources:
    """The images that were added from other folders are sorted again too."""
    if sources.images.folders[0] != earlier.root:
        return sources
    own = set(sources.images.paths)
    added = [
        row
        for row in np.flatnonzero(earlier.images.folder_of > 0).tolist()
        if earlier.paths[row] not in own and earlier.images.file(row).exists()
    ]
    if not added:
        return sources
    return replace(sources, images=sources.images + earlier.images.select(np.array(added)))
