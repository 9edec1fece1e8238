"""What can be tried of a GPU's path without one."""

from contextlib import nullcontext

import pytest
import torch
from mmpretrain.structures import DataSample
from torch._subclasses.fake_tensor import FakeTensor, FakeTensorMode
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

from focus_mm import apis
from focus_mm.cli import main
from focus_mm.engine.checkpoints import read_checkpoint
from focus_mm.engine.config.completion import without_pretrained
from focus_mm.engine.config.files import shipped_configs
from focus_mm.methods.tether.lesson import Lesson
from focus_mm.models.augmentation import SUITES
from focus_mm.models.heads import Batch
from focus_mm.registry import MODELS
from focus_mm.utils import devices

CUDA = torch.device('cuda', 0)
TINY_VIT = dict(embed_dims=16, num_layers=2, num_heads=1, feedforward_channels=16)
FOCUS = 'focus_vitb16_cars_real'
# VAT is left out: it takes a gradient, and a fake device has no backward pass.
REGULARISERS = 'MixUp', 'CutMix', 'ManifoldMixUp', 'OutlierExposure'
POOLED = dict(_delete_=True, type='focus_mm.TimmViT', model_name='test_vit3')
CASES = {
    **{name: (name, {}) for name in shipped_configs() if name.endswith('vitb16_cars_real')},
    **{name: (FOCUS, {'model.regulariser.type': f'focus_mm.{name}'}) for name in REGULARISERS},
    **{name: (FOCUS, {'model.data_preprocessor.augmentation': name}) for name in SUITES},
    'apl': (FOCUS, {'model.neck.type': 'focus_mm.APLNeck', 'model.head.loss_weights.all_min': 1}),
    # A calibrated share would be read back from the device.
    'focus_plus_vitb16_cars_real': (
        'focus_plus_vitb16_cars_real',
        {'model.blend.trained_share': 0.5},
    ),
    'cosine': (FOCUS, {'model.head.type': 'focus_mm.CosineClsHead'}),
    'timm': (FOCUS, {'model.backbone': POOLED}),
    'cfsg': ('cfsg_r50_birds31_cub', {'model.backbone.model_name': 'test_resnet'}),
}
del CASES['vit_vitb16_cars_real']


class FakeGpu(TorchFunctionMode):
    """Tensors on ``cuda`` are fake, and refuse to meet those of the CPU, which stay real."""

    def __init__(self):
        super().__init__()
        self.fakes = FakeTensorMode(allow_non_fake_inputs=True)

    def __torch_function__(self, func, types, args=(), kwargs=None):
        on_gpu = any(
            isinstance(each, FakeTensor) or (isinstance(each, torch.device) and each.type == 'cuda')
            for each in tree_leaves((args, kwargs))
        )
        with self.fakes if on_gpu else nullcontext():
            return func(*args, **kwargs or {})

    def move(self, model):
        """Move the weights, the buffers and whatever else a module keeps."""
        for module in model.modules():
            for state in (module._parameters, module._buffers, vars(module)):
                own = {name: each for name, each in state.items() if not name.startswith('_')}
                state.update(tree_map_only(torch.Tensor, lambda each: each.detach().to(CUDA), own))


