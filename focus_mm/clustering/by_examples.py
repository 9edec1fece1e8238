"""Tell from labelled examples, of any domain, which class an image is and whether it is any."""

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from . import odds
from .evidence import Evidence, reinforce, trust_in_folder
from .geometry import group_means, members_of, membership, spread_rows, unit_rows
from .graph import linked, transitions
from .hierarchy import votes
from .inputs import Examples
from .matches import Matches
from .space import MAX_ANCHORS, Space, damping, scatter_of_neighbours, scatter_within

# Logits for a cosine, for all of a class's votes, and for the likeness to the class's other images.
COSINE_WEIGHT, VOTE_WEIGHT, REINFORCING_WEIGHT = 15.0, 1.7, 4.0
# A folder smaller than this shows neither how its images vary nor how far its domain lies.
FEWEST_TO_LEARN_FROM = 25
NEIGHBOUR_SHARE = 1 / 8
NUM_NEIGHBOURS, OWN_WEIGHT = 5, 0.7
MAX_COMPARED = 100
# A remoteness, as a log ratio of distances, at which an image is no longer close.
CLOSE, CLOSE_SHARPNESS = 0.25, 8.0
LEAST_COSINE = 0.02


def weigh_examples(
    points: np.ndarray, clusters: np.ndarray, known: Examples, neighbours: np.ndarray
) -> Evidence:
    """Combine each image's own evidence with that of its neighbours and its cluster.

    Args:
        points: (S, E) unit rows.
        clusters: (S,) a partition of them.
        known: In the same space. Their classes need not occur among the points.
        neighbours: (S, k) each point's nearest others, nearest first.
    """
    space = _discriminating_space(points, clusters, known, neighbours)
    mapped, examples = space(points), known._replace(points=space(known.points))
    cosines = mapped @ unit_rows(group_means(examples.points, examples.classes)).T
    # (K, C) the share of each class's votes that reach each cluster.
    tally = membership(clusters) @ (membership(known.classes) @ votes(examples.points, mapped)).T
    tally = (tally.toarray() / np.bincount(known.classes)).astype(np.float32)
    logits = COSINE_WEIGHT * cosines + VOTE_WEIGHT * tally[clusters]
    best = logits.argmax(axis=1)

    around = _neighbourhoods(neighbours, clusters)
    signs = _likeness_signs(cosines, best, clusters, around)
    signs |= _distance_signs(_remoteness(mapped, clusters, examples, best), clusters, around)
    signs |= _peculiarity_signs(Matches(points, clusters, known), clusters)
    signs['votes'] = tally.sum(axis=1).clip(max=1)[clusters]
    # A small cluster is often a piece that broke off a known class.
    sizes = np.bincount(clusters)
    signs['size'] = np.log(sizes / np.median(sizes)).clip(-1.5, 0.7)[clusters]

    plain = group_means(points, clusters) @ unit_rows(group_means(known.points, known.classes)).T
    presence = dict(
        top_contrast=_contrast_of_best_matches(group_means(cosines, clusters)),
        mutual=_mutual_best(plain).sum() / min(plain.shape),
        closest=float(np.quantile(signs['closeness'], 0.9)),
    )
    # Examples that lie far from every image are of another domain, or of classes that are absent.
    is_present = odds.ANY_CLASS_IS_PRESENT(presence) if len(points) >= FEWEST_TO_LEARN_FROM else 9
    signs['doubt'] = np.logaddexp(0, -is_present) * (1 - signs['closeness'])
    is_known = odds.OF_A_LABELLED_CLASS(signs)

    weight = REINFORCING_WEIGHT * trust_in_folder(len(points), len(known.names))
    centred = unit_rows(mapped - mapped.mean(axis=0))
    choices = reinforce(logits, centred, weight, expit(is_known)[:, None])
    own = dict(own_choice=softmax(logits, axis=1)[np.arange(len(best)), choices.argmax(axis=1)])
    return Evidence(choices, is_known, signs | presence | own)


def _discriminating_space(
    points: np.ndarray, clusters: np.ndarray, known: Examples, neighbours: np.ndarray
) -> Space:
    """Damp what varies within a class: among the examples, and among neighbours in the folder."""
    # A folder that is mostly one class must not become the origin, or nothing is left of it.
    variety = 1 / np.square(np.bincount(clusters) / len(clusters)).sum()
    weight = float(min(len(points), variety * len(known.points)))
    # Not quite their mean, which would leave nothing of an image and its copy either.
    total = weight * points.mean(axis=0) + known.points.sum(axis=0)
    origin = total / (weight + len(known.points) + 1)
    scatter, num_samples = scatter_within(known)
    if len(points) >= FEWEST_TO_LEARN_FROM:
        anchors = spread_rows(len(points), MAX_ANCHORS)
        between = scatter_of_neighbours(points, anchors, neighbours[anchors, :2])
        scatter, num_samples = scatter + NEIGHBOUR_SHARE * between, num_samples + len(anchors)
    return Space(origin, damping(scatter, num_samples))


def _neighbourhoods(neighbours: np.ndarray, clusters: np.ndarray) -> sparse.csr_array:
    """Return the (S, S) matrix that averages each image with its neighbours in its cluster."""
    own = OWN_WEIGHT * sparse.eye_array(len(clusters), format='csr', dtype=np.float32)
    if len(clusters) > 1:
        links = linked(neighbours[:, :NUM_NEIGHBOURS]).tocoo()
        links.data *= clusters[links.row] == clusters[links.col]
        own = own + links
    return transitions(own)


