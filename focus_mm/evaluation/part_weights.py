"""Score CFSG's weighted classifier under any part weights, without running the model."""

import numpy as np
from numpy.typing import ArrayLike

_STEPS = 20


def weighted_accuracy(partial_logits: np.ndarray, labels: np.ndarray, weights: ArrayLike) -> float:
    """Return the per cent right of N images, from (N, 3, K) partial logits and three weights.

    Example:
        >>> import numpy as np
        >>> from focus_mm.evaluation import weighted_accuracy
        >>> logits = np.array([[[2.0, 0.0], [0.0, 1.0], [0.0, 9.0]]])
        >>> weighted_accuracy(logits, np.array([0]), (0.75, 0.2, 0.05))
        100.0
    """
    logits = np.einsum('p,npk->nk', np.asarray(weights, partial_logits.dtype), partial_logits)
    return 100 * float(np.mean(logits.argmax(1) == labels))


def weight_grid() -> np.ndarray:
    """Return all (G, 3) weights that sum to one in steps of 0.05, the most even first."""
    counts = [(a, b, _STEPS - a - b) for a in range(_STEPS + 1) for b in range(_STEPS + 1 - a)]
    return np.array(sorted(counts, key=lambda three: np.dot(three, three))) / _STEPS


def best_weights(partial_logits: np.ndarray, labels: np.ndarray) -> list[float]:
    """Try all weights of the grid. Of equal scores, the most even wins."""
    grid = weight_grid()
    return max(grid, key=lambda row: weighted_accuracy(partial_logits, labels, row)).tolist()
