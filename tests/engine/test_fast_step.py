import json
from contextlib import nullcontext

import pytest
import torch
from mmengine.optim import build_optim_wrapper
from mmpretrain.structures import DataSample
from torch._dynamo import register_backend

from focus_mm import apis
from focus_mm.engine.config.machine import fit_to_machine
from focus_mm.engine.hooks import DeferredLogHook, HealthHook
from focus_mm.registry import MODELS


@pytest.mark.parametrize('neck', ['DCPDNeck', 'APLNeck', 'ClsNeck'])
@pytest.mark.parametrize('supcon', ['pairs', 'prototypes'])
def test_a_step_reads_nothing_back_from_the_device(
    tmp_path, make_config, monkeypatch, neck, supcon
):
    """Meta tensors have no values, so whatever would make a GPU wait raises here."""
    monkeypatch.setattr(torch, 'autocast', lambda *_, **__: nullcontext())
    options = {'model.neck.type': f'focus_mm.{neck}', 'model.head.supcon': supcon}
    cfg = make_config(tmp_path, options | {'model.head.num_classes': 2}, 'focus_vitb16_cars_real')
    fit_to_machine(cfg, torch.device('cpu'))
    model = MODELS.build(cfg.model).to('meta').train()
    wrapper = build_optim_wrapper(model, cfg.optim_wrapper)
    batch = dict(
        inputs=torch.zeros(16, 2, 3, 64, 64, dtype=torch.uint8),
        view_seeds=torch.arange(32).view(16, 2),
        data_samples=[DataSample().set_gt_label(index % 2) for index in range(16)],
    )
    losses = model.parse_losses(model(**model.data_preprocessor(batch, True), mode='loss'))
    wrapper.update_params(losses[0])
    assert wrapper.log_vars['grad_norm'].is_meta

    class Runner:
        hooks, train_dataloader, optim_wrapper = (), range(5), wrapper

    for hook in (DeferredLogHook(), HealthHook()):
        hook.after_train_iter(Runner, 0, outputs=losses[1])


def test_the_log_is_that_of_mmengines_own_hook_and_wrapper(tmp_path, make_config):
    def log(name, options):
        apis.train(make_config(tmp_path / name, options | {'train_dataloader.batch_size': 3}))
        (file,) = (tmp_path / name).glob('*/vis_data/scalars.json')
        rows = map(json.loads, file.read_text().splitlines())
        return [{key: row[key] for key in row if 'time' not in key} for row in rows]

    often = {'default_hooks.logger.interval': 2}
    plain = {
        'default_hooks.runtime_info.type': 'RuntimeInfoHook',
        'optim_wrapper.type': 'OptimWrapper',
    }
    deferred = log('deferred', often)
    assert deferred == log('plain', often | plain)
    assert {'loss', 'grad_norm'} <= deferred[0].keys()


def test_compiled_blocks_are_one_graph_and_train_the_same(tmp_path, make_config):
    graphs = []
    register_backend(lambda graph, _: graphs.append(graph) or graph.forward, 'counting')
    hook = dict(min_images=0, devices=['cpu'], backend='counting')
    quiet = dict(val_cfg=None, val_dataloader=None, val_evaluator=None)

    def weights(name, options):
        cfg = make_config(tmp_path / name, quiet | options)
        del cfg.default_hooks.references
        return torch.load(apis.train(cfg))['state_dict']

    compiled = weights('compiled', dict(default_hooks=dict(compile=hook)))
    # The first is the hook's trial.
    assert len(graphs) == 2
    torch.testing.assert_close(compiled, weights('plain', {}))


def test_training_goes_on_where_compiling_fails(tmp_path, make_config, capsys):
    def broken(graph, inputs):
        raise RuntimeError('no compiler')

    register_backend(broken, 'broken')
    hook = dict(min_images=0, devices=['cpu'], backend='broken')
    assert apis.train(make_config(tmp_path, dict(default_hooks=dict(compile=hook)))).exists()
    assert 'Not compiling' in capsys.readouterr().out
