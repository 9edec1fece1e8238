"""Find the images to sort and the labelled ones, and refuse what cannot work, before any model."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from focus_mm.datasets.class_names import class_folders, first_spellings, name_keys
from focus_mm.datasets.folders import check_count, scan_folder
from focus_mm.errors import InputError
from focus_mm.utils.digests import digest_file
from focus_mm.utils.seeds import stable_seed
from focus_mm.utils.spreadsheets import cell_to_path, read_columns, read_names

from .records import Images, path_from

Inputs = str | Path | Sequence[str | Path]
Names = str | Path | Sequence[str]
EXAMPLES_PER_CLASS = 50


@dataclass(frozen=True)
class Sources:
    """What a run was given.

    Attributes:
        images: Those to sort.
        labelled: Every labelled file, with its class.
        classes: Those that are known by name.
        skipped: Each file or folder that cannot be used, with the reason.
    """

    images: Images
    labelled: dict[Path, str]
    classes: list[str]
    skipped: dict[Path, str]

    def examples(self) -> dict[Path, str]:
        """Choose the labelled files to embed. Their names decide, so that the choice is stable."""
        by_class = defaultdict(list)
        for file, name in self.labelled.items():
            by_class[name].append(file)
        return {
            file: name
            for name, files in by_class.items()
            for file in sorted(files, key=lambda file: stable_seed(file.name))[:EXAMPLES_PER_CLASS]
        }

    def own_labels(self) -> dict[int, str]:
        """Return the class of each image to sort that is a labelled file, or a copy of one."""
        by_size, labels = defaultdict(list), {}
        for file in self.labelled:
            by_size[size_of(file)].append(file)
        digests: dict[int, dict[str, set[str]]] = {}
        for row in np.flatnonzero(np.isin(self.images.sizes, list(by_size))).tolist():
            size, file = int(self.images.sizes[row]), self.images.file(row)
            if file in self.labelled:
                labels[row] = self.labelled[file]
                continue
            if size not in digests:
                digests[size] = defaultdict(set)
                for each in by_size[size]:
                    digests[size][digest_of(each)].add(self.labelled[each])
            if size > 0 and len(names := digests[size].get(digest_of(file), set())) == 1:
                labels[row] = min(names)
        return labels


def gather(
    inputs: Inputs,
    labelled: Inputs | None = None,
    classes: Names | None = None,
    outputs: Sequence[Path | None] = (),
) -> Sources:
    """List what ``discover`` was given.

    Args:
        inputs: A folder, or a list of files.
        labelled: One or several of: a folder of class folders, a table of ``path`` and ``name``.
        classes: A text file with one name a line, or the names.
        outputs: Folders that are about to be written. They are no classes.
    """
    root, files, skipped = list_images(inputs)
    written = [folder.resolve() for folder in outputs if folder]
    given = [labelled] if isinstance(labelled, str | Path) else list(labelled or ())
    groups = [
        _read_folder(source, root if isinstance(inputs, str | Path) else None, written, skipped)
        if source.is_dir()
        else _read_table(source, root)
        for source in map(Path, given)
    ]
    listed = names_from(classes) if classes is not None else []
    # One class may be spelt differently in each source. Its first spelling stands.
    key, spellings = name_keys(*(group.values() for group in groups), listed), dict[str, str]()
    examples: dict[Path, str] = {}
    for file, name in (pair for group in groups for pair in group.items()):
        name = spellings.setdefault(key(name), name)
        if examples.setdefault(file, name) != name:
            raise InputError(f'{file} is labelled both {examples[file]!r} and {name!r}. Keep one.')
    listed = [spellings.get(key(name), name) for name in listed]
    return Sources(describe_images(root, files), examples, listed, skipped)


def list_images(inputs: Inputs) -> tuple[Path, list[Path], dict[Path, str]]:
    """Return the folder that holds all the images, the images, and what had to be skipped."""
    if not isinstance(inputs, str | Path):
        if not (files := list(dict.fromkeys(map(absolute, inputs)))):
            raise InputError('The list of images is empty.')
        root = Path(os.path.commonpath([file.parent for file in files]))
        check_count(len(files), root)
        return root, files, {}
    if not Path(inputs).is_dir():
        raise InputError(f'{inputs} is not a folder. Give the folder that holds the images.')
    root = Path(inputs).resolve()
    files, skipped = scan_folder(root)
    if not files:
        why = ''.join(f' {path}: {reason}.' for path, reason in list(skipped.items())[:1])
        raise InputError(f'No images in {inputs}, at any depth.{why or " Check the folder."}')
    return root, files, skipped


def describe_images(folder: Path, files: Sequence[Path]) -> Images:
    start = len(os.path.join(folder, ''))  # noqa: PTH118 (relative_to is slow for a million)
    names = [str(file)[start:].replace(os.sep, '/') for file in files]
    sizes = np.array([size_of(file) for file in files], np.int64)
    return Images([folder], np.zeros(len(files), np.int64), names, sizes)


def names_from(names: Names) -> list[str]:
    """Read a file of names, or take the names themselves."""
    return read_names(names) if isinstance(names, str | Path) else list(dict.fromkeys(names))


def absolute(file: str | Path) -> Path:
    """Resolve the links above a file but not the file, which keeps its own name."""
    return Path(file).absolute().parent.resolve() / Path(file).name


def size_of(file: Path) -> int:
    with suppress(OSError):
        return file.stat().st_size
    return -1


def digest_of(file: Path) -> str:
    """Digest a file's content. One that cannot be read equals no other."""
    with suppress(OSError):
        return digest_file(file)[:32]
    return os.urandom(16).hex()


