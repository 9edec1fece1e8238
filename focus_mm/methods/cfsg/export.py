"""Export a trained FSDG or CFSG model."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from mmpretrain.models import ImageClassifier

from focus_mm.engine.checkpoints import Checkpoint, load_own_weights, read_checkpoint
from focus_mm.engine.config.components import class_of
from focus_mm.engine.loading import build_trusted, trusted_settings
from focus_mm.errors import InputError, check_choice
from focus_mm.utils.devices import choose_device
from focus_mm.utils.files import atomic_path

from .backbone import TimmBranches
from .deployed import FineBranch
from .head import HierarchyHead
from .neck import GranularityNeck


def export(
    checkpoint: str | Path,
    out_file: str | Path,
    classifier: str | None = None,
    part_weights: Sequence[float] | None = None,
    device: str | None = None,
) -> dict[str, Any]:
    """Save the fine branch as a ``torch.export`` program, which runs with PyTorch alone.

    Args:
        checkpoint: Of an FSDG or CFSG ``ImageClassifier``.
        out_file: A new ``.pt2`` file. Its description goes beside it, as JSON.
        classifier: ``plain`` or ``weighted``. By default, the checkpoint's.
        part_weights: Export the weighted classifier with these, not the checkpoint's.
        device: Where the program is to run. By default, on the CPU.

    Returns:
        The description: the classes, the input and the classifier.

    Example:
        >>> from focus_mm.apis import export
        >>> export('cfsg.pth', 'classifier.pt2', 'plain')['classifier']
        'plain'
    """
    out_file, place = Path(out_file), choose_device(device or 'cpu')
    saved, settings = read_hierarchy_model(checkpoint)
    if out_file.suffix != '.pt2':
        raise InputError(f'{out_file} is to hold a torch.export program. End its name in .pt2.')
    for file in (out_file, out_file.with_suffix('.json')):
        if file.exists():
            raise InputError(f'{file} exists. Move it away, or choose another name.')
    if part_weights and classifier == 'plain':
        raise InputError('The plain classifier has no part weights. Give one or the other.')
    model = _rebuild(saved, settings, checkpoint)
    if part_weights:
        model.head.fix_part_weights(part_weights)
    classifier = classifier or ('weighted' if part_weights else model.head.classifier)
    branch = FineBranch(model, check_choice('linear classifier', classifier, ['plain', 'weighted']))
    size = settings.backbone.get('img_size', 224)
    example, any_batch = torch.zeros(2, 3, size, size, device=place), {0: torch.export.Dim.AUTO}
    program = torch.export.export(branch.to(place), (example,), dynamic_shapes=[any_batch])
    description = dict(
        classes=saved['meta']['dataset_meta']['classes'],
        input=f'(B, 3, {size}, {size}) RGB in [0, 1]',
        test_pipeline=saved['focus_mm']['test_pipeline'],
        classifier=classifier,
        part_weights=model.head.part_weights().tolist() if classifier == 'weighted' else None,
        num_parameters=sum(parameter.numel() for parameter in branch.parameters()),
    )
    with atomic_path(out_file) as draft:
        torch.export.save(program, draft)
    with atomic_path(out_file.with_suffix('.json')) as draft:
        draft.write_text(json.dumps(description, indent=2) + '\n')
    return description


def read_hierarchy_model(path: str | Path) -> tuple[Checkpoint, Any]:
    """Return a checkpoint of FSDG or CFSG, and the config of its model."""
    saved = read_checkpoint(path)
    settings = trusted_settings(saved, path, dict(model=saved['focus_mm']['model'] or {})).model
    if not issubclass(class_of(settings.get('head')), HierarchyHead):
        raise InputError(f'{path} has no HierarchyHead. Give a checkpoint of FSDG or CFSG.')
    return saved, settings


def _rebuild(saved: Checkpoint, settings: Any, path: str | Path) -> Any:
    """Build the model from its checkpoint alone. Nothing is downloaded."""
    parts = (settings, settings.backbone, settings.neck)
    for part, kind in zip(parts, (ImageClassifier, TimmBranches, GranularityNeck), strict=True):
        if not issubclass(class_of(part), kind):
            raise InputError(
                f'{path} holds a {part.type}, and only a {kind.__name__} can be exported. Train '
                'one of the configs in configs/cfsg.'
            )
    model = build_trusted(settings)
    load_own_weights(model, saved, path)
    return model
