"""Tell from the classes' names alone which class an image is, and whether it is any."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax

from . import odds
from .evidence import Evidence, reinforce, trust_in_folder
from .geometry import group_means, membership

# Image-text models learn about this factor between a cosine and a logit.
LOGIT_SCALE = 100.0
REINFORCING_WEIGHT = 5.0
LEVELLING, LEVELLING_STEPS, PRIOR_IMAGES = 1.5, 20, 3


def weigh_words(points: np.ndarray, clusters: np.ndarray, cosines: np.ndarray) -> Evidence:
    """Combine each image's likeness to the names with that of the images around it.

    Args:
        points: (S, E) unit rows, in a space where the categories are distinct.
        clusters: (S,) a partition of them.
        cosines: (S, C) between each image and each name, by an image-text model.
    """
    logits, rows = LOGIT_SCALE * cosines, np.arange(len(points))
    trust = trust_in_folder(*logits.shape)
    choices = reinforce(_levelled(logits, trust), points, trust * REINFORCING_WEIGHT)
    best = choices.argmax(axis=1)

    of_clusters, belonging = group_means(logits, clusters), membership(clusters)
    tops = of_clusters.max(axis=0)
    is_matched = np.zeros(len(of_clusters))
    is_matched[linear_sum_assignment(belonging @ choices, maximize=True)[0]] = 1
    signs = dict(
        # Each name votes for the images that fit it best.
        votes=(belonging @ softmax(logits, axis=0)).sum(axis=1).clip(max=1)[clusters],
        strength=(logits[rows, best] - np.median(tops[np.unique(best)])).clip(-8, 2),
        claim=(of_clusters[clusters, best] - tops[best]).clip(min=-6),
        matched=is_matched[clusters],
        size=np.full(len(points), np.log(min(len(points), 1000))),
        own_choice=softmax(logits, axis=1)[rows, best],
    )
    return Evidence(choices, odds.OF_A_LISTED_CLASS(signs), signs)


def _levelled(logits: np.ndarray, trust: float) -> np.ndarray:
    """Take from each name some of its liking for all images, which owes more to its wording."""
    num_images, num_classes = logits.shape
    offsets = np.zeros(num_classes, np.float32)
    for _ in range(LEVELLING_STEPS):
        drawn = softmax(logits + offsets, axis=1).sum(axis=0)
        excess = np.log((drawn + PRIOR_IMAGES) / (num_images / num_classes + PRIOR_IMAGES))
        offsets = (offsets - trust * LEVELLING * excess) / 2
    return logits + offsets
