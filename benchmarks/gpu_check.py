"""Train, resume, test and discover on a GPU, compare with the CPU, and time the tuned loop.

    make gpu-check

It needs no data and no network: the images are drawn and the weights are random. It writes one
Markdown table, and fails if any check does. `--device cpu` tries the check itself.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import timm
import torch
from safetensors.torch import save_file
from speed import WARM_UP, compare
from speed_commands import FOCUS_MM

from focus_mm.datasets.pictograms import write_pictograms
from focus_mm.utils.devices import choose_device

CONFIG = 'focus_plus_vits16_pictograms_printed'
EPOCHS = 2
LEAST_UPDATE_COSINE, LEAST_EMBEDDING_COSINE, MOST_POINTS_APART = 0.95, 0.99, 3

Line = tuple[str, str, bool | None]


def focus_mm(*arguments: object) -> None:
    subprocess.run([*FOCUS_MM, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)


def random_weights(folder: Path, architecture: str) -> Path:
    """Write a model in timm's format, and return its weights file."""
    folder.mkdir()
    torch.manual_seed(0)
    model = timm.create_model(architecture, num_classes=0)
    stated = {key: model.pretrained_cfg[key] for key in ('input_size', 'mean', 'std')}
    config = dict(architecture=architecture, num_classes=0, pretrained_cfg=stated)
    (folder / 'config.json').write_text(json.dumps(config))
    save_file(model.state_dict(), folder / 'model.safetensors')
    return folder / 'model.safetensors'


def last_update(run: Path, start: Path) -> torch.Tensor:
    """Return how the backbone moved from the first epoch of ``start`` to the last of ``run``."""
    first, last = (
        torch.load(file, 'cpu', weights_only=False)['state_dict']
        for file in (start / 'epoch_1.pth', run / f'epoch_{EPOCHS}.pth')
    )
    return torch.cat([(last[key] - first[key]).flatten() for key in last if 'backbone' in key])


def check_commands(work: Path, device: str) -> Iterator[Line]:
    weights = random_weights(work / 'small', 'vit_small_patch16_224')
    settings = (
        *('--data-root', work / 'data', '--cfg-options', f'model.backbone.pretrained={weights}'),
        *(f'train_cfg.max_epochs={EPOCHS}', 'default_hooks.checkpoint.interval=1'),
        f'default_hooks.checkpoint.max_keep_ckpts={EPOCHS}',
    )
    training = 'train', CONFIG, '--no-validate', *settings
    focus_mm(*training, '--device', device, '--work-dir', work / 'gpu')
    # Both go on from the same first epoch, so their second ones should agree.
    whole = last_update(work / 'gpu', work / 'gpu')
    for name, where in (('Resumed', device), ('Resumed on the CPU', 'cpu')):
        resumed = '--resume', work / 'gpu/epoch_1.pth', '--work-dir', work / name
        focus_mm(*training, '--device', where, *resumed)
        cosine = torch.cosine_similarity(last_update(work / name, work / 'gpu'), whole, dim=0)
        yield f'{name}: cosine of the updates', f'{cosine:.4f}', bool(cosine > LEAST_UPDATE_COSINE)

    scores, embeddings = [], []
    for place, where in enumerate((device, 'cpu')):
        out, checkpoint = work / f'out{place}', work / f'gpu/epoch_{EPOCHS}.pth'
        focus_mm('test', CONFIG, checkpoint, *settings, '--device', where, '--work-dir', out)
        scores.append(json.loads((out / 'results.json').read_bytes())['sketched']['kmeans']['all'])
        # The CPU's default of 8 bits is further from exact than a GPU is, so it is no yardstick.
        exact = ['--no-amp'] if where == 'cpu' else []
        options = '--backbone', weights.parent, '--device', where, *exact
        focus_mm('discover', work / 'data/sketched', '--out', out / 'sorted', *options)
        embeddings.append(np.load(out / 'sorted/embeddings.npz')['embeddings'])
    is_alike = bool(np.ptp(scores) <= MOST_POINTS_APART)
    yield 'test: All here and on the CPU', f'{scores[0]:.1f}, {scores[1]:.1f}', is_alike
    # Random weights give all images much the same vector, so the common part must go.
    here, there = (torch.from_numpy(each - each.mean(axis=0)) for each in embeddings)
    cosine = torch.cosine_similarity(here, there).mean()
    is_alike = bool(cosine > LEAST_EMBEDDING_COSINE)
    yield 'discover: cosine with fp32 on the CPU', f'{cosine:.4f}', is_alike


def time_loops(work: Path, architecture: str, count: int) -> Iterator[Line]:
    weights = random_weights(work / 'timed', architecture)
    write_pictograms(work / 'many', WARM_UP // 5)
    shutil.move(work / 'many/sketched', work / 'pacs')
    # Loader workers fetch a whole short epoch ahead, so only several show the lasting rate.
    settings = dict(data=work, scratch=work, backbone=str(weights), size=224, seed=0, epochs=4)
    skip = 'reference', 'ours_fp32', 'ours_bf16'
    for suite in ('embedding', 'steps'):
        found = compare(argparse.Namespace(suite=suite, images=count, skip=skip, **settings))
        ours, tuned = found['ours'], found['tuned']
        rate = ours.remark.partition(',')[0]
        yield f'{suite}, {architecture}', f'{rate}; {tuned.seconds / ours.seconds:.2f}x tuned', None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('--device', default='cuda', choices=['cuda', 'cpu'])
    parser.add_argument('--architecture', default='vit_base_patch16_224', help='for the timings')
    parser.add_argument('--images', type=int, default=4096, help='for the timings; 512 or more')
    parser.add_argument('--out', type=Path, default=Path('work_dirs/gpu_check.md'))
    args = parser.parse_args()
    device = choose_device(args.device)
    if device.type == 'cpu':
        os.environ['CUDA_VISIBLE_DEVICES'] = ''
    name = torch.cuda.get_device_name(device) if device.type == 'cuda' else 'CPU'
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        os.environ['FOCUS_MM_CACHE'] = str(work / 'cache')
        write_pictograms(work / 'data', 20)
        lines = [
            *check_commands(work, args.device),
            *time_loops(work, args.architecture, args.images),
        ]
    verdicts = {True: 'passed', False: 'FAILED', None: ''}
    table = f'| {name}, PyTorch {torch.__version__} | Measured | |\n|---|---|---|\n'
    table += ''.join(f'| {what} | {value} | {verdicts[is_ok]} |\n' for what, value, is_ok in lines)
    args.out.parent.mkdir(parents=True, exist_ok=True)
    args.out.write_text(table)
    print(table)
    sys.exit(any(is_ok is False for *_, is_ok in lines))


if __name__ == '__main__':
    main()
