"""Cluster each target domain and score it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from focus_mm.clustering import discover
from focus_mm.errors import InputError, check_choice
from focus_mm.registry import METRICS

from .domain_metric import DomainMetric, DomainScores, Outputs
from .novelty import distance_to_nearest, novelty_auroc
from .scores import Scores, score_clusters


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
_VERDICTS = {'prediction', *_NOVELTY_SCORES}


@METRICS.register_module()
class ClusteringMetric(DomainMetric):
    """All, Old and New accuracy of each target domain under one Hungarian match, and their mean.

    It needs an ``embedding`` in each data sample and the metainfo of a ``TriDomainDataset``. It
    returns ``<domain>/<protocol>/<score>`` in per cent.

    Beside each protocol's scores stand AUROCs of novel against known images, which no protocol
    changes: ``auroc`` by the cosine to the nearest reference, and ``auroc_entropy`` and
    ``auroc_energy`` by the head's classifier, if it has one.

    Args:
        protocols: Names from ``PROTOCOLS``, or ``native``. By default the published ``kmeans``,
            ``discover``, ``discover_auto``, and ``native`` if the head predicts.
        **settings: Those of ``DomainMetric``. Its ``seed`` is that of the clustering.
    """

    default_prefix = 'clustering'
    returned_scores = 'all', 'old', 'new'

    def __init__(self, protocols: str | Sequence[str] | None = None, **settings: Any) -> None:
        super().__init__(**settings)
        names = [protocols] if isinstance(protocols, str) else protocols or ()
        self.protocols = [check_choice('protocol', name, [*PROTOCOLS, NATIVE]) for name in names]

    def join_run(self, out_file: Path, seed: int, model: Mapping[str, Any], **facts: str) -> None:
        super().join_run(out_file, seed, model, **facts)
        self.meta |= dict(feature=model.get('feature', 'z'), blend=model.get('blend'))

    def outputs_of(self, sample: dict[str, Any]) -> dict[str, Any]:
        verdicts = {key: float(sample[key]) for key in sample.keys() & _VERDICTS}
        return dict(verdicts, embedding=sample['embedding'].float().cpu())

    def score(
        self, targets: dict[str, Outputs], references: Outputs | None
    ) -> tuple[DomainScores, dict[str, Any]]:
        return {domain: self._score(own, references) for domain, own in targets.items()}, {}

    def _score(self, outputs: Outputs, references: Outputs | None) -> dict[str, Scores]:
        embeddings, labels = outputs['embedding'], outputs['label']
        known = (references['embedding'], references['label']) if references else None
        is_known = labels < len(self.dataset_meta['known_classes'])
        novelty = {f'auroc_{key}': outputs[key] for key in _NOVELTY_SCORES if key in outputs}
        if known:
            novelty = dict(auroc=distance_to_nearest(embeddings, known[0]), **novelty)
        aurocs = {name: novelty_auroc(values, is_known) for name, values in novelty.items()}
        scores = {}
        for name in self._choose_protocols(has_prediction='prediction' in outputs):
            if name == NATIVE:
                clusters = outputs['prediction']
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
