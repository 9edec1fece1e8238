"""Kill a training run at random moments, move its folder, and resume it.

It checks that a loadable checkpoint is there after each kill, and that the last weights are
exactly those of an unbroken run. Half of the kills wait for a checkpoint to be in mid-write.
"""

import argparse
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import torch

from focus_mm.apis import load_config
from focus_mm.datasets.pictograms import write_pictograms
from focus_mm.engine.checkpoints import epoch_of, list_checkpoints, read_checkpoint

# Two blocks of a random ViT, so that the run's time goes to the parts that hold state.
ARCH = dict(embed_dims=64, num_layers=2, num_heads=1, feedforward_channels=128)


def start(config: Path, work_dir: Path) -> subprocess.Popen:
    command = 'train', config, '--work-dir', work_dir, '--no-validate', '--resume'
    return subprocess.Popen([sys.executable, '-m', 'focus_mm', *command], stdout=subprocess.DEVNULL)


def wait_until(run: subprocess.Popen, happened: Callable[[], object]) -> None:
    while not happened():
        if run.poll() is not None:
            sys.exit(f'The run ended with code {run.returncode} before it could be killed.')
        time.sleep(0.001)


def newest_epoch(work_dir: Path) -> int:
    return max(map(epoch_of, list_checkpoints(work_dir)), default=0)


def kill_once(config: Path, work_dir: Path, in_mid_write: bool) -> bool:
    """Let the run finish an epoch, kill it in the next, and tell whether it was saving."""
    before, run = newest_epoch(work_dir), start(config, work_dir)
    wait_until(run, lambda: newest_epoch(work_dir) > before)
    if in_mid_write:
        wait_until(run, lambda: list(work_dir.glob('.draft-*.pth')))
    time.sleep(random.uniform(0, 0.01 if in_mid_write else 0.5))
    run.kill()
    run.wait()
    read_checkpoint(list_checkpoints(work_dir)[-1])
    return any(work_dir.glob('.draft-*.pth'))


def write_config(folder: Path, epochs: int) -> Path:
    write_pictograms(folder / 'pictograms', count=40)
    data = dict(data_root=str(folder / 'pictograms'), source='printed', benchmark=None)
    cfg = load_config('focus_vitb16_cars_real')
    cfg.model.backbone.update(arch=ARCH, img_size=32, patch_size=8, pretrained=None)
    cfg.train_dataloader.dataset.update(data)
    cfg.train_cfg.max_epochs = epochs
    cfg.dump(folder / 'config.py')
    return folder / 'config.py'


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--kills', type=int, default=20)
    kills = parser.parse_args().kills
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = write_config(folder, epochs=2 * kills + 2)
        work_dir = folder / 'moved_0'
        for kill in range(1, kills + 1):
            was_saving = kill_once(config, work_dir, in_mid_write=kill % 2 == 0)
            moment = 'while saving' if was_saving else 'while training'
            print(f'Kill {kill}, {moment}: epoch {newest_epoch(work_dir)} loads', flush=True)
            work_dir = work_dir.rename(folder / f'moved_{kill}')
        weights = []
        for each in (work_dir, folder / 'unbroken'):
            if start(config, each).wait():
                sys.exit(f'The run in {each.name} failed.')
            weights.append(read_checkpoint(list_checkpoints(each)[-1])['state_dict'])
        torch.testing.assert_close(*weights, rtol=0, atol=0)
        print(f'After {kills} kills, all {len(weights[0])} tensors equal those of an unbroken run.')


if __name__ == '__main__':
    main()
