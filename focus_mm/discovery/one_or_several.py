"""Let words decide whether a small folder is of one category, where its clusters leave a doubt."""

from dataclasses import replace

import numpy as np

from focus_mm.clustering.by_words import LOGIT_SCALE
from focus_mm.clustering.distinctness import distinctness
from focus_mm.clustering.geometry import unit_rows
from focus_mm.clustering.levels import FEWEST_POINTS, MOST_POINTS
from focus_mm.clustering.one_category import mean_distance

from .categories import means_for_words
from .discovery import Discovery
from .encoders import TextEncoder
from .sorting import sort
from .vocabulary import Vocabulary

# Words join clusters only below the first silhouette, since car models share their words too.
# They part one only above the second, since any handful of images suggests other words.
JOINABLE_SILHOUETTE, PARTABLE_SILHOUETTE = 0.2, 0.25
# Images that lie closer together than this are of a field for which the model has no words.
NARROWEST_SUBJECT = 0.05
# Words agree below the first of these logits, and disagree above the second.
AGREEMENT, DISAGREEMENT = 1.0, 1.5


def settled_by_words(discovery: Discovery, texts: TextEncoder) -> Discovery:
    """Join faint clusters that fit the same words, or part a single one whose groups do not."""
    count, search = len(discovery.categories), discovery.search
    if not search or not _suits_words(discovery):
        return discovery
    if count > 1:
        is_faint = _distinctness(discovery) < JOINABLE_SILHOUETTE
        if not is_faint or _gap_in_words(discovery, texts) > AGREEMENT:
            return discovery
        settled = _in_clusters(discovery, 1)
    else:
        settled = max(_in_clusters(discovery, 2), _in_clusters(discovery, 3), key=_distinctness)
        is_faint = _distinctness(settled) < PARTABLE_SILHOUETTE
        if is_faint or _gap_in_words(settled, texts) < DISAGREEMENT:
            return discovery
    return replace(settled, search=replace(search, on_bound=count > 1, alternatives=(count,)))


def _suits_words(discovery: Discovery) -> bool:
    """Known classes are better evidence, and a large folder shows its categories by itself."""
    if discovery.knowledge.class_names or discovery.groundwork is None:
        return False
    return (
        FEWEST_POINTS <= len(discovery.groundwork.neighbours) < MOST_POINTS
        and mean_distance(discovery.joint.for_words(discovery.embeddings)) > NARROWEST_SUBJECT
    )


def _in_clusters(discovery: Discovery, count: int) -> Discovery:
    return sort(replace(discovery, next_id=0), count, afresh=True)


def _distinctness(discovery: Discovery) -> float:
    return distinctness(unit_rows(discovery.embeddings), discovery.labels)


def _gap_in_words(discovery: Discovery, texts: TextEncoder) -> float:
    """Return how far the best words for all clusters fall behind any one cluster's own."""
    means, sizes = means_for_words(discovery), np.unique(discovery.labels, return_counts=True)[1]
    # Not the user's words, nor all that are cached: the clusters must not depend on either.
    words = Vocabulary(texts).search(means, sizes).vectors
    logits = LOGIT_SCALE * unit_rows(means) @ words.T
    behind = logits.max(axis=1, keepdims=True) - logits
    return float(behind.max(axis=0).min())
