import copy
import re
from pathlib import Path

import pytest
import timm
from mmengine import Config

from focus_mm.apis import load_config
from focus_mm.datasets.benchmarks import load_benchmark
from focus_mm.datasets.hierarchy import find_hierarchy
from focus_mm.engine.config.completion import fit_to_checkpoint, share_settings
from focus_mm.engine.config.components import check_names
from focus_mm.engine.config.files import shipped_configs
from focus_mm.methods.cfsg.levels import benchmark_ancestors
from focus_mm.models.backbones.timm_weights import ARCHITECTURES
from focus_mm.sweeps.runs import plan_runs
from focus_mm.sweeps.sweep import load_sweep, shipped_sweeps

BACKBONES = dict(
    vits16='vit_small_patch16_224.dino',
    vitb16='vit_base_patch16_224.dino',
    vits14='vit_small_patch14_dinov2.lvd142m',
    vitb14='vit_base_patch14_dinov2.lvd142m',
)

TIMM_BACKBONES = dict(
    r18='resnet18.a1_in1k', r50='resnet50.tv_in1k', siglip2='vit_base_patch16_siglip_224'
)


@pytest.mark.parametrize('name', shipped_configs())
def test_a_config_is_what_its_name_says(name):
    cfg = load_config(name)
    check_names(cfg.to_dict())
    share_settings(cfg)
    backbone, dataset = cfg.model.backbone, cfg.test_dataloader.dataset
    (short_name,) = (word for word in name.split('_') if word in BACKBONES | TIMM_BACKBONES)
    if short_name in TIMM_BACKBONES:
        assert backbone.model_name == TIMM_BACKBONES[short_name]
    else:
        assert backbone.pretrained == BACKBONES[short_name]
        assert ARCHITECTURES[backbone.pretrained].items() <= dict(backbone).items()
    assert name.endswith('_' + dataset.source.lower().replace(' ', '_'))
    assert dataset.split == 'test'
    assert dataset.pipeline[0].size == backbone.img_size
    if dataset.benchmark:
        assert dataset.source in load_benchmark(dataset.benchmark).domains


@pytest.mark.parametrize(
    'name', [name for name in shipped_configs() if not re.search('^vit|pictograms', name)]
)
def test_a_config_states_the_sizes_of_its_benchmark(name):
    cfg = load_config(name)
    data, stated = cfg.train_dataloader.dataset, copy.deepcopy(cfg.model)
    benchmark = load_benchmark(data.benchmark)
    is_closed = 'ClosedSet' in data.type
    count = data.get('num_known') or (benchmark.num_classes if is_closed else benchmark.num_known)
    facts = dict(num_classes=count, num_all_classes=benchmark.num_classes, ancestors=[])
    if 'ancestors' in stated.head and benchmark.hierarchy:
        tree = find_hierarchy(None, Path('nowhere'), benchmark)
        facts['ancestors'] = tree.ancestors(benchmark.classes[:count])
        assert benchmark_ancestors(stated.head.ancestors, count) == facts['ancestors']
        stated.head.ancestors = facts['ancestors']
    fit_to_checkpoint(cfg, dict(head=facts))
    assert cfg.model == stated


def test_the_paper_config_has_the_stated_values():
    cfg = load_config('focus_vitb16_cars_real')
    assert cfg.optim_wrapper.optimizer == dict(type='SGD', lr=0.3, momentum=0.9, weight_decay=5e-5)
    assert (cfg.train_cfg.max_epochs, cfg.train_dataloader.batch_size) == (101, 128)
    assert cfg.train_dataloader.sampler == dict(type='focus_mm.ViewSampler', num_views=2)
    assert cfg.model.data_preprocessor.augmentation == 'imagenet_dg_strong'


@pytest.mark.parametrize('name', [name for name in shipped_sweeps() if name.startswith('cfsg_')])
def test_each_row_of_a_cfsg_table_trains_its_own_model_from_timms_weights(name, tmp_path):
    runs = plan_runs(load_sweep(name), tmp_path, tmp_path)
    assert len({run.train_dir for run in runs}) == len(runs)
    for run in {run.row: run for run in runs}.values():
        fit_to_checkpoint(
            Config(run.train_config), dict(head=dict(num_classes=200, ancestors='cub'))
        )
    for run in runs:
        assert timm.get_pretrained_cfg(
            run.train_config['model']['backbone']['model_name']
        ).hf_hub_id
