"""Refuse to test or resume a model under other settings than those that trained it.

A head names in ``free_settings`` those that may always differ from the training. The others
matter only to training, unless they are among its ``tested_settings``.
"""

from collections.abc import Mapping
from typing import Any

from focus_mm.datasets import ViewDataset
from focus_mm.datasets.class_names import name_key
from focus_mm.errors import InputError
from focus_mm.utils.settings import flatten

from .components import class_of

# These change no weight's meaning.
_FREE = ('amp', 'feature', 'blend.', 'backbone.pretrained')
_TRAINING_ONLY = ('head', 'regulariser', 'data_preprocessor.augmentation')
_REMEDY = 'Use the config.py in its work folder, or repeat the options that trained it.'


def check_split(trained: Mapping[str, Any], dataset: ViewDataset) -> None:
    """Compare a dataset with a training's metainfo, so that Old, New and "held out" are true."""
    if 'known_classes' not in trained:
        return
    asked = dataset.metainfo
    before, now = (list(map(name_key, meta['known_classes'])) for meta in (trained, asked))
    if before != now:
        raise InputError(
            f'The model is trained on other known classes ({len(before)}) than this config and '
            f'data give ({len(now)}). {_REMEDY}'
        )
    for setting, default in dataset.split_settings.items():
        _check_equal(setting, trained.get(setting, default), asked[setting])


def check_model(trained: Mapping[str, Any], asked: Mapping[str, Any], resuming: bool) -> None:
    """Compare two model configs. Many settings leave the weights' names and shapes alone."""
    head = class_of(asked.get('head'))
    free = [*_FREE, *(f'head.{name}' for name in getattr(head, 'free_settings', ()))]
    ignored = tuple(f'model.{key}' for key in (*free, *(() if resuming else _TRAINING_ONLY)))
    tested = [f'model.head.{name}' for name in getattr(head, 'tested_settings', ())]
    before, now = (_values(model) for model in (trained, asked))
    for key in sorted(before.keys() | now.keys()):
        if key in tested or not key.startswith(ignored):
            _check_equal(key, before.get(key, 'its default'), now.get(key, 'its default'))


def _values(model: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in flatten(model, 'model')
        if value != {} and not key.endswith('._scope_')
    }


def _check_equal(setting: str, trained: object, asked: object) -> None:
    if trained != asked:
        raise InputError(f'The model is trained with {setting}={trained}, not {asked}. {_REMEDY}')
