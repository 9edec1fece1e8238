"""How much each sign counts in a decision.

Each is a logistic regression over signs that do not depend on the encoder's scale. They were
fitted to the development data: the last two by ``benchmarks/sorting/fit_levels.py``, and the others
together by ``fit_odds.py`` beside it.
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


ANY_CLASS_IS_PRESENT = Odds(-7.34, dict(top_contrast=3.62, mutual=6.02, closest=3.69))
OF_A_LABELLED_CLASS = Odds(
    -4.63,
    dict(
        claim=0.78,
        votes=2.2,
        remoteness=-0.6,
        gap=1.79,
        strength=0.83,
        closeness=2.11,
        contrast=0.27,
        size=-1.88,
        peculiar_claim=0.81,
        peculiar_strength=0.79,
        peculiar_contrast=0.69,
        doubt=-2.72,
    ),
)
OF_A_LISTED_CLASS = Odds(-3.1, dict(votes=2.81, strength=0.12, claim=0.25, matched=1.37, size=0.26))
RIGHT_BY_EXAMPLES = Odds(
    -3.7, dict(choice=0.2, folder_certainty=2.85, known=0.75, backing=0.41, evenness=0.81)
)
RIGHT_BY_WORDS = Odds(
    -3.1,
    dict(choice=0.09, own_choice=0.21, folder_choice=1.17, known=0.83, backing=0.63, evenness=0.71),
)
RIGHT_GROUP = Odds(
    -4.29, dict(fit=2.32, backing=2.11, group_backing=0.17, amount=0.32, novel=-1.06, evenness=1.43)
)
MEANT_LEVEL = Odds(
    0,
    dict(
        apartness=10.12,
        shortfall=-7.8,
        first_shortfall=4.1,
        shortfall_by_pairing=-1.47,
        shortfall_by_amount=1.86,
        fineness=2.41,
        fineness_squared=0.4,
        fineness_by_pairing=0.91,
        fineness_by_amount=-1.34,
        fineness_by_pockets=1.92,
        one=4.59,
        one_by_pockets=-2.36,
    ),
)
RIGHT_AT_ANY_LEVEL = Odds(
    -1.74, dict(agreement=0.53, folder_agreement=1.14, fit=0.65, evenness=0.43, mean_size=0.37)
)
