"""List the images of Stanford Cars, which circulates in several forms."""

from pathlib import Path

from focus_mm.datasets.benchmarks import Benchmark
from focus_mm.datasets.folders import find_images

from .cars_labels import LABEL_FILES, read_mat, read_split_labels
from .download import find, find_all, not_found, two_copies, undoubled
from .listing import ClassIndex, Listing, SourceImage, prepared_folder

SPLIT_NAMES = ('train', 'val', 'valid', 'validation', 'test')


def list_cars(download: Path, benchmark: Benchmark) -> Listing:
    """Recognise the form of the download, and list it."""
    classes = ClassIndex(benchmark.classes)
    single_folder, label_file = find(download, 'car_ims'), find(download, 'cars_annos.mat')
    if single_folder and label_file:
        return _list_single_folder(undoubled(single_folder), label_file, classes)

    split_folders = {split: _find_flat_folder(download, split) for split in LABEL_FILES}
    if any(split_folders.values()):
        return _list_split_folders(download, split_folders, classes)

    if class_folders := find_all(download, '*', lambda path: path.name in classes):
        parents = sorted({folder.parent for folder in class_folders})
        images = _list_class_folders(parents, classes)
        if len(images) < (benchmark.domains['real'] or 0):
            images += _labelled_but_absent(download, parents, images, classes)
        return Listing(images)

    raise not_found(
        download,
        'Stanford Cars (car_ims/ and cars_annos.mat, cars_train/ and cars_test/, '
        'or a folder per class)',
    )


def _list_single_folder(folder: Path, label_file: Path, classes: ClassIndex) -> Listing:
    labels = read_mat(label_file, 'relative_im_path', classes)
    return Listing([SourceImage(folder / Path(path).name, name) for path, name in labels])


def _find_flat_folder(download: Path, split: str) -> Path | None:
    """Find ``cars_<split>``, unless a mirror has sorted its images into class folders."""
    folder = find(download, f'cars_{split}')
    if folder and any(undoubled(folder).glob('*.jpg')):
        return undoubled(folder)
    return None


def _list_split_folders(
    download: Path, folders: dict[str, Path | None], classes: ClassIndex
) -> Listing:
    listing = Listing()
    for split, folder in folders.items():
        if folder is None:
            listing.gaps.append(f'the images of cars_{split}/ are missing')
        elif (labels := read_split_labels(download, split, classes)) is None:
            listing.gaps.append(f'cars_{split}/ needs its labels, {LABEL_FILES[split]}.mat')
        else:
            # Both splits number their files from 00001.jpg.
            listing.images += [
                SourceImage(folder / file, name, prefix=f'{split}_') for file, name in labels
            ]
    if not listing.images and find(download, 'cars_annos.mat'):
        listing.gaps.append('cars_annos.mat cannot stand in, as it numbers the images differently')
    return listing


def _list_class_folders(parents: list[Path], classes: ClassIndex) -> list[SourceImage]:
    prefixes = [_prefix(parent) for parent in parents]
    # Several sets of class folders must be the splits of one copy, not copies or domains.
    if len(parents) > 1 and ('' in prefixes or len(set(prefixes)) < len(prefixes)):
        raise two_copies(parents[0], parents[-1])
    return [
        # The whole relative path is the name: "Ram C/V ..." may have become two nested folders.
        SourceImage(path, classes.named(path.parent.relative_to(parent).as_posix(), parent), prefix)
        for parent, prefix in zip(parents, prefixes, strict=True)
        for path in find_images(parent)
        if path.parent != parent
    ]


def _labelled_but_absent(
    download: Path, parents: list[Path], present: list[SourceImage], classes: ClassIndex
) -> list[SourceImage]:
    """Use the label files that come with some class folders to name the missing images."""
    destinations = {image.destination for image in present}
    labelled = [
        SourceImage(parent / prepared_folder(name) / file, name, _prefix(parent))
        for parent in parents
        if (split := _prefix(parent).removesuffix('_')) in LABEL_FILES
        for file, name in read_split_labels(download, split, classes) or []
    ]
    return [image for image in labelled if image.destination not in destinations]


def _prefix(folder: Path) -> str:
    split = folder.absolute().name.lower().removeprefix('cars_')
    return f'{split}_' if split in SPLIT_NAMES else ''
