"""What every metric puts in ``results.json``, and how the file is written."""

from collections.abc import Mapping, Sized
from pathlib import Path
from typing import Any

from mmengine.logging import print_log

from focus_mm.utils.errors import InputError
from focus_mm.utils.files import write_results

from .scores import Scores, mean_scores
from .table import format_results

Table = dict[str, dict[str, Scores]]
"""Scores by domain and protocol."""


def with_mean(table: Table) -> Table:
    """Add the mean of the domains, which weighs them equally."""
    if reserved := table.keys() & {'mean', 'meta'}:
        raise InputError(f'A domain cannot be called {reserved.pop()!r}. Rename its folder.')
    domains = list(table.values())
    mean = {name: mean_scores([scores[name] for scores in domains]) for name in domains[0]}
    return table | {'mean': mean}


def describe_data(data: Mapping[str, Any], targets: Mapping[str, Sized]) -> dict[str, Any]:
    """Say what was scored, given a dataset's metainfo and the images of each target."""
    known = data['known_classes']
    settings = ('benchmark', 'source', 'extra_domains', 'holdout', 'tuning')
    return dict(
        split=dict(
            **{name: data[name] for name in settings if name in data},
            known=known,
            novel=data['classes'][len(known) :],
        ),
        num_images={domain: len(images) for domain, images in targets.items()},
        digest=data['digest'],
        marks=data['marks'],
    )


def report(results: dict[str, Any], out_file: str | None) -> None:
    """Log the results and write them. Other results in that file get a dated name."""
    print_log('\n' + format_results(results), 'current')
    if out_file:
        write_results(Path(out_file), results)
        print_log(f'Wrote {out_file}', 'current')
