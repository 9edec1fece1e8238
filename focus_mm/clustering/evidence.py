"""What a source of known classes says about each image, and what all the sources share."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit, softmax

from .geometry import likeness_to_others
from .odds import Signs

LEAST_CHANCE = 1e-4
REINFORCING_ROUNDS = 3
# With fewer images a class than this, the folder says too little about its own classes.
IMAGES_PER_CLASS_TO_TRUST = 8


@dataclass(frozen=True, eq=False)
class Evidence:
    """How S images relate to C known classes.

    Attributes:
        choices: (S, C) the chance of each class, if the image is of one of them.
        known: (S,) the log odds that it is.
        signs: What ``known`` rests on, and what else the confidence needs.
    """

    choices: np.ndarray
    known: np.ndarray
    signs: Signs


def log_odds(chances: np.ndarray) -> np.ndarray:
    """Return them finite, also for a certainty."""
    return logit(chances.clip(LEAST_CHANCE, 1 - LEAST_CHANCE))


def trust_in_folder(num_images: int, num_classes: int) -> float:
    """Rate from 0 to 1 how far the images can speak for each other."""
    return min(1, num_images / (IMAGES_PER_CLASS_TO_TRUST * num_classes)) ** 2


def reinforce(
    logits: np.ndarray, points: np.ndarray, weight: float, is_known: np.ndarray | float = 1.0
) -> np.ndarray:
    """Add each image's likeness to the other images that a class has drawn.

    That carries a class from its own domain, or from its name, into the folder's.

    Args:
        logits: (S, C) the images' own evidence.
        points: (S, E) unit rows.
        weight: Of a cosine, against the logits.
        is_known: (S, 1) the chance that an image may speak for any class.

    Returns:
        (S, C) chances that sum to 1 in each row.
    """
    chances = softmax(logits, axis=1)
    for _ in range(REINFORCING_ROUNDS):
        cosines = likeness_to_others(points, (chances * is_known).astype(np.float32))
        chances = softmax(logits + weight * cosines, axis=1)
    return chances