def _likeness_signs(
    cosines: np.ndarray, best: np.ndarray, clusters: np.ndarray, around: sparse.csr_array
) -> dict[str, np.ndarray]:
    """Set the (S, C) cosines against each other, since a domain gap shrinks them all.

    ``claim`` is 1 for the cluster that its class likes best, and less for a look-alike.
    ``strength`` sets an image's match against the classes' typical one, and ``contrast`` its
    cluster's match against the spread of the mismatches.
    """
    rows = spread_rows(len(best), 1000)
    mismatches = cosines[rows][np.arange(cosines.shape[1]) != best[rows, None]]
    floor, noise = (np.median(mismatches), mismatches.std()) if mismatches.size > 3 else (0, 0.1)
    of_clusters = (group_means(cosines, clusters) - floor).clip(min=LEAST_COSINE)
    claims = (of_clusters / of_clusters.max(axis=0))[
        np.arange(len(of_clusters)), of_clusters.argmax(axis=1)
    ]
    typical = np.median((around @ cosines).max(axis=0)[np.unique(best)]) - floor
    own = cosines[np.arange(len(best)), best] - floor
    return dict(
        claim=claims[clusters],
        strength=(own / max(typical, LEAST_COSINE)).clip(0, 1.5),
        contrast=np.log(of_clusters[clusters, best] / (noise + 0.01)),
    )


def _peculiarity_signs(matches: Matches, clusters: np.ndarray) -> dict[str, np.ndarray]:
    """Measure claim, strength and contrast again, by what is peculiar to a class alone."""
    return dict(
        peculiar_claim=(matches.strength / matches.class_best)[clusters],
        peculiar_strength=((matches.image_cosines - matches.floor) / matches.typical).clip(0, 1.2),
        peculiar_contrast=np.log(matches.strength / matches.bar).clip(-1, 1)[clusters],
    )


def _remoteness(
    points: np.ndarray, clusters: np.ndarray, known: Examples, best: np.ndarray
) -> np.ndarray:
    """Compare each image's distance to its class's nearest example with what a member's would be.

    Returns:
        (S, 2) log ratios: to the distances among the examples, and to the distances to as many
        images of its own cluster. Where one of them cannot be measured, the other stands in.
    """
    num_classes = len(known.names)
    distances, among_examples = np.ones(len(points)), np.full(num_classes, np.nan)
    for label, rows in enumerate(members_of(known.classes)):
        examples = known.points[rows]
        distances[best == label] = 1 - (points[best == label] @ examples.T).max(axis=1)
        if len(rows) > 1:
            among_examples[label] = 1 - _without_self(examples).max(axis=1).mean()
    shots = np.bincount(known.classes)
    among_members = np.full(clusters.max() + 1, np.nan)
    for label, rows in enumerate(members_of(clusters)):
        if (size := min(len(rows), MAX_COMPARED)) > 1:
            cosines = np.sort(_without_self(points[rows[spread_rows(len(rows), size)]]), axis=1)
            # The nearest of n examples is about as near as this quantile of the other members.
            rank = size - 1 - int((size - 1) / (1 + np.median(shots[best[rows]])))
            among_members[label] = 1 - cosines[:, max(rank, 1)].mean()

    if (shots > 1).any():
        # A few examples give a rough measure, so it leans on that of the other classes.
        usual, weight = np.nanmean(among_examples), (shots - 1) / (shots + 1)
        among_examples = weight * np.nan_to_num(among_examples) + (1 - weight) * usual
    elif len(points) >= FEWEST_TO_LEARN_FROM and not np.isnan(among_members).all():
        among_examples[:] = np.nanmedian(among_members)
    else:
        among_examples[:] = 1 - _without_self(known.points).max(axis=1).clip(min=0).mean()
    expected = np.stack([among_examples[best], among_members[clusters]], axis=1)
    expected = np.where(np.isnan(expected), expected[:, :1], expected)
    return np.log(distances.clip(min=1e-3)[:, None] / expected.clip(min=1e-3))


def _distance_signs(
    remoteness: np.ndarray, clusters: np.ndarray, around: sparse.csr_array
) -> dict[str, np.ndarray]:
    """``gap`` is how remote even the nearest clusters are, which is put down to the domain."""
    of_cluster = group_means(remoteness, clusters)[clusters]
    has_gap = len(clusters) >= FEWEST_TO_LEARN_FROM
    gap = np.clip(np.quantile(of_cluster[:, 1], 0.2), 0, 1.2) if has_gap else 0
    return dict(
        remoteness=(around @ remoteness[:, 1]).clip(-0.3, 1.5),
        gap=np.full(len(clusters), gap),
        closeness=expit(CLOSE_SHARPNESS * (CLOSE - of_cluster[:, 0])),
    )


def _without_self(points: np.ndarray) -> np.ndarray:
    return points @ points.T - 3 * np.eye(len(points), dtype=np.float32)


def _mutual_best(table: np.ndarray) -> np.ndarray:
    return (table == table.max(axis=0)) & (table == table.max(axis=1, keepdims=True))


def _contrast_of_best_matches(table: np.ndarray) -> float:
    """Return the log of how many deviations the (K, C) table's mutual matches stand out by."""
    is_match = _mutual_best(table)
    others = np.zeros(1) if is_match.all() else table[~is_match]
    excess = np.median(table[is_match]) - np.median(others)
    return float(np.log(np.clip(excess / (others.std() + 0.003), 0.3, 20)))
