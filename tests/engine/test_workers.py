import multiprocessing
import shutil
from types import SimpleNamespace

import pytest
import torch

from focus_mm import apis

pytestmark = pytest.mark.filterwarnings(
    'ignore:This DataLoader will create', 'ignore:Multi-processing start method'
)
WORKERS = {f'{stage}_dataloader.num_workers': 2 for stage in ('train', 'val', 'test')}


@pytest.fixture(autouse=True)
def many_cores(monkeypatch):
    monkeypatch.setattr('focus_mm.engine.config.machine.os.cpu_count', lambda: 8)


@pytest.mark.parametrize('cached', [False, True])
def test_workers_change_no_weight(tmp_path, make_config, cached):
    def weights(name, options):
        if cached:
            hook = dict(type='focus_mm.TokenCacheHook', folder=str(tmp_path / name))
            options = options | {'custom_hooks': [hook], 'train_dataloader.sampler.bank_size': 3}
        return torch.load(apis.train(make_config(tmp_path / name, options)))['state_dict']

    torch.testing.assert_close(weights('many', WORKERS), weights('none', {}), rtol=0, atol=0)
    assert 'num_workers=2' in (tmp_path / 'many/config.py').read_text()


def test_spawned_workers_train_the_same_weights(tmp_path, make_config, checkpoint, monkeypatch):
    """macOS and Windows start them so, and then the dataset and its cache must pickle."""
    monkeypatch.setattr('focus_mm.engine.config.machine.sys', SimpleNamespace(platform='darwin'))
    before = multiprocessing.get_start_method()
    try:
        spawned = apis.train(make_config(tmp_path, {'train_dataloader.num_workers': 1}))
        assert multiprocessing.get_start_method() == 'spawn'
    finally:
        multiprocessing.set_start_method(before, force=True)
    weights = (torch.load(path)['state_dict'] for path in (spawned, checkpoint))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_an_image_that_breaks_in_a_worker_gets_one_line(
    tmp_path, make_config, data_root, with_hook, refusal
):
    root = shutil.copytree(data_root, tmp_path / 'data')
    options = with_hook(lambda _: (root / 'night/red/3.png').write_text('not an image'))
    make_config(tmp_path, WORKERS | options).dump(tmp_path / 'tiny.py')
    message = refusal('train', tmp_path / 'tiny.py', '--data-root', root)
    assert message.startswith(f'error: Cannot read {root}/night/red/3.png')
