"""Time whole commands, start-up included, from an empty cache."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from speed_data import make_data_root

FOCUS_MM = sys.executable, '-m', 'focus_mm'


class Cost(NamedTuple):
    seconds: float
    peak_gib: float

    def __str__(self) -> str:
        return f'{self.seconds:.2f} s, {self.peak_gib:.2f} GiB'


def measure(*command: object) -> Cost:
    # A child starts with its parent's peak memory on record, so a small launcher goes between.
    launcher = (
        'import resource, subprocess, sys, time; start = time.perf_counter()\n'
        'subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)\n'
        'print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)'
    )
    output = subprocess.check_output([sys.executable, '-c', launcher, *map(str, command)])
    seconds, kibibytes = map(float, output.split())
    return Cost(seconds, kibibytes / 2**20)


def time_commands(source: Path, scratch: Path, count: int, size: int) -> Iterator[str]:
    """Yield a line for each command on ``count`` images. Train and test use ``size`` pixels."""
    root = make_data_root(source, scratch, count)
    shutil.rmtree(root / 'sketch', ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=scratch) as out:
        os.environ['FOCUS_MM_CACHE'] = f'{out}/cache'
        yield f'--help: {measure(*FOCUS_MM, "--help")}'
        filtering = 'generate-domains', root, '--backend', 'filter', '--domains', 'sketch'
        yield f'generate-domains: {measure(*FOCUS_MM, *filtering)}'

        config = 'focus_vitb16_cars_real'
        options = (
            *('--data-root', root, '--work-dir', out, '--cfg-options', 'train_cfg.max_epochs=1'),
            *('model.backbone.arch=deit-small', f'model.backbone.img_size={size}'),
            'model.backbone.pretrained=vit_small_patch16_224.dino',
            'train_dataloader.dataset.benchmark=None',
        )
        yield f'train: {measure(*FOCUS_MM, "train", config, "--no-validate", *options)}'
        yield f'test: {measure(*FOCUS_MM, "test", config, f"{out}/epoch_1.pth", *options)}'
