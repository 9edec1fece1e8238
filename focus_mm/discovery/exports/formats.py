"""Where each format puts the images, and the files that it needs beside them."""

import json
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

from focus_mm.datasets.class_names import folder_names

from ..discovery import Discovery

FORMATS = 'folders', 'fiftyone', 'label-studio'
DATA = 'data'
_SHOWN_SUFFIXES = '.jpg', '.jpeg', '.png', '.gif', '.bmp'


def needs_converting(file: Path, layout: str) -> bool:
    """The tools show images in a browser, and FiftyOne refuses a suffix that it does not know."""
    return layout != 'folders' and file.suffix.lower() not in _SHOWN_SUFFIXES


def folders_of(discovery: Discovery, layout: str) -> dict[int, str]:
    """Return the folder for the images of each category."""
    folders = folder_names(category.name for category in discovery.categories.values())
    return {
        label: folders[category.name] if layout == 'folders' else DATA
        for label, category in discovery.categories.items()
    }


def describe(
    discovery: Discovery, layout: str, places: Sequence[str | None], folder: Path
) -> dict[str, str]:
    """Return the text of each further file. An image that could not be copied has no place."""
    rows = [(place, row) for place, row in zip(places, discovery, strict=True) if place]
    names = sorted({category.name for category in discovery.categories.values()})
    if layout == 'fiftyone':
        labels = {
            PurePosixPath(place).stem: dict(
                label=row['name'],
                confidence=row['confidence'],
                attributes={key: row[key] for key in ('path', 'status', 'cluster', 'suggestion')},
            )
            for place, row in rows
        }
        return {'labels.json': json.dumps(dict(classes=names, labels=labels), indent=1)}
    if layout == 'label-studio':
        tasks = [_task(f'{folder.resolve().name}/{place}', row) for place, row in rows]
        choices = ''.join(f'    {_choice(name)}\n' for name in names)
        view = (
            '<View>\n  <Image name="image" value="$image"/>\n'
            f'  <Choices name="category" toName="image">\n{choices}  </Choices>\n</View>\n'
        )
        return {'tasks.json': json.dumps(tasks, indent=1), 'config.xml': view}
    return {}


def _choice(name: str) -> str:
    """Label Studio takes ``$word`` in a value for a variable. It saves an alias in its place."""
    shown = name.replace('$', '$\N{WORD JOINER}')
    alias = f' alias={quoteattr(name)}' if shown != name else ''
    return f'<Choice value={quoteattr(shown)}{alias}/>'


def _task(place: str, row: dict[str, object]) -> dict[str, object]:
    choice = dict(
        from_name='category', to_name='image', type='choices', value=dict(choices=[row['name']])
    )
    image = f'/data/local-files/?d={quote(place, errors="surrogateescape")}'
    return dict(
        data=dict(image=image, path=row['path'], status=row['status']),
        predictions=[dict(model_version='focus-mm', score=row['confidence'], result=[choice])],
    )
