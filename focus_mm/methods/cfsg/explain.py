"""Compare the concepts of a trained FSDG or CFSG model with its class hierarchy."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from focus_mm.datasets.class_names import name_keys
from focus_mm.engine.loading import build_trusted
from focus_mm.engine.output_folders import prepare_figure_folder
from focus_mm.errors import check_choice
from focus_mm.utils.own_files import replacing_own

from .concept_maps import draw_concept_maps
from .concepts import compare_concepts
from .export import read_hierarchy_model
from .head import PARTS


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

    Example:
        >>> from focus_mm.apis import explain
        >>> list(explain('cfsg.pth', 'concepts'))
        ['all', 'common', 'specific', 'confounding']
    """
    saved, settings = read_hierarchy_model(checkpoint)
    weights = saved['state_dict']['head.linears.0.weight']
    head = build_trusted(dict(settings.head, in_channels=weights.shape[1]))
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
    prepare_figure_folder(Path(out_dir))
    with replacing_own(Path(out_dir) / 'concepts.png') as draft:
        draw_concept_maps(*comparison, names).savefig(draft)
    with replacing_own(Path(out_dir) / 'concepts.json') as draft:
        draft.write_text(json.dumps(record, indent=2) + '\n')
    return comparison.spearman


def _rows_of(chosen: Sequence[str], names: Sequence[str]) -> set[int]:
    name_key = name_keys(names)
    rows = {name_key(name): row for row, name in enumerate(names)}
    for name in chosen:
        if name_key(name) not in rows:
            check_choice('class', name, names)
    return {rows[name_key(name)] for name in chosen}
