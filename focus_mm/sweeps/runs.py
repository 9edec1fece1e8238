"""Turn a sweep into runs. A run's folder is named by its full config, so none is ever stale."""

import copy
import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from focus_mm.engine.config.completion import LOADERS, drop_other_heads_settings
from focus_mm.engine.config.components import check_names
from focus_mm.engine.config.files import load_config
from focus_mm.errors import InputError
from focus_mm.models.backbones import swap_backbone
from focus_mm.utils.settings import flatten

from .sweep import Options, Row, Sweep, SweepData

# They change no result, so another machine may resume a run with its own.
_MACHINE_SETTINGS = {
    *('num_workers', 'pin_memory', 'persistent_workers', 'work_dir', 'log_level', 'device')
}
# The runner replaces these with what follows from the data and the other settings.
_FILLED_IN = re.compile(
    r'\.(runner_type|model\.neck\.(in_channels|num_levels)'
    r'|model\.head\.(in_channels|num_classes|num_all_classes|ancestors))(\.|$)'
)


@dataclass(frozen=True)
class Run:
    """One row on one source with one seed."""

    row: str
    dataset: str
    source: str
    seed: int
    train_config: dict[str, Any]
    test_config: dict[str, Any]
    train_dir: Path
    """Shared by every row, of any sweep, that trains the same way."""
    test_dir: Path

    def __str__(self) -> str:
        return f'{self.row} on {self.dataset} from {self.source}, seed {self.seed}'

    @property
    def results_file(self) -> Path:
        return self.test_dir / 'results.json'

    @property
    def failure_file(self) -> Path:
        return self.test_dir / 'failure.txt'

    @property
    def log_file(self) -> Path:
        return self.test_dir / 'output.log'

    @property
    def state(self) -> str:
        if self.results_file.exists():
            return 'finished'
        return 'failed' if self.failure_file.exists() else 'not run'


def plan_runs(
    sweep: Sweep, data_root: Path, work_dir: Path, options: Options | None = None
) -> list[Run]:
    """List a sweep's runs, seed by seed, so that a first table is complete early.

    Args:
        sweep: From ``load_sweep``.
        data_root: The folder that holds the datasets' folders.
        work_dir: The runs go to its ``runs`` folder.
        options: Overrides that come after the sweep's own.
    """
    runs: list[Run] = []
    for name, row in sweep.rows.items():
        if row.config is None:
            continue
        for title, dataset in sweep.datasets.items():
            try:
                configs = _configs(row, dataset, data_root, options or {})
            except InputError as error:
                raise InputError(f'Row {name!r}: {error}') from error
            for source in dataset.sources:
                for seed in row.seeds:
                    train, test = (_placed(config, source, seed) for config in configs)
                    words = (Path(row.config).stem.split('_')[0], Path(dataset.folder).name, source)
                    label = re.sub(r'[^\w-]+', '_', '_'.join(words))
                    train_dir = _folder(work_dir / 'runs', f'{label}_seed{seed}', train)
                    test_dir = _folder(train_dir, 'test', test)
                    runs.append(Run(name, title, source, seed, train, test, train_dir, test_dir))
    return sorted(runs, key=lambda run: sweep.rows[run.row].seeds.index(run.seed))


def share_of(runs: Sequence[Run], index: int, count: int) -> list[Run]:
    """Deal the trainings out in turn, whatever is finished, so that no two shards share one."""
    own = set(list(dict.fromkeys(run.train_dir for run in runs))[index::count])
    return [run for run in runs if run.train_dir in own]


def _configs(row: Row, dataset: SweepData, data_root: Path, last: Options) -> list[dict[str, Any]]:
    """Return the configs that train and test a row, apart from the source and the seed."""
    assert row.config is not None
    data = dataset.arguments | dict(data_root=str(data_root / dataset.folder))
    options = {f'train_dataloader.dataset.{key}': value for key, value in data.items()}
    if row.backbone:
        stated = load_config(row.config).model.backbone
        options['model.backbone'] = dict(swap_backbone(stated, row.backbone), _delete_=True)
    options |= row.options

    def read(overrides: Options) -> dict[str, Any]:
        config = load_config(str(row.config), copy.deepcopy(overrides | last)).to_dict()
        drop_other_heads_settings(config)
        check_names(config)
        return config

    train = read(options)
    return [train, read(options | row.test_options) if row.test_options else train]


def _placed(config: dict[str, Any], source: str, seed: int) -> dict[str, Any]:
    config = copy.deepcopy(config)
    config.setdefault('randomness', {})['seed'] = seed
    for loader in filter(None, map(config.get, LOADERS)):
        dataset = loader['dataset']
        # A saved config spells the source out for every loader.
        if 'source' in dataset or loader is config['train_dataloader']:
            dataset['source'] = source
        # Each source has restyled copies of its own.
        if extra := dataset.get('extra_domains'):
            names = extra if isinstance(extra, list | tuple) else [extra]
            dataset['extra_domains'] = [str(name).replace('{source}', source) for name in names]
    return config


def _folder(parent: Path, label: str, config: dict[str, Any]) -> Path:
    """Name a folder by a config. Its order, and the choice of list or tuple, leave no trace."""
    settings = sorted(
        (key, repr(value))
        for key, value in flatten(config, into_lists=True)
        if _MACHINE_SETTINGS.isdisjoint(key.split('.'))
    )
    as_stated, essential = (
        parent / f'{label}_{hashlib.sha256(json.dumps(each).encode()).hexdigest()[:12]}'
        for each in (settings, [pair for pair in settings if not _FILLED_IN.match(pair[0])])
    )
    # Up to 0.2.0 the name also covered whichever of those a user's config stated.
    return as_stated if as_stated.exists() else essential
