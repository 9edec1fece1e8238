import numpy as np
import pytest

from focus_mm.clustering import odds
from focus_mm.clustering.geometry import unit_rows
from focus_mm.clustering.hierarchy import Hierarchy
from focus_mm.clustering.levels import Levels


@pytest.mark.parametrize(('within_subgroups', 'is_overruled'), [(0.5, False), (0.05, True)])
def test_a_finer_level_wins_only_if_it_lies_as_far_apart(
    within_subgroups, is_overruled, monkeypatch
):
    random = np.random.default_rng(0)
    groups, subgroups = np.arange(4).repeat(40), np.arange(32).repeat(5)
    points = random.normal(size=(4, 64))[groups] + 0.4 * random.normal(size=(32, 64))[subgroups]
    points = unit_rows(points + within_subgroups * random.normal(size=points.shape))
    # These odds are sure of about 32 clusters.
    weights = dict(fineness=100 * np.log(32), fineness_squared=-50)
    monkeypatch.setattr(odds, 'MEANT_LEVEL', odds.Odds(0, weights))
    points = points.astype(np.float32)
    chosen = Levels(points, Hierarchy(points, None)).choose(groups)
    assert (chosen.max() > 20) == is_overruled
