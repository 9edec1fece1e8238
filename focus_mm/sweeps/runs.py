"""Turn a sweep into runs. A run's folder is named by its full config, so none is ever stale."""

import copy
import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from focus_mm.engine.config.components import check_names
from focus_mm.engine.config.files import LOADERS, load_config
from focus_mm.models.backbones import backbone_config
from focus_mm.utils.errors import InputError

from .sweep import Dataset, Options, Row, Sweep

# They change no result, so another machine may resume a run with its own.
_MACHINE_SETTINGS = ('num_workers', 'pin_memory', 'persistent_workers', 'work_dir', 'log_level')
_ARCHITECTURE = ('arch', 'patch_size', 'layer_scale_init_value')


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
                    train_dir = work_dir / 'runs' / f'{label}_seed{seed}_{_digest(train)}'
                    test_dir = train_dir / f'test_{_digest(test)}'
                    runs.append(Run(name, title, source, seed, train, test, train_dir, test_dir))
    return sorted(runs, key=lambda run: sweep.rows[run.row].seeds.index(run.seed))


def share_of(runs: Sequence[Run], index: int, count: int) -> list[Run]:
    """Deal the trainings out in turn, whatever is finished, so that no two shards share one."""
    own = set(list(dict.fromkeys(run.train_dir for run in runs))[index::count])
    return [run for run in runs if run.train_dir in own]


def _configs(row: Row, dataset: Dataset, data_root: Path, last: Options) -> list[dict[str, Any]]:
    """Return the configs that train and test a row, apart from the source and the seed."""
    assert row.config is not None
    data = dataset.arguments | dict(data_root=str(data_root / dataset.folder))
    options = {f'train_dataloader.dataset.{key}': value for key, value in data.items()}
    if row.backbone:
        stated = load_config(row.config).model.backbone
        kept = {key: value for key, value in stated.items() if key not in _ARCHITECTURE}
        options['model.backbone'] = dict(kept | backbone_config(row.backbone), _delete_=True)
    options |= row.options

    def read(overrides: Options) -> dict[str, Any]:
        config = load_config(str(row.config), copy.deepcopy(overrides | last)).to_dict()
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
            names = [extra] if isinstance(extra, str) else extra
            dataset['extra_domains'] = [name.replace('{source}', source) for name in names]
    return config


def _digest(config: dict[str, Any]) -> str:
    text = json.dumps(sorted(_settings('', config)))
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _settings(key: str, value: Any) -> Iterator[tuple[str, str]]:
    """Flatten a config. Its order, and the choice of list or tuple, leave no trace."""
    if value and isinstance(value, dict | list | tuple):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            if name not in _MACHINE_SETTINGS:
                yield from _settings(f'{key}.{name}', item)
    else:
        yield key, repr(value)
