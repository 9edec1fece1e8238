"""Where the results go, and what is written under each figure and table."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from focus_mm.engine.output_folders import prepare_figure_folder
from focus_mm.errors import InputError

Results = dict[str, Any]


def prepare_folder(out: Path, data_root: Path) -> None:
    """Make the output folder, unless its pictures would later be read as data."""
    if out.resolve().is_relative_to(data_root.resolve()):
        raise InputError(
            f'{out} is inside {data_root}, where it would count as a domain or a class. '
            'Choose a folder outside.'
        )
    prepare_figure_folder(out)


def caption_of(meta: Mapping[str, Any]) -> str:
    """Say which data a figure or table shows, and with which marks."""
    marks = f' Marks: {", ".join(meta["marks"])}.' if meta['marks'] else ''
    return f'Data: {Path(meta["data_root"]).resolve().name}, from {meta["source"]}.{marks}'
