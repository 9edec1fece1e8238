"""List the readable images of each class in some domains."""

import os
from collections.abc import Sequence
from pathlib import Path

from .class_names import name_keys
from .domains import DomainFolders
from .folders import Scan, check_count, scan_folder
from .images import Levels, measure_levels
from .readable import find_unreadable


class ClassFiles:
    """Read each class folder when it is first asked for, and note what is of no use.

    Attributes:
        key: Gives what a class's name shares with its spellings in the other domains.
        folders: The class folders, by domain and then by key.
        skipped: Why each file or folder was left out.
        lost_images: Whether any of those is a broken image, or a folder that may hold some.
    """

    def __init__(self, domains: DomainFolders, names: Sequence[str]) -> None:
        self.domains = domains
        found = {name: domains.classes(name) for name in names}
        self.key = name_keys(*found.values())
        self.folders = {
            domain: {self.key(name): folder for name, folder in classes.items()}
            for domain, classes in found.items()
        }
        self.skipped: dict[Path, str] = {}
        self.lost_images = False
        self._levels: dict[str, Levels | None] = {}
        self.forget()

    def images(self, domain: str, name: str) -> list[Path]:
        """List a class's readable images. It has none in a domain that lacks its folder."""
        folder = self.folders[domain].get(self.key(name))
        return self._read(domain, folder) if folder else []

    def loose(self, domain: str) -> list[Path]:
        """List the readable images that lie in a domain's own folder. They are then of use."""
        self.levels(domain)
        root = self.domains[domain]
        images = [image for image in scan_folder(root).images if image.parent == root]
        broken = find_unreadable(images, root)
        for image in images:
            self.skipped.pop(image, None)
        self.skipped |= broken
        return [image for image in images if image not in broken]

    def levels(self, domain: str) -> Levels | None:
        """Measure one scale for a domain's deep images, and note any image outside its classes."""
        if domain not in self._levels:
            images = scan_folder(root := self.domains[domain]).images
            loose = (image for image in images if image.parent == root)
            self.skipped |= dict.fromkeys(loose, 'it is in no class folder')
            self._levels[domain] = measure_levels(images)
        return self._levels[domain]

    def drop_unreadable_classes(self, domain: str) -> None:
        """Leave out the classes of which everything had to be skipped."""
        for key, folder in list(self.folders[domain].items()):
            before = len(self.skipped)
            if not self._read(domain, folder) and len(self.skipped) > before:
                del self.folders[domain][key]

    def first_skipped(self, domain: str, name: str) -> str:
        """Return a sentence on what was left out of a class, if anything was."""
        folder = self.folders[domain].get(self.key(name))
        inside = (path for path in self.skipped if folder and path.is_relative_to(folder))
        return next((f' Cannot use {path}: {self.skipped[path]}.' for path in inside), '')

    def forget(self) -> None:
        """Free the lists of images, of which each loader worker would hold a copy."""
        self._images: dict[Path, list[Path]] = {}
        self._count = 0

    def _read(self, domain: str, folder: Path) -> list[Path]:
        if folder not in self._images:
            is_open = os.access(folder, os.R_OK | os.X_OK)
            scan = scan_folder(folder) if is_open else Scan([], {folder: 'it cannot be listed'})
            self._count += len(scan.images)
            check_count(self._count, self.domains.data_root)
            broken = find_unreadable(scan.images, folder)
            self.lost_images |= bool(broken) or any(map(os.path.isdir, scan.skipped))
            stale = (file for file in scan.images if file in self.domains.standing(domain).stale)
            unusable = broken | dict.fromkeys(stale, 'its source was moved, deleted or edited')
            self.skipped |= scan.skipped | unusable
            self._images[folder] = [file for file in scan.images if file not in unusable]
        return self._images[folder]
