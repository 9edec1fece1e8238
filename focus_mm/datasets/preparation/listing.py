"""What a dataset's reader returns: every image that the download should hold."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from focus_mm.datasets.class_names import name_key
from focus_mm.errors import InputError


@dataclass(frozen=True)
class SourceImage:
    """One labelled image of a download. The file itself may be missing."""

    path: Path
    class_name: str
    """As the benchmark spells it."""
    prefix: str = ''
    """Put before the file name, where names repeat between the splits."""
    banner_height: int = 0
    """Rows of pixels to cut from the bottom."""

    @property
    def destination(self) -> Path:
        """Where the image goes, relative to the domain folder."""
        return Path(prepared_folder(self.class_name), self.prefix + self.path.name)


@dataclass
class Listing:
    """The images that a download names, and the parts of it that could not be listed."""

    images: list[SourceImage] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    lineages: list[tuple[str, ...]] = field(default_factory=list)
    """Each class with its ancestors, if the download has them."""


class ClassIndex:
    """Look up a benchmark's classes by the names and numbers that downloads give them."""

    def __init__(self, classes: list[str], first_number: int = 1) -> None:
        self._by_name = {_letters_and_digits(name): name for name in classes}
        self._by_number = {str(number): name for number, name in enumerate(classes, first_number)}

    def __contains__(self, name: str) -> bool:
        return _letters_and_digits(name) in self._by_name

    def named(self, name: str, where: str | Path) -> str:
        """Return the class that ``name`` spells. ``where`` locates it in an error."""
        if name not in self:
            raise InputError(
                f'{where}: {name!r} is not a class of this dataset. '
                'Correct the name, or download the dataset again.'
            )
        return self._by_name[_letters_and_digits(name)]

    def numbered(self, number: str, where: str | Path) -> str:
        """Return the class with this number in the official order."""
        if number not in self._by_number:
            numbers = list(self._by_number)
            raise InputError(
                f'{where}: {number!r} is not a class number from {numbers[0]} to {numbers[-1]}. '
                'Use the original annotation file.'
            )
        return self._by_number[number]


def prepared_folder(class_name: str) -> str:
    """Return the folder of a benchmark's class. A slash becomes a hyphen, which spells the same."""
    return class_name.replace('/', '-')


def _letters_and_digits(name: str) -> str:
    # Mirrors write the class "Ram C/V ..." as C-V, C_V or CV.
    return re.sub(r'\W', '', name_key(name))
