"""Cluster each target domain and score it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log

from focus_mm.clustering import discover
from focus_mm.errors import InputError, check_choice
from focus_mm.files import atomic_path
from focus_mm.registry import METRICS

from .scores import Scores, mean_scores, score_clusters
from .table import format_results


class Protocol(NamedTuple):
    """How a target is clustered."""

    true_k: bool
    options: dict[str, Any]
    """Keywords for ``discover``."""


PROTOCOLS = {
    'kmeans': Protocol(True, dict(method='kmeans')),
    'kmeans_auto': Protocol(False, dict(method='kmeans')),
    'semi_supervised_kmeans': Protocol(True, dict(method='semi_supervised_kmeans')),
    'discover': Protocol(True, {}),
    'discover_auto': Protocol(False, {}),
}


@dataclass
class Row:
    """One image. Its embedding is a copy, since a view would pickle its whole batch."""

    embedding: np.ndarray
    label: int
    domain: str
    is_reference: bool


@METRICS.register_module()
class ClusteringMetric(BaseMetric):
    """All, Old and New accuracy of each target domain under one Hungarian match, and their mean.

    It needs an ``embedding`` in each data sample and the metainfo of a ``TriDomainDataset``. It
    returns ``<domain>/<protocol>/<score>`` in per cent.

    Args:
        protocols: Names from ``PROTOCOLS``. ``kmeans`` is the published one.
        seed: Of the clustering.
        out_file: Where to write the results as JSON. Other results there get a dated name.
        meta: Facts about the run, to keep with the results.
        collect_device: As in mmengine.
        prefix: As in mmengine.
    """

    default_prefix = 'clustering'

    def __init__(
        self,
        protocols: str | Sequence[str] = ('kmeans', 'discover', 'discover_auto'),
        seed: int = 0,
        out_file: str | None = None,
        meta: Mapping[str, Any] | None = None,
        collect_device: str = 'cpu',
        prefix: str | None = None,
    ) -> None:
        super().__init__(collect_device, prefix)
        names = [protocols] if isinstance(protocols, str) else protocols
        self.protocols = [check_choice('protocol', name, PROTOCOLS) for name in names]
        self.seed = seed
        self.out_file = out_file
        self.meta = dict(meta or {})

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        self.results += [
            Row(
                sample['embedding'].cpu().numpy().copy(),
                int(sample['gt_label']),
                sample['domain'],
                sample['is_reference'],
            )
            for sample in data_samples
        ]

    def compute_metrics(self, results: list[Row]) -> dict[str, float]:
        references = [row for row in results if row.is_reference]
        known = _as_arrays(references) if references else None
        targets: dict[str, list[Row]] = {}
        for row in results:
            if not row.is_reference:
                targets.setdefault(row.domain, []).append(row)
        if reserved := targets.keys() & {'mean', 'meta'}:
            raise InputError(f'A domain cannot be called {reserved.pop()!r}. Rename its folder.')

        table = {domain: self._score(rows, known) for domain, rows in targets.items()}
        table['mean'] = {
            name: mean_scores([scores[name] for scores in table.values()])
            for name in self.protocols
        }
        self._report(table | {'meta': self._describe(targets)})
        return {
            f'{domain}/{protocol}/{name}': value
            for domain, protocols in table.items()
            for protocol, scores in protocols.items()
            for name in ('all', 'old', 'new')
            if (value := scores[name]) is not None
        }

    def _score(
        self, rows: list[Row], known: tuple[np.ndarray, np.ndarray] | None
    ) -> dict[str, Scores]:
        embeddings, labels = _as_arrays(rows)
        is_known = labels < len(self.dataset_meta['known_classes'])
        scores = {}
        for name in self.protocols:
            protocol = PROTOCOLS[name]
            count = len(np.unique(labels)) if protocol.true_k else None
            clusters = discover(embeddings, count, known, seed=self.seed, **protocol.options)
            scores[name] = score_clusters(labels, clusters.labels, is_known)
        return scores

    def _describe(self, targets: dict[str, list[Row]]) -> dict[str, Any]:
        data = self.dataset_meta
        known = data['known_classes']
        return dict(
            **self.meta,
            seed=self.seed,
            split=dict(
                benchmark=data['benchmark'],
                source=data['source'],
                holdout=data['holdout'],
                known=known,
                novel=data['classes'][len(known) :],
            ),
            num_images={domain: len(rows) for domain, rows in targets.items()},
            digest=data['digest'],
            marks=data['marks'],
        )

    def _report(self, results: dict[str, Any]) -> None:
        print_log('\n' + format_results(results), 'current')
        if self.out_file:
            file, text = Path(self.out_file), json.dumps(results, indent=2) + '\n'
            if file.exists() and file.read_text() != text:
                written = datetime.fromtimestamp(file.stat().st_mtime)
                file.rename(file.with_stem(f'{file.stem}_{written:%Y%m%d_%H%M%S_%f}'))
            with atomic_path(file) as draft:
                draft.write_text(text)
            print_log(f'Wrote {self.out_file}', 'current')


def _as_arrays(rows: list[Row]) -> tuple[np.ndarray, np.ndarray]:
    return np.stack([row.embedding for row in rows]), np.array([row.label for row in rows])
