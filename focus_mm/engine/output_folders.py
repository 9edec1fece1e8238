"""Keep the folders that we write to apart from each other's runs, and from the user's images."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from focus_mm.datasets.folders import OUTPUT_MARKER, is_our_output
from focus_mm.datasets.images import IMAGE_SUFFIXES
from focus_mm.errors import InputError
from focus_mm.utils.locks import sole_use
from focus_mm.utils.processes import on_first_process

# By these a folder of release 0.2.0 is known, which marked none of them.
_BESIDE_OUR_FIGURES = {'analysis.json', 'domains.json', 'concepts.json', 'parts_001.png'}


def mark_as_output(folder: Path) -> None:
    """Keep every search for images, classes or domains out of ``folder``."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / OUTPUT_MARKER).touch()


def mark_if_new(folder: Path) -> None:
    """Leave a folder that holds anything unmarked, since the user's data may be among it."""
    if not (folder.is_dir() and any(folder.iterdir())):
        mark_as_output(folder)


@contextmanager
def work_folder(folder: str | Path) -> Iterator[None]:
    """Hold a work folder for this job. Its first process does so for all."""
    with ExitStack() as stack:

        def hold() -> None:
            mark_if_new(Path(folder))
            stack.enter_context(sole_use(Path(folder)))

        on_first_process(hold)
        yield


def prepare_figure_folder(folder: Path) -> None:
    """Mark a folder for figures. Refuse one with other images, from which they cannot be told."""
    if not is_our_output(folder) and (other := _first_other_image(folder)):
        raise InputError(
            f'{folder} holds {other}, and figures among your images would later be read as '
            'input. Choose a new folder.'
        )
    mark_as_output(folder)


def _first_other_image(folder: Path) -> Path | None:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not is_our_output(Path(parent, name))]
        has_figures = Path(parent) == folder and _BESIDE_OUR_FIGURES & set(files)
        for path in (Path(parent, name) for name in files):
            if path.suffix.lower() in IMAGE_SUFFIXES and not (
                has_figures and path.suffix == '.png'
            ):
                return path
    return None
