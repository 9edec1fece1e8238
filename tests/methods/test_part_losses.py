"""APL's two losses, which any head can add."""

import itertools

import pytest
import torch
from mmpretrain.structures import DataSample
from torch.nn.functional import normalize

from focus_mm.errors import InputError
from focus_mm.models import Features, UFAHead

from .builders import WIDTH, build, loss_of, make_batch

pytestmark = pytest.mark.usefixtures('seeded')


def test_apl_losses_match_a_loop_over_the_parts_in_use():
    parts, labels = torch.randn(4, 2, 3, 5), torch.tensor([0, 1, 0, 1])
    parts[0, 0, 1] = parts[1, 1, 2] = parts[3, 0, :2] = 0
    rows, classes = normalize(parts.flatten(0, 1), dim=-1), labels.repeat_interleave(2)
    all_min = 0
    for a in range(8):
        above = below = 0
        for b in set(range(8)) - {a}:
            pairs = zip(rows[a], rows[b], strict=True)
            values = [(x @ y / 0.1).exp() for x, y in pairs if x.any() and y.any()]
            above += sum(values) * (classes[a] == classes[b])
            below += min(values, default=0) * (classes[a] != classes[b])
        all_min -= (above / (above + below)).log() / 8
    pairs = [pair for row in rows for pair in itertools.permutations(row, 2)]
    overlaps = [(x @ y).relu() for x, y in pairs if x.any() and y.any()]

    head = UFAHead(2, WIDTH, loss_weights=dict(all_min=2, diversity=3))
    features = Features(None, None, parts.requires_grad_(), None, make_batch(4).z)
    terms = head.loss(features, [DataSample().set_gt_label(int(label)) for label in labels])
    torch.testing.assert_close(terms['loss_all_min'], 2 * all_min)
    torch.testing.assert_close(terms['loss_diversity'], 3 * sum(overlaps) / len(overlaps))
    sum(terms.values()).backward()
    assert parts.grad.isfinite().all()
    assert not parts.grad[0, 0, 1].any()


def test_apl_losses_need_a_neck_with_parts():
    with pytest.raises(InputError, match='APLNeck'):
        loss_of(build('gcd', loss_weights=dict(diversity=1)), make_batch())
