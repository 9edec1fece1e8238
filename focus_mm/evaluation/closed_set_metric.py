"""Score the classifiers of a ``HierarchyHead`` on each target domain."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric

from focus_mm.registry import METRICS
from focus_mm.utils.files import atomic_path

from .part_weights import best_weights, weighted_accuracy
from .results_file import Table, describe_data, report, with_mean


@dataclass
class Row:
    """One image. Its logits are a copy, since a view would pickle their whole batch."""

    partial_logits: np.ndarray
    predictions: dict[str, int]
    label: int
    domain: str
    is_reference: bool


@METRICS.register_module()
class ClosedSetMetric(BaseMetric):
    """Top-1 accuracy on all images of each target domain, and the mean of the domains.

    It returns ``<domain>/<protocol>/all`` in per cent. ``plain``, ``weighted`` and
    ``sub_centroids`` are the head's classifiers. If the dataset has references,
    ``weighted_source`` uses the part weights that do best on those.

    Args:
        oracle: Add ``weighted_oracle``, whose weights are chosen by each target's own labels.
        seed: Of the run, to keep with the results.
        out_file: Where to write the results as JSON. The partial logits go beside it, as NPZ.
        meta: Facts about the run, to keep with the results.
        collect_device: As in mmengine. ``gpu`` gathers through the process group, also on a CPU;
            ``cpu`` needs a shared folder, and leaves it behind.
        prefix: As in mmengine.
    """

    default_prefix = 'closed_set'

    def __init__(
        self,
        oracle: bool = False,
        seed: int = 0,
        out_file: str | None = None,
        meta: Mapping[str, Any] | None = None,
        collect_device: str = 'gpu',
        prefix: str | None = None,
    ) -> None:
        super().__init__(collect_device, prefix)
        self.oracle = oracle
        self.out_file = out_file
        self.meta = dict(meta or {}, seed=seed)

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        self.head_weights = data_samples[0]['part_weights']
        self.results += [
            Row(
                sample['partial_logits'].numpy().copy(),
                sample['predictions'],
                int(sample['gt_label']),
                sample['domain'],
                sample['is_reference'],
            )
            for sample in data_samples
        ]

    def compute_metrics(self, results: list[Row]) -> dict[str, float]:
        targets: dict[str, list[Row]] = {}
        for row in results:
            if not row.is_reference:
                targets.setdefault(row.domain, []).append(row)
        weights: dict[str, Any] = dict(weighted=[round(each, 4) for each in self.head_weights])
        if references := [row for row in results if row.is_reference]:
            weights['weighted_source'] = best_weights(*_as_arrays(references))

        table: Table = {}
        cache: dict[str, Any] = {}
        for domain, rows in targets.items():
            logits, labels = cache[f'{domain}/logits'], cache[f'{domain}/labels'] = _as_arrays(rows)
            scores = {name: _accuracy(rows, name) for name in rows[0].predictions}
            if references:
                chosen = weights['weighted_source']
                scores['weighted_source'] = weighted_accuracy(logits, labels, chosen)
            if self.oracle:
                chosen = weights[f'weighted_oracle ({domain})'] = best_weights(logits, labels)
                scores['weighted_oracle'] = weighted_accuracy(logits, labels, chosen)
            table[domain] = {name: {'all': score} for name, score in scores.items()}

        table = with_mean(table)
        meta = self.meta | describe_data(self.dataset_meta, targets) | dict(part_weights=weights)
        report(table | {'meta': meta}, self.out_file)
        if self.out_file:
            with atomic_path(Path(self.out_file).with_suffix('.npz')) as draft:
                np.savez(draft, **cache)
        return {
            f'{domain}/{protocol}/all': score
            for domain, protocols in table.items()
            for protocol, scores in protocols.items()
            if (score := scores['all']) is not None
        }


def _accuracy(rows: list[Row], classifier: str) -> float:
    return 100 * sum(row.predictions[classifier] == row.label for row in rows) / len(rows)


def _as_arrays(rows: list[Row]) -> tuple[np.ndarray, np.ndarray]:
    return np.stack([row.partial_logits for row in rows]), np.array([row.label for row in rows])
