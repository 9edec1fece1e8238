"""Check a request, and list what it takes."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from focus_mm.datasets.class_names import folder_name, name_key
from focus_mm.datasets.domains import ROOT, DomainFolders
from focus_mm.datasets.folders import Scan
from focus_mm.datasets.generated import scan_domain
from focus_mm.datasets.images import measure_levels
from focus_mm.errors import InputError

from .backend import Backend
from .source import MAX_SIDE, Source


class Plan(NamedTuple):
    source: Source
    scan: Scan
    """Of the source, relative to its folder."""
    folders: dict[str, Path]
    manifests: dict[str, dict[str, Any]]


def make_plan(data_root: Path, domains: Sequence[str], source: str, backend: Backend) -> Plan:
    if source == ROOT:
        raise InputError('The source must be a folder under the data root, such as real.')
    on_disk = DomainFolders(data_root)
    source_folder = on_disk[source]
    folders: dict[str, Path] = {}
    for name in dict.fromkeys(domains):
        if not re.fullmatch(r'\w([\w .-]*\w)?', name) or folder_name(name) != name:
            raise InputError(f'{name!r} cannot name a folder. Use letters, digits, - and _.')
        if name_key(name) in map(name_key, [source, *folders]):
            raise InputError(f'{name!r} names the source or another domain. Choose other names.')
        folders[name] = on_disk[name] if name in on_disk else data_root / name
    manifests = {
        name: dict(format=1, **backend.describe(name), source=source_folder.name, max_side=MAX_SIDE)
        for name in folders
    }
    scan = scan_domain(source_folder)
    if not scan.images:
        cause = next((f'{path}: {why}' for path, why in scan.skipped.items()), None)
        remedy = f'Skipped {cause}' if cause else 'It needs one folder of images a class'
        raise InputError(f'No images in {source_folder}. {remedy}.')
    levels = measure_levels(source_folder / image for image in scan.images)
    return Plan(Source(source_folder, levels), scan, folders, manifests)
