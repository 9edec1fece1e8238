"""Run models over images, and keep what the analyses look at."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from mmpretrain.structures import DataSample
from torch import Tensor
from torch.nn.functional import normalize

from focus_mm.datasets.images import Levels
from focus_mm.engine.fingerprints import prefix_fingerprint
from focus_mm.engine.loading import LoadedModel
from focus_mm.models import CategoryDiscoverer

from .batches import batches


class Observation(NamedTuple):
    """What a model makes of M images of N patches."""

    embedding: np.ndarray
    """(M, E), the feature that is clustered."""
    attention: np.ndarray
    """(M, N), from the class token or the pool: the heads' mean, scaled to a sum of 1."""
    parts: np.ndarray | None
    """(M, N), the part of each patch, if the neck has parts."""
    entropy: np.ndarray | None
    """(M,), of the prediction over the known classes, if the head has a classifier."""


@torch.no_grad()
def observe(
    subjects: Mapping[str, LoadedModel], files: Sequence[Path], levels: Levels | None = None
) -> dict[str, Observation]:
    """Observe each model. The frozen blocks run once for all the models that share them."""
    alike = defaultdict(list)
    for name, subject in subjects.items():
        alike[prefix_fingerprint(subject.model, subject.pipeline.transforms)].append(name)
    seen: dict[str, list[Observation]] = {name: [] for name in subjects}
    for names in alike.values():
        first = subjects[names[0]]
        for views in batches(files, partial(first.view, levels=levels), 'Observing'):
            tokens = first.tokens(views)
            for name in names:
                seen[name].append(_observe_batch(subjects[name].model, tokens))
    return {name: _joined(own) for name, own in seen.items()}


def _observe_batch(model: CategoryDiscoverer, tokens: Tensor) -> Observation:
    samples = model.predict(tokens, [DataSample() for _ in tokens])
    attention = normalize(model.backbone.tail(tokens, False).attention.mean(1), p=1)
    assignment = model.features(tokens).assignment if model.needs_patches else None
    return Observation(
        np.stack([sample.embedding for sample in samples]),
        attention.cpu().numpy(),
        None if assignment is None else assignment.argmax(-1).cpu().numpy(),
        np.stack([sample.entropy for sample in samples]) if 'entropy' in samples[0] else None,
    )


def _joined(observations: Sequence[Observation]) -> Observation:
    fields = zip(*observations, strict=True)
    return Observation._make(None if own[0] is None else np.concatenate(own) for own in fields)
