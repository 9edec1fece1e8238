"""Sort images into known classes and novel clusters, with a decision for each image."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import odds
from .confidence import confidence_in_categories
from .decisions import decide, meet_count
from .following import follow
from .geometry import by_size, group_means
from .groundwork import Groundwork, groundwork_of
from .grouping import Grouping, at_likeliest_level, group, regroup
from .inputs import Examples, as_examples, as_points, check_num_clusters, pooled
from .levels import FEWEST_POINTS
from .questions import choose_questions
from .results import CountSearch
from .sample import Sample, find_twins, take_sample
from .spreading import spread
from .strangers import Members, find_strangers
from .weighing import weigh

# The log odds of being known that an image gains from an answer in its cluster. The other
# clusters lose as much while one class is all there is, since everything is nearest to that.
VOUCHED = 3.0
# Examples do not show how fine the categories are if they are of so few classes, or if more than
# this share of the images is novel.
FEW_CLASSES, MUCH_IS_NOVEL = 2, 1 / 3


@dataclass(frozen=True, eq=False)
class Sorting:
    """N images in K categories.

    Attributes:
        labels: (N,) the category of each image, from 0, largest first.
        names: For each category, its known class, or None if it is novel.
        nearest: For each category, the known class that it is most like, if there are any.
        confidence: (N,) an estimate of the chance that an image is in the right category.
        clusters: (N,) the partition before any class was named. Hand it back to sort again.
        questions: The rows of the images whose names would teach most, best first.
        search: The evidence for the number of clusters, unless that was given.
        groundwork: Hand it back with ``clusters``, to sort again sooner.
    """

    labels: np.ndarray
    names: list[str | None]
    nearest: list[str | None]
    confidence: np.ndarray
    clusters: np.ndarray
    questions: list[int]
    search: CountSearch | None
    groundwork: Groundwork | None = None


class _Decided(NamedTuple):
    """The (S,) scenes' categories and confidences, and each category's class and nearest one."""

    labels: np.ndarray
    confidence: np.ndarray
    names: list[str | None]
    nearest: list[str | None]


def sort_images(
    embeddings: ArrayLike,
    known: tuple[ArrayLike, ArrayLike] | None = None,
    words: Mapping[str, ArrayLike] | None = None,
    num_clusters: int | None = None,
    *,
    earlier: tuple[ArrayLike, ArrayLike] | None = None,
    clusters: np.ndarray | None = None,
    groundwork: Groundwork | None = None,
    seed: int = 0,
) -> Sorting:
    """Recognise the known classes among images, and group the others.

    Args:
        embeddings: (N, D), one row per image. Only the direction of a row counts.
        known: (M, D) embeddings of labelled images, of any domain, and their M class names. An
            image that is among them keeps its name.
        words: Classes that are known by name: for each, the (N,) cosines that an image-text model
            gives between the images and that name.
        num_clusters: How many categories there are, known and novel. By default it is estimated.
        earlier: Like ``known``, but sorted before from the same source. So a cluster that lies
            far from the nearest of their categories is novel, and not of another domain.
        clusters: Those of an earlier result for these images, which saves clustering them again.
        groundwork: That result's, which with its ``clusters`` saves most of the other work.
        seed: Chooses the sample, if there are too many images to cluster them all.

    Example:
        >>> import numpy as np
        >>> from focus_mm.clustering import sort_images
        >>> centres = np.eye(16)[:3].repeat([30, 20, 10], axis=0)
        >>> images = centres + np.random.default_rng(0).normal(0, 0.1, centres.shape)
        >>> sort_images(images, (images[[0, 1, 30, 31]], ['cat', 'cat', 'dog', 'dog'])).names
        ['cat', 'dog', None]

    Raises:
        ValueError: If an input is empty, misshapen or not finite, or K is more than N.
    """
    points = as_points(embeddings)
    given = [as_examples(each, points.shape[1]) for each in (known, earlier) if each is not None]
    examples = pooled(given)
    if num_clusters is not None:
        check_num_clusters(num_clusters, len(points))
    resumed = groundwork.resume(points, examples) if groundwork and clusters is not None else None
    sample, layout = resumed or (take_sample(points, examples, num_clusters or 1, seed), None)
    if clusters is None:
        grouping = group(sample.points, sample.known, num_clusters, sample.are_bursts)
    else:
        grouping = regroup(sample, clusters, layout)

    names, evidence = weigh(sample, grouping, words or {})
    are_few = known is not None and earlier is None and len(names) <= FEW_CLASSES
    is_much_novel = evidence is not None and (evidence.known < 0).mean() > MUCH_IS_NOVEL
    if examples and grouping.search and (are_few or is_much_novel):
        # Beside many labelled classes, faint clusters more likely show a weak encoder.
        rated, expects_many = grouping, earlier is None and not are_few
        grouping = at_likeliest_level(rated, sample.points, expects_many=expects_many)
        if grouping.labels is not rated.labels:
            grouping = grouping.redrawn(sample.points)
            names, evidence = weigh(sample, grouping, words or {})
    layout = grouping.layout

    # The scenes that hold an example, and so keep its class.
    fixed = their_classes = np.zeros(0, int)
    if examples is not None:
        fixed, their_classes = find_twins(points, examples, sample)
        their_classes = np.searchsorted(names, examples.names)[their_classes]
    categories = grouping.labels
    if evidence:
        choices = spread(evidence.choices, layout, fixed, their_classes)
        vouched = 0 if clusters is None else _vouching(grouping.labels, fixed, len(names))
        categories = decide(choices, evidence.known + vouched, grouping.labels)
        if earlier is not None:
            categories = _with_strangers_novel(categories, sample, grouping, names, given)
        categories[fixed] = their_classes
    used, labels = np.unique(categories, return_inverse=True)
    classes = np.where(used < len(names), used, -1)
    if num_clusters is not None:
        is_fixed = np.isin(np.arange(len(labels)), fixed)
        labels, classes = meet_count(layout.points, labels, classes, is_fixed, num_clusters)

    right_name: odds.Odds | None = odds.RIGHT_BY_EXAMPLES if examples else odds.RIGHT_BY_WORDS
    # Where nothing sets the images apart, a few classes draw them all, whatever they show.
    if are_few and grouping.search and len(labels) >= FEWEST_POINTS and not grouping.labels.any():
        right_name = None
    confidence = confidence_in_categories(
        layout, labels, classes, evidence, right_name, grouping.caution
    )
    confidence[fixed] = 1

    named = [None if column < 0 else str(names[column]) for column in classes]
    nearest: list[str | None] = [None] * len(classes)
    if evidence:
        nearest = [
            str(name) for name in names[group_means(evidence.choices, labels).argmax(axis=1)]
        ]
    decided = _Decided(labels, confidence, named, nearest)
    sorting = _for_all_images(points, sample, grouping, decided)
    return replace(sorting, groundwork=groundwork if resumed else groundwork_of(sample, layout))


def _for_all_images(
    points: np.ndarray, sample: Sample, grouping: Grouping, decided: _Decided
) -> Sorting:
    """Extend what was ``decided`` for the scenes to all the ``points``."""
    labels, confidence, names, nearest = decided
    is_novel = np.array([name is None for name in names])
    scenes = choose_questions(grouping.layout, labels, is_novel, confidence)
    first_shots = np.unique(sample.scene_of, return_index=True)[1][-len(sample.points) :]
    # One pass extends both labellings, as the pair that each scene has.
    pairs, joint = np.unique(np.stack([labels, grouping.labels]), axis=1, return_inverse=True)
    joint, confidence = follow(points, sample, grouping.layout, joint.ravel(), confidence)
    labels, clusters = pairs[:, joint]
    order = np.argsort(-np.bincount(labels), kind='stable')
    return Sorting(
        labels=by_size(labels),
        names=[names[label] for label in order],
        nearest=[nearest[label] for label in order],
        confidence=confidence,
        clusters=clusters,
        questions=first_shots[scenes].tolist(),
        search=grouping.search,
    )


def _vouching(clusters: np.ndarray, answered: np.ndarray, num_classes: int) -> np.ndarray | float:
    """Return the log odds of being known that each scene gains from the ``answered`` ones."""
    if not answered.size:
        return 0
    return np.where(np.isin(clusters, clusters[answered]), VOUCHED, -VOUCHED / num_classes**2)


def _with_strangers_novel(
    categories: np.ndarray,
    sample: Sample,
    grouping: Grouping,
    names: np.ndarray,
    given: Sequence[Examples],
) -> np.ndarray:
    """Leave the images in their clusters that are far from their class in each ``given`` set."""
    sources = [
        Members(sample.space(each.points), np.searchsorted(names, each.names)[each.classes])
        for each in given
    ]
    is_stranger = find_strangers(sample.points, categories, grouping.labels, sources)
    return np.where(is_stranger, len(names) + grouping.labels, categories)
