"""Train and test each row of docs/results.md with the commands, and print its tables.

DATA holds ``stanford_cars/{real,sketch}`` and ``pacs``. A finished run is not trained again.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from focus_mm.engine.checkpoints import list_checkpoints
from focus_mm.evaluation.table import format_comparison

SKETCH = 'train_dataloader.dataset.targets=sketch'
# The name of the config after its backbone, the data folder, and the options.
SETTINGS = {
    'cars40': ('cars40_real', 'stanford_cars', [SKETCH]),
    'cars40_held_out': (
        'cars40_real',
        'stanford_cars',
        [SKETCH, 'train_dataloader.dataset.holdout=0.3'],
    ),
    'pacs': ('pacs_photo', 'pacs', []),
}
AS_WRITTEN = [
    'model.neck.as_written=True',
    'model.head.supcon=prototypes',
    'optim_wrapper.clip_grad=None',
]
# The method of the config, and the options.
MODELS = {
    'frozen': ('focus', []),
    'focus': ('focus', []),
    'focus_plus': ('focus_plus', []),
    'as_written': ('focus', AS_WRITTEN),
    'unblended': ('focus_plus', ['model.blend.trained_share=1']),
    'unblended_z': ('focus_plus', ['model.blend.trained_share=1', 'model.feature=z']),
}
# These differ from another model at test time alone.
SAME_WEIGHTS = dict(unblended='focus_plus', unblended_z='focus_plus')


def run(setting: str, model: str, args: argparse.Namespace) -> dict:
    (suffix, folder, data_options), (method, options) = SETTINGS[setting], MODELS[model]
    work_dir = args.out / f'{setting}_{model}'
    work_dir.mkdir(parents=True, exist_ok=True)
    flags = ['--data-root', args.data / folder, '--work-dir', work_dir, *['--amp'] * args.amp]
    flags += ['--cfg-options', 'randomness.seed=0', *data_options, *options]

    def command(name: str, *arguments: str | Path) -> None:
        program = [sys.executable, '-m', 'focus_mm', name, f'{method}_vits16_{suffix}']
        with (work_dir / f'{name}.txt').open('w') as log:
            subprocess.run([*program, *arguments, *flags], stdout=log, check=True)

    trained_in = args.out / f'{setting}_{SAME_WEIGHTS.get(model, model)}'
    if not (trained_in / 'results.json').exists():
        if model in SAME_WEIGHTS:
            run(setting, SAME_WEIGHTS[model], args)
        elif model != 'frozen':
            command('train', '--resume', '--no-validate')
    command('test', *list_checkpoints(trained_in)[-1:])
    return json.loads((work_dir / 'results.json').read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('data', type=Path)
    parser.add_argument('out', type=Path)
    parser.add_argument('--settings', nargs='+', choices=SETTINGS, default=list(SETTINGS))
    parser.add_argument('--models', nargs='+', choices=MODELS, default=list(MODELS)[:3])
    parser.add_argument('--amp', action='store_true', help='run the backbone in bfloat16')
    args = parser.parse_args()
    for setting in args.settings:
        means = {model: run(setting, model, args)['mean'] for model in args.models}
        print(f'\n{setting}\n{format_comparison("Model", means)}', flush=True)


if __name__ == '__main__':
    main()
