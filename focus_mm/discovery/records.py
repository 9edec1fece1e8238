"""The parts of a discovery."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from focus_mm.clustering.geometry import unit_rows
from focus_mm.datasets.images import Levels

from .embedding import blocks_of
from .encoders import Encoder, Named

JUNK = 'junk'
"""The name of discarded images. They have nothing in common, so they are no examples."""


class Category(NamedTuple):
    """A known class or a novel cluster.

    Attributes:
        name: A novel one is called ``novel_3``, or ``cluster_3`` if no class is known.
        is_known: Whether labels, a list of classes or the user gave the name.
        nearest: The known class that a novel one is most like.
        suggestion: Words that may describe a novel one.
    """

    name: str
    is_known: bool
    nearest: str | None = None
    suggestion: str = ''

    @property
    def status(self) -> Literal['known', 'novel']:
        return 'known' if self.is_known else 'novel'


class Hold(IntEnum):
    """How firmly an image is held in its category. Any held image is an example of it."""

    FREE = 0
    ANCHOR = 1
    """We chose it as typical, so that its category keeps its meaning when others change."""
    LABELLED = 2
    ANSWERED = 3


class Member(NamedTuple):
    """One encoder's part of the joined embedding.

    Attributes:
        name: Opens the encoder.
        weights: Its digest, or an empty text if that is not known.
        width: Its number of columns. It has none if its share is 0.
        share: Of the variance.
        factor: The length of its part of a joined vector.
        has_texts: Whether words can be compared with its part.
        is_delicate: Whether its vectors lie so close together that 8 bits would blur them.
    """

    name: str
    weights: str
    width: int
    share: float
    factor: float
    has_texts: bool
    is_delicate: bool = False

    def suited(self, encoder: Encoder) -> Encoder:
        """Return this member's ``encoder`` in the precision that the images need."""
        return encoder.unrounded if self.is_delicate else encoder


@dataclass(frozen=True)
class Joint:
    """All that is needed to embed further images in the same way.

    Attributes:
        members: The encoders.
        levels: The scale of any deep images.
        adapter: The invertible (D, D) layer that training has put on top of the encoders, if any.
    """

    members: tuple[Member, ...]
    levels: Levels | None
    adapter: np.ndarray | None = field(default=None, compare=False)

    @property
    def used(self) -> list[Member]:
        return [member for member in self.members if member.width]

    @property
    def factors(self) -> np.ndarray:
        """(D,) what turns the used encoders' vectors, side by side, into a joined one."""
        factors = np.array([member.factor for member in self.used], np.float32)
        return factors.repeat([member.width for member in self.used])

    @property
    def text_member(self) -> Member | None:
        return next((member for member in self.used if member.has_texts), None)

    def in_use(self, encoders: Sequence[Encoder]) -> list[Encoder]:
        """Given an encoder for each member, return the used ones, suited to the images."""
        pairs = zip(self.members, encoders, strict=True)
        return [member.suited(encoder) for member, encoder in pairs if member.width]

    def adapted(self, vectors: np.ndarray) -> np.ndarray:
        """Pass (N, D) joined vectors through the adapter."""
        return vectors if self.adapter is None else unit_rows(vectors @ self.adapter)

    def for_words(self, embeddings: np.ndarray) -> np.ndarray:
        """Return the part of joined vectors that words can be compared with, at its own length."""
        assert self.text_member is not None
        if self.adapter is not None:
            # Words lie in the frozen encoder's space.
            lengths = np.linalg.norm(embeddings, axis=1, keepdims=True)
            embeddings = lengths * unit_rows(embeddings @ np.linalg.inv(self.adapter))
        block = blocks_of([member.width for member in self.used])[self.used.index(self.text_member)]
        return embeddings[:, block] / np.float32(self.text_member.factor)


def no_vectors() -> Named:
    return Named([], np.zeros((0, 0), np.float32))


@dataclass(frozen=True)
class Knowledge:
    """What was known beside the images.

    Attributes:
        examples: Joined embeddings of labelled images, with their classes.
        classes: Text vectors of the classes that are known by name.
        words: Text vectors of the words that come into question as suggestions.
        rarity: How uncommon each of ``words`` is, which counts against it.
    """

    examples: Named = field(default_factory=no_vectors)
    classes: Named = field(default_factory=no_vectors)
    words: Named = field(default_factory=no_vectors)
    rarity: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))

    @property
    def class_names(self) -> list[str]:
        return sorted({*self.examples.names, *self.classes.names})


@dataclass(frozen=True)
class Images:
    """Where N images lie.

    Attributes:
        folders: The one that was sorted first, and then those that were added. All are absolute.
        folder_of: (N,) an index into ``folders``.
        names: Each image's path within its folder, with forward slashes.
        sizes: (N,) in bytes. By these an image is told from another of its name.
    """

    folders: list[Path]
    folder_of: np.ndarray
    names: list[str]
    sizes: np.ndarray

    def file(self, row: int) -> Path:
        return self.folders[self.folder_of[row]] / self.names[row]

    def select(self, rows: np.ndarray) -> Images:
        names = [self.names[row] for row in rows.tolist()]
        return Images(self.folders, self.folder_of[rows], names, self.sizes[rows])

    def __add__(self, other: Images) -> Images:
        folders = list(dict.fromkeys([*self.folders, *other.folders]))
        places = np.array([folders.index(folder) for folder in other.folders])
        return Images(
            folders,
            np.concatenate([self.folder_of, places[other.folder_of]]),
            self.names + other.names,
            np.concatenate([self.sizes, other.sizes]),
        )

    @cached_property
    def paths(self) -> list[str]:
        """Each image's path from the first folder."""
        prefixes = [path_from(self.folders[0], folder) for folder in self.folders]
        prefixes = ['' if prefix == '.' else f'{prefix}/' for prefix in prefixes]
        return [
            prefixes[folder] + name
            for folder, name in zip(self.folder_of.tolist(), self.names, strict=True)
        ]


def path_from(root: Path, path: Path) -> str:
    """Spell ``path`` from ``root``, or in full if it is on another drive."""
    if Path(path).absolute().drive != root.absolute().drive:
        return path.absolute().as_posix()
    return os.path.relpath(path, root).replace(os.sep, '/')
