"""Estimate the chance that an image is in the right group."""

import numpy as np
from scipy.special import expit

from . import odds
from .evidence import Evidence, log_odds
from .geometry import group_means
from .layout import Layout
from .scores import evenness, silhouettes

AMPLE = 1000


def confidence_in_groups(layout: Layout, labels: np.ndarray, caution: float = 0) -> np.ndarray:
    """Return the (N,) chances for N points in groups that nothing else speaks for."""
    return expit(odds.RIGHT_GROUP(group_signs(layout, labels)) - caution)


def confidence_in_categories(
    layout: Layout,
    labels: np.ndarray,
    classes: np.ndarray,
    evidence: Evidence | None,
    right_name: odds.Odds | None,
    caution: float,
) -> np.ndarray:
    """Return the (S,) chances for images in K categories, of which some are known classes.

    Args:
        layout: The S images.
        labels: (S,) each image's category.
        classes: (K,) each category's column of the ``evidence``, or -1 if it is novel.
        evidence: For the known classes, if there are any.
        right_name: Judges the named images. Without it, all are judged by their group alone.
        caution: The log odds that a group loses, because K itself is in doubt.
    """
    signs = row_signs(layout, labels, classes, evidence)
    chances = odds.RIGHT_GROUP(signs) - caution
    if evidence and right_name:
        chances = np.where(classes[labels] < 0, chances, right_name(signs))
    return expit(chances)


def row_signs(
    layout: Layout, labels: np.ndarray, classes: np.ndarray, evidence: Evidence | None
) -> dict[str, np.ndarray]:
    """Gather what tells whether each image's final category is right."""
    signs = group_signs(layout, labels)
    if evidence is None:
        return signs
    choice = evidence.choices[np.arange(len(labels)), classes[labels]]
    own_choice = np.asarray(evidence.signs['own_choice'])
    is_named = evidence.known >= min(0, evidence.known.max())
    return signs | dict(
        choice=log_odds(choice),
        own_choice=log_odds(own_choice),
        folder_choice=np.full(len(labels), own_choice[is_named].mean()),
        folder_certainty=np.full(len(labels), choice.mean()),
        known=evidence.known.clip(-4, 5),
        novel=expit(-evidence.known) - 1,
    )


def group_signs(layout: Layout, labels: np.ndarray) -> dict[str, np.ndarray]:
    """Measure how well each image fits its group, and how well the group and the folder hold.

    ``fit`` is the silhouette, and ``backing`` the share of an image's neighbours that are in its
    group. An image of a small group is asked for no more neighbours than the group has.
    """
    points = layout.points
    backing = np.ones(len(points))
    if len(points) > 1:
        neighbours = layout.neighbours
        asked = np.arange(neighbours.shape[1]) < (np.bincount(labels)[labels, None] - 1).clip(min=1)
        backing = ((labels[neighbours] == labels[:, None]) & asked).sum(axis=1) / asked.sum(axis=1)
    signs = dict(fit=silhouettes(points, labels), backing=backing)
    for name, values in list(signs.items()):
        signs[f'group_{name}'] = group_means(values[:, None], labels)[labels, 0]
        signs[f'folder_{name}'] = np.full(len(values), values.mean())
    # Groups that few images vouch for are more often chance.
    overall = dict(novel=0, evenness=evenness(labels), amount=np.log(min(len(points), AMPLE)))
    return signs | {name: np.full(len(points), value) for name, value in overall.items()}
