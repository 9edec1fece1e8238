"""Fetch a model's files from huggingface.co, saying first how large they are."""

import sys
from collections.abc import Sequence
from pathlib import Path

import huggingface_hub as hub

from focus_mm.errors import InputError

_WORTH_A_WORD = 10 * 2**20


def fetch(repository: str, choices: Sequence[str]) -> Path:
    """Return the first of these files that the repository has, from the disk if it is there."""
    for name in choices:
        if isinstance(file := hub.try_to_load_from_cache(repository, name), str):
            return Path(file)
    failure = None
    for name in choices:
        try:
            size = hub.get_hf_file_metadata(hub.hf_hub_url(repository, name)).size or 0
            if size > _WORTH_A_WORD:
                print(
                    f'Downloading {name} of {repository}, once: {size / 2**20:,.0f} MiB.',
                    file=sys.stderr,
                )
            return Path(hub.hf_hub_download(repository, name))
        # The hub client and its network library share no error class.
        except Exception as error:
            failure = failure or error
    raise InputError(
        f'Cannot download {" or ".join(choices)} from huggingface.co/{repository} '
        f'({type(failure).__name__}). Check the name. Without a network, copy the files of that '
        'page into a folder, and give the folder as --backbone.'
    ) from failure
