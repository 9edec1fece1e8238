"""Keep an adapter in a file, with the names of its encoders and the known classes."""

import json
import os
import zipfile
from pathlib import Path

import numpy as np

from focus_mm.datasets.folders import OUTPUT_MARKER, is_our_output
from focus_mm.errors import InputError
from focus_mm.utils.own_files import keeping_earlier

from ..discovery import Discovery
from ..encoders import Named
from ..records import Joint, Member

FORMAT = 1
FILE_NAME = 'adapter.npz'


def check_train_folder(folder: Path) -> None:
    """Refuse a folder that is not ours, such as the training split of a dataset."""
    is_of_0_2 = (folder / 'config.py').is_file() and any(folder.glob('epoch_*.pth'))
    if os.path.lexists(folder) and not (is_our_output(folder) or is_of_0_2):
        raise InputError(
            f'Training keeps its checkpoint in {folder}, which focus-mm did not make. Choose '
            'another folder for the results.'
        )


def save_adapter(result: Discovery, folder: str | Path) -> Path:
    """Write what a run with ``train=True`` has learnt, and return the file for ``pretrained``.

    An earlier, different file in ``folder`` is kept under a dated name.

    Example:
        >>> from focus_mm.apis import DiscoveryInferencer, save_adapter
        >>> result = DiscoveryInferencer()('sketches', train=True)
        >>> save_adapter(result, 'results/train').name
        'adapter.npz'
    """
    folder, joint, examples = Path(folder), result.joint, result.knowledge.examples
    if joint.adapter is None:
        raise InputError('This result is from frozen encoders. Run it with train=True.')
    check_train_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / OUTPUT_MARKER).touch()
    facts = json.dumps(dict(format=FORMAT, members=joint.used, names=examples.names))
    with keeping_earlier(folder / FILE_NAME) as draft:
        np.savez(draft, facts=facts, adapter=joint.adapter, examples=examples.vectors)
    return folder / FILE_NAME


def is_adapter_file(name: str) -> bool:
    return Path(name).suffix == '.npz'


def read_adapter(file: str | Path) -> tuple[Joint, Named]:
    """Return the encoders with their adapter, and the examples of the known classes."""
    try:
        with Path(file).open('rb') as stream, np.load(stream) as arrays:
            facts = json.loads(arrays['facts'].item())
            if facts['format'] > FORMAT:
                raise InputError(
                    f'{file} has the newer format {facts["format"]}. Upgrade focus-mm.'
                )
            members = tuple(Member(*each) for each in facts['members'])
            return Joint(members, None, arrays['adapter']), Named(
                facts['names'], arrays['examples']
            )
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f'{file} is missing, damaged or no checkpoint. Give the {FILE_NAME} that '
            'discover --train wrote.'
        ) from error
