"""The large libraries are imported late, since the process that deals out the tests needs none."""

import copy
import gc
import json
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

# As the command does. The default searches what was imported again and again.
gc.set_threshold(100_000)

COLOURS = dict(blue=(30, 40, 220), green=(30, 200, 40), red=(220, 30, 30), yellow=(230, 220, 30))


@pytest.fixture(scope='session', autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv('FOCUS_MM_CACHE', str(tmp_path_factory.mktemp('cache')))
        yield


@pytest.fixture(scope='session', autouse=True)
def quick_collections():
    """mmengine collects garbage whenever it builds a dataset. What was imported is not garbage."""
    gc.freeze()
    yield
    # Otherwise Triton prints its frozen objects as leaks at the exit.
    gc.unfreeze()


@pytest.fixture(scope='session', autouse=True)
def unindented_configs():
    """Laying out its config takes a tiny run longer than training. Subprocesses still do it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr('mmengine.config.config.FormatCode', lambda text, **_: (f'{text}\n', False))
        yield


@pytest.fixture(scope='session')
def shared_data():
    folder = os.environ.get('FOCUS_MM_DATA')
    if not folder or not Path(folder).is_dir():
        pytest.skip('FOCUS_MM_DATA does not name a folder')
    return Path(folder)


@pytest.fixture(scope='session')
def tiny_weights(tmp_path_factory):
    """A two-block ViT with random weights, saved as timm saves one."""
    import torch
    from safetensors.torch import save_file
    from timm.models import VisionTransformer

    torch.manual_seed(0)
    model = VisionTransformer(64, 32, embed_dim=64, depth=2, num_heads=1, num_classes=0)
    path = tmp_path_factory.mktemp('weights') / 'model.safetensors'
    save_file(model.state_dict(), path)
    return str(path)


@pytest.fixture(scope='session')
def tiny_encoder(tmp_path_factory):
    """A folder in timm's format, with a random ViT that is enough to tell colours apart."""
    import timm
    import torch
    from safetensors.torch import save_file

    folder = tmp_path_factory.mktemp('encoder')
    torch.manual_seed(0)
    shape = dict(img_size=32, patch_size=8, embed_dim=64, depth=2, num_heads=1, global_pool='avg')
    model = timm.create_model('vit_tiny_patch16_224', num_classes=0, **shape)
    save_file(model.state_dict(), folder / 'model.safetensors')
    stated = dict(input_size=[3, 32, 32], mean=[0.5] * 3, std=[0.25] * 3, interpolation='bilinear')
    config = dict(architecture='vit_tiny_patch16_224', model_args=shape, pretrained_cfg=stated)
    (folder / 'config.json').write_text(json.dumps(config))
    return str(folder)


@pytest.fixture(scope='session')
def tiny_clip(tmp_path_factory):
    """A folder in open_clip's format, with a random image-text model."""
    import open_clip
    import torch
    from safetensors.torch import save_file

    folder = tmp_path_factory.mktemp('clip')
    model = dict(
        embed_dim=16,
        vision_cfg=dict(image_size=24, layers=1, width=64, patch_size=8),
        text_cfg=dict(context_length=16, width=16, heads=1, layers=1),
    )
    config = dict(model_cfg=model, preprocess_cfg=dict(mean=[0.1, 0.2, 0.3], std=[0.5] * 3))
    (folder / 'open_clip_config.json').write_text(json.dumps(config))
    torch.manual_seed(0)
    save_file(open_clip.CLIP(**model).state_dict(), folder / 'open_clip_model.safetensors')
    return str(folder)


@pytest.fixture(scope='session')
def make_domain():
    """Write a folder a class, of discs whose colour is the class."""

    def make(folder, classes=tuple(COLOURS), count=8, background='white'):
        random = np.random.default_rng(0)
        for index, name in enumerate(classes):
            (folder / name).mkdir(parents=True)
            colour = COLOURS.get(name, list(COLOURS.values())[index % 4])
            for number in range(count):
                image = Image.new('RGB', (48, 40), background)
                left, top = random.integers(0, 4, 2).tolist()
                fill = tuple((colour + random.integers(-20, 20, 3)).tolist())
                ImageDraw.Draw(image).ellipse((left, top, left + 43, top + 36), fill)
                image.save(folder / name / f'{number}.png')
        return folder

    return make


@pytest.fixture(scope='session')
def data_root(tmp_path_factory, make_domain):
    """Blue and green are known; the targets also have red and yellow. Do not change it."""
    root = tmp_path_factory.mktemp('data')
    make_domain(root / 'photo', ['blue', 'green'])
    make_domain(root / 'drawing', background='lightgrey')
    make_domain(root / 'night', background='dimgrey')
    return root


@pytest.fixture(scope='session')
def faint_root(tmp_path_factory):
    """Four classes of faint tints under loud greys, which no untrained model tells apart."""
    root, random = tmp_path_factory.mktemp('faint'), np.random.default_rng(0)
    for domain in ('photo', 'drawing', 'night'):
        for name, colour in COLOURS.items():
            (root / domain / name).mkdir(parents=True)
            for number in range(8):
                tint = (np.array(colour) - np.mean(colour)) / 8
                greys = np.kron(random.integers(30, 225, (2, 2)), np.ones((24, 24)))
                pixels = (greys[..., None] + tint).astype(np.uint8)
                Image.fromarray(pixels).save(root / domain / name / f'{number}.png')
    return root


@pytest.fixture(scope='session')
def make_config(tiny_weights, data_root):
    """Shrink a shipped config to the tiny backbone and the discs."""
    from focus_mm.apis import load_config
    from focus_mm.models.backbones import backbone_config

    def make(work_dir, options=None, name='focus_plus_vitb16_cars_real'):
        cfg = load_config(name)
        cfg.work_dir = str(work_dir)
        cfg.model.backbone = dict(backbone_config(tiny_weights), img_size=64)
        cfg.model.get('neck', {}).update(hidden_channels=32, out_channels=16)
        cfg.train_dataloader.batch_size = 8
        cfg.train_dataloader.dataset.update(
            data_root=str(data_root), source='photo', benchmark=None
        )
        for loader in (cfg.train_dataloader, cfg.val_dataloader, cfg.test_dataloader):
            loader.num_workers = 0
        cfg.train_cfg.max_epochs = 2
        cfg.merge_from_dict(copy.deepcopy(options or {}))
        return cfg

    return make


@pytest.fixture(scope='session')
def learning(faint_root):
    """The options with which a tiny model learns the faint tints in a second."""
    return {
        'train_dataloader.dataset.data_root': str(faint_root),
        'train_dataloader.dataset.targets': 'night',
        'train_dataloader.sampler.bank_size': 4,
        'train_dataloader.batch_size': 16,
        'train_cfg.max_epochs': 20,
        # From some starts, HiDISC merges two classes for good.
        'randomness.seed': 1,
        'default_hooks.checkpoint.interval': 99,
        'model.amp': False,
        'model.data_preprocessor.augmentation': None,
        'optim_wrapper.optimizer': dict(_delete_=True, type='AdamW', lr=2e-3, weight_decay=0.0),
        'test_evaluator.protocols': 'kmeans',
    }


@pytest.fixture(scope='session')
def checkpoint(tmp_path_factory, make_config):
    from focus_mm.apis import train

    return train(make_config(tmp_path_factory.mktemp('trained')))


@pytest.fixture
def start_script():
    """Start Python code in a process that, like a sweep's, need not import the libraries again."""
    from focus_mm.sweeps.launch import _processes

    def start(script, *arguments, **variables):
        setup = (
            f'import os, sys; sys.argv = {["-c", *map(str, arguments)]}; '
            f'os.environ.clear(); os.environ.update({os.environ | variables})'
        )
        process = _processes().Process(target=exec, args=(f'{setup}\n{script}', {}))
        process.start()
        started.append(process)
        return process

    started = []
    yield start
    for process in started:
        process.kill()


@pytest.fixture
def on_two_ranks(start_script):
    """Run a script twice at once, with 0 or 1 as its first argument. Both must succeed."""

    def run(script, *arguments):
        ranks = [start_script(script, rank, *arguments) for rank in range(2)]
        assert [rank.join() or rank.exitcode for rank in ranks] == [0, 0]

    return run


@pytest.fixture
def with_hook():
    """Return the options that call ``action(runner)`` before each training step."""
    from mmengine.hooks import Hook
    from mmengine.registry import HOOKS

    def options(action):
        @HOOKS.register_module(force=True)
        class Act(Hook):
            priority = 'LOW'

            def before_train_iter(self, runner, **_):
                action(runner)

        return dict(custom_hooks=[dict(type='Act')])

    return options


@pytest.fixture
def refusal():
    """Run a command that must fail, and return its one line."""
    from focus_mm.cli import main

    def run(*argv):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in argv])
        message = stop.value.code
        assert message.startswith('error: ')
        assert '\n' not in message
        return message

    return run
