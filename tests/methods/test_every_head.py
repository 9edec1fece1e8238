"""What holds for the head of every baseline."""

import pytest
import torch

from focus_mm import methods
from focus_mm.errors import InputError
from focus_mm.models.heads import Batch

from .builders import METHODS, WIDTH, WITH_TARGET, build, loss_of, make_batch, read_source

pytestmark = pytest.mark.usefixtures('seeded')


@pytest.mark.parametrize('method', WITH_TARGET)
def test_supcon_ignores_the_unlabelled_images(method):
    batch = make_batch(12, num_unlabelled=4)
    head = read_source(build(method), batch)
    alone, mixed = loss_of(head, Batch(*(field[:8] for field in batch))), loss_of(head, batch)
    torch.testing.assert_close(mixed['loss_supcon'], alone['loss_supcon'])
    assert not torch.isclose(sum(mixed.values()), sum(alone.values()))


@pytest.mark.parametrize('method', METHODS)
def test_a_step_reads_no_value_and_reaches_every_weight(method):
    source = make_batch(num_unlabelled=4 if method in WITH_TARGET else 0)
    head = read_source(build(method, loss_weights=dict(all_min=1, diversity=1)), source)
    head.to('meta')
    for name in {'memory', 'proxies', 'prototypes'} & vars(head).keys():
        setattr(head, name, getattr(head, name).to('meta'))
    if isinstance(head, methods.SelExHead):
        head.groupings = head.groupings._make(field.to('meta') for field in head.groupings)
    head.in_first_stage = True
    batch = Batch(*(field.to('meta') for field in make_batch()))
    terms = loss_of(head, batch, parts=torch.empty(8, 2, 3, WIDTH, device='meta'))
    assert terms.keys() == {f'loss_{name}' for name in head.objective.weights}
    sum(terms.values()).backward()
    assert all(each.grad is not None for each in head.parameters() if each.requires_grad)


@pytest.mark.parametrize('method', METHODS)
def test_one_view_skips_the_terms_that_need_two(method):
    terms = loss_of(read_source(build(method), make_batch()), make_batch(num_views=1))
    assert not [name for name in terms if name.endswith(('_nce', 'distillation', 'mean_shift'))]
    assert sum(terms.values()).isfinite()


@pytest.mark.parametrize('method', ['cms', 'selex', 'palgcd', 'cdad'])
def test_a_missing_hook_is_named(method):
    with pytest.raises(InputError, match='SourceHook'):
        loss_of(build(method), make_batch())
