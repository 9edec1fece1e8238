"""How much each sign counts in a decision.

Each is a logistic regression over signs that do not depend on the encoder's scale. They were
fitted together to the development data, by ``benchmarks/sorting/fit_odds.py``.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

Signs = Mapping[str, np.ndarray | float]


@dataclass(frozen=True)
class Odds:
    bias: float
    weights: Mapping[str, float]

    def __call__(self, signs: Signs) -> np.ndarray:
        """Return the log odds that ``signs`` give."""
        weighted = (weight * signs[name] for name, weight in self.weights.items())
        return np.asarray(self.bias + sum(weighted))


ANY_CLASS_IS_PRESENT = Odds(-7.32, dict(top_contrast=3.58, mutual=6.06, closest=3.69))
OF_A_LABELLED_CLASS = Odds(
    -4.6,
    dict(
        claim=0.83,
        votes=2.17,
        remoteness=-0.61,
        gap=1.71,
        strength=0.83,
        closeness=2.06,
        contrast=0.23,
        size=-1.88,
        peculiar_claim=0.85,
        peculiar_strength=0.76,
        peculiar_contrast=0.72,
        doubt=-2.68,
    ),
)
OF_A_LISTED_CLASS = Odds(-3.1, dict(votes=2.81, strength=0.12, claim=0.25, matched=1.37, size=0.26))
RIGHT_BY_EXAMPLES = Odds(
    -2.58, dict(choice=0.21, folder_choice=1.04, known=0.81, backing=0.32, evenness=0.66)
)
RIGHT_BY_WORDS = Odds(
    -3.1,
    dict(choice=0.09, own_choice=0.21, folder_choice=1.17, known=0.83, backing=0.63, evenness=0.71),
)
RIGHT_GROUP = Odds(
    -3.02,
    dict(
        fit=1.89, backing=2.28, group_backing=0.36, folder_backing=0.25, novel=-1.59, evenness=1.61
    ),
)
