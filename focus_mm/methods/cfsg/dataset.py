"""The data of domain generalisation: the same classes in every domain."""

from collections.abc import Iterator
from typing import Any, ClassVar

from focus_mm.datasets.splits import ClassSplit, is_held_out
from focus_mm.datasets.tri_domain import TriDomainDataset
from focus_mm.datasets.view_dataset import Record
from focus_mm.errors import InputError
from focus_mm.registry import DATASETS


@DATASETS.register_module()
class ClosedSetDataset(TriDomainDataset):
    """A ``TriDomainDataset`` whose classes are all known.

    With a ``holdout``, it scores every target image but the copies of those that were not held
    out. A target that is no copy of the source is thus scored whole.

    Args:
        tuning: A further share of the source to keep out of training. These images are the
            references, on which ``ClosedSetMetric`` chooses the part weights.
        **settings: Those of ``TriDomainDataset``.
    """

    split_settings: ClassVar = dict(TriDomainDataset.split_settings, tuning=0)

    def __init__(self, tuning: float = 0.0, **settings: Any) -> None:
        if not 0 <= tuning < 1:
            raise InputError(f'tuning is {tuning}. It is a share, from 0 to below 1.')
        self.tuning = tuning
        super().__init__(**settings)

    def load_data_list(self) -> list[Record]:
        self.classes = ClassSplit(self.classes.known + self.classes.novel, novel=[])
        by_class = self._training_records()
        self._not_held_out = {record['original'] for records in by_class for record in records}
        references = {
            record['original']: record | {'is_reference': True}
            for records in by_class
            # Each class keeps an image to train on.
            for record in records[1:]
            if is_held_out(record['original'], self.holdout + self.tuning)
        }
        if self.split == 'train':
            return [each for each in super().load_data_list() if each['original'] not in references]
        return (self._target_records() if self.split == 'test' else []) + list(references.values())

    def _records(self, domain: str, label: int, name: str) -> Iterator[Record]:
        for record in super()._records(domain, label, name):
            if self.holdout and domain != self.source:
                record['held_out'] = record['original'] not in self._not_held_out
            yield record

    def _describe(self) -> dict[str, Any]:
        return super()._describe() | dict(tuning=self.tuning)