def skipped_rows(root: Path, skipped: Iterable[tuple[Path, str]]) -> list[tuple[str, str]]:
    return [(path_from(root, path), reason) for path, reason in skipped]


def _read_folder(
    folder: Path, sorted_folder: Path | None, outputs: Sequence[Path], skipped: dict[Path, str]
) -> dict[Path, str]:
    given, folder = folder, folder.resolve()
    if folder == sorted_folder:
        raise InputError(
            f'{given} is both the folder to sort and the labelled one, so nothing would be left '
            'to decide. Give the unlabelled images as the folder to sort.'
        )
    classes = {
        path: name
        for name, path in class_folders(folder).items()
        if path.resolve() != sorted_folder
    }
    files, unusable = scan_folder(folder, [sorted_folder] if sorted_folder else [])
    skipped |= unusable
    examples = {}
    for file in files:
        if name := classes.get(folder / file.relative_to(folder).parts[0]):
            examples[file] = name
        else:
            skipped[file] = 'it is labelled, but in no class folder'
    if not examples:
        raise InputError(
            f'No known class in {given}. It needs one folder of images for each class.'
        )
    filled = set(examples.values())
    for path, name in classes.items():
        is_in_use = any(each and each.is_relative_to(path) for each in (sorted_folder, *outputs))
        if name not in filled and not is_in_use:
            skipped.setdefault(path, 'it is a class folder with no image')
    return examples


def _read_table(table: Path, root: Path) -> dict[Path, str]:
    if not table.exists():
        raise InputError(
            f'{table} is not a folder or a file. Give a folder that holds a folder for each class, '
            'or a table with the columns path and name.'
        )
    # In our own clusters.csv, the names of novel clusters are no classes.
    records = [
        record
        for record in read_columns(table, ['path', 'name'], optional=['status'])
        if record.cells['name'] and not _is_unnamed_cluster(record.cells)
    ]
    if not records:
        raise InputError(f'{table} gives no image a name.')
    paths = [cell_to_path(record.cells['path']).replace('\\', '/') for record in records]
    bases = list(dict.fromkeys([table.resolve().parent, root, Path.cwd().resolve()]))
    paths = [_as_on_disk(path, bases) for path in paths]
    found = [{absolute(base / path) for path in paths if (base / path).is_file()} for base in bases]
    most = max(map(len, found))
    best = [(base, files) for base, files in zip(bases, found, strict=True) if len(files) == most]
    if best[0][1] != best[-1][1] and best[-1][0] == root:
        raise InputError(
            f'The paths of {table} lead to images both in {best[0][0]} and in {root}. Write them '
            'in full.'
        )
    examples: dict[Path, str] = {}
    # A row with a status is one that we wrote, in which two spellings are two classes.
    spelt = first_spellings(each.cells['name'] for each in records if not each.cells['status'])
    for record, path in zip(records, paths, strict=True):
        file, name = absolute(best[0][0] / path), record.cells['name']
        name = spelt.get(name, name)
        if not file.is_file():
            raise InputError(
                f'{table}, line {record.line}: there is no file {path!r}. Paths start from the '
                "table's folder or from the folder to sort."
            )
        if examples.setdefault(file, name) != name:
            raise InputError(
                f'{table}, line {record.line} calls {path} {name!r}, and an earlier line calls it '
                f'{examples[file]!r}. Keep one.'
            )
    return examples


def _as_on_disk(path: str, bases: Sequence[Path]) -> str:
    """A Mac writes an accent apart from its letter, and other systems write the two as one."""
    if path.isascii():
        return path
    forms = path, unicodedata.normalize('NFC', path), unicodedata.normalize('NFD', path)
    return next((form for form in forms for base in bases if (base / form).is_file()), path)


def _is_unnamed_cluster(cells: dict[str, str]) -> bool:
    return cells['status'] == 'novel' and cells['name'].startswith(('novel_', 'cluster_'))
