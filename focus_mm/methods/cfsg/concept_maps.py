"""Heat maps of how alike the classes are, in the hierarchy and in a classifier."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

_MOST_NAMES = 40


def draw_concept_maps(
    shared_levels: np.ndarray,
    cosines: Mapping[str, np.ndarray],
    spearman: Mapping[str, float],
    names: Sequence[str],
) -> Figure:
    """Draw the (K, K) hierarchy beside each (K, K) matrix of cosines (CFSG, Figures 4 and 5)."""
    diagonal = np.eye(len(names), dtype=bool)
    figure = Figure(figsize=(3.4 * (1 + len(cosines)) + 1, 4.4), dpi=120, layout='constrained')
    first, *others = figure.subplots(1, 1 + len(cosines), sharey=True)
    levels = first.imshow(np.ma.array(shared_levels, mask=diagonal), cmap='Reds')
    first.set(title='Hierarchy', xticks=[], yticks=[])
    if len(names) <= _MOST_NAMES:
        first.set_yticks(range(len(names)), names, fontsize=6.5, parse_math=False)
    ticks = np.unique(shared_levels[~diagonal])
    figure.colorbar(levels, location='bottom', label='Levels shared', ticks=ticks, aspect=25)

    limit = max(np.abs(matrix[~diagonal]).max() for matrix in cosines.values())
    for axes, (part, matrix) in zip(others, cosines.items(), strict=True):
        image = axes.imshow(np.ma.array(matrix, mask=diagonal), 'RdBu_r', vmin=-limit, vmax=limit)
        axes.set(title=f'{part.capitalize()}: Spearman {spearman[part]:.2f}', xticks=[])
        axes.tick_params(left=False)
    label = "Cosine of the classifier's rows"
    figure.colorbar(image, ax=others, location='bottom', label=label, aspect=25 * len(others))
    return figure
