"""Refuse to test or resume a model under other settings than those that trained it."""

from collections.abc import Iterator, Mapping
from typing import Any

from focus_mm.utils.errors import InputError

# These may differ from the training: they change no weight's meaning.
_FREE = (
    *('model.amp', 'model.feature', 'model.blend.', 'model.backbone.pretrained'),
    *('model.head.classifier', 'model.head.part_weights', 'model.head.keep_bias'),
)
_TRAINING_ONLY = ('model.head.', 'model.regulariser', 'model.data_preprocessor.augmentation')
_READ_IN_TESTS = ('model.head.ratio',)
_REMEDY = 'Use the config.py in its work folder, or repeat the options that trained it.'


def check_split(trained: Mapping[str, Any], asked: Mapping[str, Any]) -> None:
    """Compare two datasets' metainfo, so that Old, New and "held out" mean what they say."""
    if 'known_classes' not in trained:
        return
    if trained['known_classes'] != asked['known_classes']:
        raise InputError(
            f'The model is trained on other known classes ({len(trained["known_classes"])}) '
            f'than this config and data give ({len(asked["known_classes"])}). {_REMEDY}'
        )
    for setting in ('source', 'holdout'):
        _check_equal(setting, trained[setting], asked[setting])
    # Not every dataset or checkpoint has these.
    for setting, default in dict(tuning=0, extra_domains=[]).items():
        _check_equal(setting, trained.get(setting, default), asked.get(setting, default))


def check_model(trained: Mapping[str, Any], asked: Mapping[str, Any], resuming: bool) -> None:
    """Compare two model configs. Many settings leave the weights' names and shapes alone."""
    before, now = dict(_flatten('model', trained)), dict(_flatten('model', asked))
    ignored = _FREE if resuming else _FREE + _TRAINING_ONLY
    for key in sorted(before.keys() | now.keys()):
        if key in _READ_IN_TESTS or not key.startswith(ignored):
            _check_equal(key, before.get(key, 'its default'), now.get(key, 'its default'))


def _check_equal(setting: str, trained: object, asked: object) -> None:
    if trained != asked:
        raise InputError(f'The model is trained with {setting}={trained}, not {asked}. {_REMEDY}')


def _flatten(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Mapping):
        for name, item in value.items():
            yield from _flatten(f'{key}.{name}', item)
    else:
        yield key, list(value) if isinstance(value, tuple) else value