@pytest.mark.parametrize('case', CASES)
def test_a_model_keeps_to_a_fake_cuda_device(case):
    name, options = CASES[case]
    settings = without_pretrained(apis.load_config(name, options).model)
    settings['backbone'].update(
        img_size=32, **{'arch': TINY_VIT} if 'arch' in settings['backbone'] else {}
    )
    if case == 'cfsg':
        settings['neck']['in_channels'] = settings['head']['in_channels'] = 96
    if settings['head']['type'].endswith(('.GCDHead', 'SelExHead', 'SieveHead', 'DG2CDHead')):
        settings['head']['width'] = 128
    model = MODELS.build(
        dict(settings, _scope_='mmpretrain', **{} if case == 'cfsg' else {'amp': False})
    )
    head, views = model.head, 1 if case == 'cfsg' else 2
    for module in model.modules():
        getattr(module, 'anneal', float)(0.5)
    getattr(head, 'set_stage', int)(0)
    if hasattr(head, 'read_source'):
        source = Batch(torch.randn(196, 2, 16), torch.randn(196, 2, 256), torch.arange(196) % 98)
        head.read_source(source._replace(feature=source.feature.detach()))
    if hasattr(head, 'lesson'):
        head.lesson = Lesson(torch.eye(24), torch.arange(24) % 4, torch.zeros(24))
    pixels = torch.zeros(24, views, 3, 32, 32, dtype=torch.uint8)
    labels = [
        DataSample(metainfo=dict(domain='real', sample_idx=row)).set_gt_label(row % 4)
        for row in range(24)
    ]
    batch = dict(
        inputs=pixels, view_seeds=torch.arange(24 * views).view(24, views), data_samples=labels
    )
    if case == 'OutlierExposure':
        batch['outliers'] = pixels

    with torch.no_grad(), FakeGpu() as gpu:
        gpu.move(model)
        if hasattr(head, 'set_episode'):
            head.set_episode('real', [1])
        losses = model.train()(**model.data_preprocessor(batch, True), mode='loss')
        assert {each.device for each in losses.values()} == {CUDA}
        inputs = model.eval().data_preprocessor(batch)
        if case == 'cfsg':
            assert model(**inputs, mode='tensor').device == CUDA
        else:
            assert model(**inputs, mode='predict')[0].embedding.is_cpu
        with pytest.raises(RuntimeError, match='device'):
            torch.ones(2, device=CUDA) + torch.ones(2)


def test_every_command_obeys_its_device_and_not_mmengines(
    tmp_path, make_config, data_root, tiny_weights, monkeypatch
):
    """No tensor can go to this device, which mmengine picks unasked on a Mac."""
    monkeypatch.setattr('mmengine.device.utils.DEVICE', 'mps')
    monkeypatch.setattr(torch.backends.mps, 'is_available', lambda: True)
    make_config(tmp_path, {'test_evaluator.protocols': 'kmeans'}).dump(tmp_path / 'tiny.py')
    config, trained = tmp_path / 'tiny.py', tmp_path / 'epoch_2.pth'
    sample = ['--max-images', '4', '--out', tmp_path / 'figures']
    identity = [
        '--source',
        'photo',
        '--paired',
        '--metrics',
        'identity',
        '--backbone',
        tiny_weights,
    ]
    for command in (
        ['train', config, '--no-validate'],
        ['train', config, '--no-validate', '--resume', '--device', 'cpu'],
        ['test', config, trained, '--device', 'cpu'],
        ['analyze', trained, *sample, '--show-count', '1', '--device', 'cpu'],
        ['check-domains', data_root, *sample, *identity, '--device', 'cpu'],
    ):
        main(list(map(str, command)))
    assert {'analysis.json', 'domains.json'} <= {file.name for file in tmp_path.glob('figures/*')}
    assert 'device' not in apis.load_config(tmp_path / 'config.py')


@pytest.fixture
def only_float16(monkeypatch):
    """The CPU stands in for a GPU that has no bfloat16."""
    monkeypatch.setattr(devices, 'fast_dtype', lambda _: torch.float16)


def test_float16_learns_under_a_scaled_loss_and_resumes_exactly(
    tmp_path, make_config, learning, with_hook, only_float16
):
    seen = []

    def record(runner):
        seen.append((runner.model.token_dtype, runner.optim_wrapper.scaler.get_scale()))

    options = learning | with_hook(record) | {'model.amp': None, 'model.blend': None}
    options |= {'default_hooks.checkpoint': dict(interval=15, max_keep_ckpts=2)}
    whole = apis.train(cfg := make_config(tmp_path / 'whole', options))
    dtypes, scales = zip(*seen, strict=True)
    assert set(dtypes) == {torch.float16}
    # The first steps overflow, and are skipped.
    assert 1 < scales[-1] < scales[0]
    assert apis.test(cfg, whole)['clustering/night/kmeans/all'] > 90
    options |= dict(resume=True, load_from=str(whole.with_name('epoch_15.pth')))
    resumed = apis.train(make_config(tmp_path / 'resumed', options))
    weights = (read_checkpoint(path)['state_dict'] for path in (whole, resumed))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_float16_never_trains_without_a_scaled_loss(tmp_path, make_config, with_hook, only_float16):
    seen = set()
    options = with_hook(lambda runner: seen.add(runner.model.token_dtype))
    apis.train(make_config(tmp_path, options | {'optim_wrapper.type': 'OptimWrapper'}))
    assert seen == {torch.float32}
