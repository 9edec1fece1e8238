"""Cluster each target domain and score it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from mmengine.evaluator import BaseMetric

from focus_mm.clustering import discover
from focus_mm.registry import METRICS
from focus_mm.utils.errors import InputError, check_choice

from .novelty import distance_to_nearest, novelty_auroc
from .results_file import describe_data, report, with_mean
from .scores import Scores, score_clusters

Labelled = tuple[np.ndarray, np.ndarray]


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
NATIVE = 'native'
"""The protocol that scores the head's own prediction, and clusters nothing."""
_DEFAULT_PROTOCOLS = 'kmeans', 'discover', 'discover_auto'
_NOVELTY_SCORES = 'entropy', 'energy'


@dataclass
class Row:
    """One image. Its embedding is a copy, since a view would pickle its whole batch."""

    embedding: np.ndarray
    label: int
    domain: str
    is_reference: bool
    verdicts: dict[str, float]
    """The head's ``prediction``, ``entropy`` and ``energy``, as far as it gives them."""


@METRICS.register_module()
class ClusteringMetric(BaseMetric):
    """All, Old and New accuracy of each target domain under one Hungarian match, and their mean.

    It needs an ``embedding`` in each data sample and the metainfo of a ``TriDomainDataset``. It
    returns ``<domain>/<protocol>/<score>`` in per cent.

    Beside each protocol's scores stand AUROCs of novel against known images, which no protocol
    changes: ``auroc`` by the cosine to the nearest reference, and ``auroc_entropy`` and
    ``auroc_energy`` by the head's classifier, if it has one.

    Args:
        protocols: Names from ``PROTOCOLS``, or ``native``. By default the published ``kmeans``,
            ``discover``, ``discover_auto``, and ``native`` if the head predicts.
        seed: Of the clustering.
        out_file: Where to write the results as JSON. Other results there get a dated name.
        meta: Facts about the run, to keep with the results.
        collect_device: As in mmengine. ``gpu`` gathers through the process group, also on a CPU;
            ``cpu`` needs a shared folder, and leaves it behind.
        prefix: As in mmengine.
    """

    default_prefix = 'clustering'

    def __init__(
        self,
        protocols: str | Sequence[str] | None = None,
        seed: int = 0,
        out_file: str | None = None,
        meta: Mapping[str, Any] | None = None,
        collect_device: str = 'gpu',
        prefix: str | None = None,
    ) -> None:
        super().__init__(collect_device, prefix)
        names = [protocols] if isinstance(protocols, str) else protocols or ()
        self.protocols = [check_choice('protocol', name, [*PROTOCOLS, NATIVE]) for name in names]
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
                {
                    key: float(sample[key])
                    for key in ('prediction', *_NOVELTY_SCORES)
                    if key in sample
                },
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
        table = with_mean({domain: self._score(rows, known) for domain, rows in targets.items()})
        meta = dict(self.meta, seed=self.seed) | describe_data(self.dataset_meta, targets)
        report(table | {'meta': meta}, self.out_file)
        return {
            f'{domain}/{protocol}/{name}': value
            for domain, protocols in table.items()
            for protocol, scores in protocols.items()
            for name in ('all', 'old', 'new')
            if (value := scores[name]) is not None
        }

    def _score(self, rows: list[Row], known: Labelled | None) -> dict[str, Scores]:
        embeddings, labels = _as_arrays(rows)
        is_known = labels < len(self.dataset_meta['known_classes'])
        verdicts = {key: np.array([row.verdicts[key] for row in rows]) for key in rows[0].verdicts}
        novelty = {f'auroc_{key}': verdicts[key] for key in _NOVELTY_SCORES if key in verdicts}
        if known:
            novelty = dict(auroc=distance_to_nearest(embeddings, known[0]), **novelty)
        aurocs = {name: novelty_auroc(values, is_known) for name, values in novelty.items()}
        scores = {}
        for name in self._choose_protocols(has_prediction='prediction' in verdicts):
            if name == NATIVE:
                clusters = verdicts['prediction']
            else:
                true_k, options = PROTOCOLS[name]
                count = len(np.unique(labels)) if true_k else None
                clusters = discover(embeddings, count, known, seed=self.seed, **options).labels
            scores[name] = score_clusters(labels, clusters, is_known) | aurocs
        return scores

    def _choose_protocols(self, has_prediction: bool) -> Sequence[str]:
        if has_prediction:
            return self.protocols or (*_DEFAULT_PROTOCOLS, NATIVE)
        if NATIVE in self.protocols:
            raise InputError(
                "The protocol 'native' needs a head that predicts, such as focus_mm.SimGCDHead. "
                'Take it out of the protocols.'
            )
        return self.protocols or _DEFAULT_PROTOCOLS


def _as_arrays(rows: list[Row]) -> Labelled:
    return np.stack([row.embedding for row in rows]), np.array([row.label for row in rows])
