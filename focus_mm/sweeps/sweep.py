"""Read a sweep file: the rows of a table, and the data and seeds to run them on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from focus_mm.datasets.benchmarks import load_benchmark
from focus_mm.engine.config.files import CONFIG_ROOT, read_config_file
from focus_mm.errors import InputError, check_choice

Options = dict[str, Any]
"""Overrides by dotted key, as for ``--cfg-options``."""


@dataclass
class Row:
    """One method or variant. What a row does not set, it takes from the top of its file."""

    config: str | None = None
    """A shipped config's name, or a file. None stands for a method that is not implemented."""
    backbone: str | None = None
    seeds: Sequence[int] = (0, 1, 2)
    options: Options = field(default_factory=dict)
    test_options: Options = field(default_factory=dict)
    """Rows that differ in these alone share their checkpoints."""
    paper: dict[str, Sequence[float | None]] = field(default_factory=dict)
    """By dataset, the published value of each of the sweep's scores."""
    paper_protocol: str | None = None
    """The protocol of those values; by default, the sweep's first."""


@dataclass
class SweepData:
    """The source domains to train on, and the settings that put any config on their data."""

    folder: str
    sources: list[str]
    arguments: Options
    """Of the dataset's class, such as ``benchmark`` and ``holdout``."""


@dataclass
class Sweep:
    """Rows x datasets x sources x seeds, and what their tables show."""

    name: str
    title: str
    rows: dict[str, Row]
    datasets: dict[str, SweepData]
    protocols: Sequence[str] = ('kmeans', 'discover', 'discover_auto')
    scores: Sequence[str] = ('all', 'old', 'new')
    notes: Sequence[str] = ()


_ROW_SETTINGS = [each.name for each in fields(Row)]
_TABLE_SETTINGS = [each.name for each in fields(Sweep) if each.name != 'name']
_LISTS = ('seeds', 'sources', 'protocols', 'scores', 'notes')


def shipped_sweeps() -> dict[str, Path]:
    return {path.stem: path for path in sorted(CONFIG_ROOT.glob('sweeps/[!_]*.py'))}


def load_sweep(sweep: str | Path) -> Sweep:
    """Read a sweep by path or by name. Names that start with an underscore are its own."""
    path = Path(sweep)
    if not path.is_file():
        shipped = shipped_sweeps()
        path = shipped[check_choice('sweep', str(sweep).removesuffix('.py'), shipped)]
    stated = read_config_file(path).to_dict()
    if not (stated.get('rows') and stated.get('datasets')):
        raise InputError(f'{path} is not a sweep. It needs the dicts rows and datasets.')
    stated = {key: value for key, value in stated.items() if not key.startswith('_')}
    stated = _checked('sweep', stated, _TABLE_SETTINGS + _ROW_SETTINGS)
    common = {key: stated.pop(key) for key in _ROW_SETTINGS if key in stated}
    stated['rows'] = {
        str(name): _read_row(row, common, path.parent)
        for name, row in _as_dict('rows', stated['rows']).items()
    }
    stated['datasets'] = {
        str(name): _read_dataset(name, dataset)
        for name, dataset in _as_dict('datasets', stated['datasets']).items()
    }
    stated.setdefault('title', path.stem)
    loaded = Sweep(path.stem, **stated)
    for name, row in loaded.rows.items():
        _check_figures(name, row, loaded)
    return loaded


def _read_row(stated: object, common: Options, folder: Path) -> Row:
    own = _checked('row', stated, _ROW_SETTINGS)
    row = Row(**common | own)
    row.options = common.get('options', {}) | row.options
    row.test_options = common.get('test_options', {}) | row.test_options
    if not (row.seeds and all(isinstance(seed, int) for seed in row.seeds)):
        raise InputError(f'seeds is {row.seeds}. List whole numbers, such as [0, 1, 2].')
    row.seeds = list(dict.fromkeys(row.seeds))
    if 'config' not in common | own:
        raise InputError('A row has no config. Name one in the row, or at the top of the sweep.')
    if row.config and (folder / row.config).is_file():
        row.config = str(folder / row.config)
    return row


def _read_dataset(name: str, stated: object) -> SweepData:
    # Otherwise a config's own benchmark would be imposed on other data.
    arguments = dict(benchmark=None) | _as_dict(f'dataset {name!r}', stated)
    benchmark = arguments['benchmark'] and load_benchmark(arguments['benchmark'])
    folder = arguments.pop('data_root', arguments['benchmark'])
    sources = arguments.pop('sources', benchmark and list(benchmark.domains))
    if not (folder and sources) or 'source' in arguments:
        raise InputError(
            f'Give the dataset {name!r} a benchmark, or a data_root and a list of sources.'
        )
    return SweepData(str(folder), list(dict.fromkeys(map(str, sources))), arguments)


def _check_figures(name: str, row: Row, sweep: Sweep) -> None:
    row.paper_protocol = row.paper_protocol or sweep.protocols[0]
    check_choice('paper_protocol', row.paper_protocol, sweep.protocols)
    for dataset, figures in row.paper.items():
        check_choice(f"dataset in {name}'s paper figures", dataset, sweep.datasets)
        if not isinstance(figures, list | tuple) or len(figures) != len(sweep.scores):
            raise InputError(
                f'The paper figures of {name!r} are {figures}. '
                f'List one for each score: {", ".join(sweep.scores)}.'
            )


def _checked(what: str, stated: object, known: Sequence[str]) -> Options:
    settings = _as_dict(what, stated)
    for key in settings:
        check_choice(f'{what} setting', key, known)
    return settings


def _as_dict(what: str, stated: object) -> Options:
    """Copy a dict of settings, reading a single value as a list where a list is wanted."""
    if not isinstance(stated, Mapping):
        raise InputError(f'In a sweep, {what} must be a dict, not {stated!r}.')
    return {
        key: [value] if key in _LISTS and isinstance(value, str | int) else value
        for key, value in stated.items()
    }
