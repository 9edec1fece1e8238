"""Explain and export a trained FSDG or CFSG model."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine import Config

from focus_mm.datasets.class_names import name_key
from focus_mm.engine.checkpoints import Checkpoint, load_own_weights, read_checkpoint
from focus_mm.engine.config.components import typed_settings
from focus_mm.evaluation.concepts import compare_concepts
from focus_mm.models.hierarchy.deployed import FineBranch
from focus_mm.models.hierarchy.head import PARTS
from focus_mm.registry import MODELS
from focus_mm.utils.errors import InputError, check_choice
from focus_mm.utils.files import atomic_path

_EXPORTABLE = {
    'ImageClassifier',
    *('focus_mm.ClosedSetPreprocessor', 'focus_mm.TimmBranches'),
    *('focus_mm.GranularityNeck', 'focus_mm.HierarchyHead'),
}


def explain(
    checkpoint: str | Path, out_dir: str | Path, classes: Sequence[str] | None = None
) -> dict[str, float]:
    """Correlate the similarity of the fine classifier's rows with that in the hierarchy.

    Args:
        checkpoint: Of a model with a ``HierarchyHead``.
        out_dir: Receives ``concepts.json`` and the heat maps, ``concepts.png``.
        classes: Compare only these.

    Returns:
        Spearman's correlation for ``all`` channels and for each part.
    """
    # Importing matplotlib takes time that the other commands need not spend.
    from focus_mm.visualization.concept_maps import draw_concept_maps

    saved = _read(checkpoint)
    weights = saved['state_dict']['head.linears.0.weight']
    head = MODELS.build({**saved['focus_mm']['model']['head'], 'in_channels': weights.shape[1]})
    names = saved['meta']['dataset_meta']['classes']
    chosen = _rows_of(classes or names, names)
    # Sorted from the coarsest level down, relatives form blocks in the heat maps.
    rows = [row for row in np.lexsort(head.lineage.numpy()).tolist() if row in chosen]
    names = [names[row] for row in rows]
    concepts = dict(zip(PARTS, weights[rows].split(head.sizes, dim=1), strict=True))
    comparison = compare_concepts(
        {part: own.numpy() for part, own in (dict(all=weights[rows]) | concepts).items()},
        head.lineage[:, rows].numpy(),
    )
    record = dict(spearman=comparison.spearman, weights=str(checkpoint), classes=names)
    with atomic_path(Path(out_dir) / 'concepts.png') as draft:
        draw_concept_maps(*comparison, names).savefig(draft)
    _write_json(record, Path(out_dir) / 'concepts.json')
    return comparison.spearman


def export(
    checkpoint: str | Path,
    out_file: str | Path,
    classifier: str | None = None,
    part_weights: Sequence[float] | None = None,
) -> dict[str, Any]:
    """Save the fine branch as a ``torch.export`` program, which runs with PyTorch alone.

    Args:
        checkpoint: Of an FSDG or CFSG ``ImageClassifier``.
        out_file: A new ``.pt2`` file. Its description goes beside it, as JSON.
        classifier: ``plain`` or ``weighted``. By default, the checkpoint's.
        part_weights: Export the weighted classifier with these, not the checkpoint's.

    Returns:
        The description: the classes, the input and the classifier.
    """
    out_file, saved = Path(out_file), _read(checkpoint)
    if out_file.suffix != '.pt2':
        raise InputError(f'{out_file} is to hold a torch.export program. End its name in .pt2.')
    for file in (out_file, out_file.with_suffix('.json')):
        if file.exists():
            raise InputError(f'{file} exists. Move it away, or choose another name.')
    if part_weights and classifier == 'plain':
        raise InputError('The plain classifier has no part weights. Give one or the other.')
    model = _rebuild(saved, checkpoint)
    if part_weights:
        model.head.fix_part_weights(part_weights)
    classifier = classifier or ('weighted' if part_weights else model.head.classifier)
    branch = FineBranch(model, check_choice('linear classifier', classifier, ['plain', 'weighted']))
    size = saved['focus_mm']['model']['backbone'].get('img_size', 224)
    program = torch.export.export(
        branch, (torch.zeros(2, 3, size, size),), dynamic_shapes=[{0: torch.export.Dim.AUTO}]
    )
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
    _write_json(description, out_file.with_suffix('.json'))
    return description


def _read(path: str | Path) -> Checkpoint:
    saved = read_checkpoint(path)
    if (saved['focus_mm']['model'].get('head') or {}).get('type') != 'focus_mm.HierarchyHead':
        raise InputError(f'{path} has no HierarchyHead. Give a checkpoint of FSDG or CFSG.')
    return saved


def _rebuild(saved: Checkpoint, path: str | Path) -> Any:
    """Build the model from its checkpoint alone. Nothing is downloaded."""
    settings = Config(saved['focus_mm']['model'])
    # mmengine would import and call any dotted name that the file gave as a type.
    if others := {str(each['type']) for each in typed_settings(settings.to_dict())} - _EXPORTABLE:
        raise InputError(
            f'{path} holds a {min(others)}. Only an ImageClassifier of the shipped parts can be '
            'exported: train one of the configs in configs/cfsg.'
        )
    settings.backbone.pretrained = None
    model = MODELS.build(dict(settings, type='mmpretrain.ImageClassifier'))
    load_own_weights(model, saved, path)
    return model


def _rows_of(chosen: Sequence[str], names: Sequence[str]) -> set[int]:
    rows = {name_key(name): row for row, name in enumerate(names)}
    for name in chosen:
        if name_key(name) not in rows:
            check_choice('class', name, names)
    return {rows[name_key(name)] for name in chosen}


def _write_json(record: dict[str, Any], file: Path) -> None:
    with atomic_path(file) as draft:
        draft.write_text(json.dumps(record, indent=2) + '\n')
