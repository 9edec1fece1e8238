"""Embed a task's images as `discover` does, for the scripts that work on arrays."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tasks import Task

from focus_mm.discovery.encoders import DEFAULT_ENCODERS, Arithmetic, Encoder, open_encoder
from focus_mm.discovery.joining import embed_jointly
from focus_mm.discovery.vocabulary import embed_classes


class Arrays(NamedTuple):
    """What `sort_images` takes."""

    embeddings: np.ndarray
    known: tuple[np.ndarray, list[str]] | None
    words: dict[str, np.ndarray]


@cache
def default_encoders() -> list[Encoder]:
    return [open_encoder(name, Arithmetic()) for name in DEFAULT_ENCODERS]


def arrays_of(task: Task, encoders: list[Encoder] | None = None) -> Arrays:
    encoders, count = encoders or default_encoders(), len(task.truth)
    files: list[Path] = [*task.truth, *task.labelled]
    joint, (vectors, *_) = embed_jointly(files, count, encoders, bool(task.listed))
    known = (vectors[count:], list(task.labelled.values())) if task.labelled else None
    words = {}
    if task.listed:
        names, texts = embed_classes(encoders[0].texts.exact, task.listed)
        words = dict(zip(names, texts @ joint.for_words(vectors[:count]).T, strict=True))
    return Arrays(vectors[:count], known, words)
