"""Fill in what follows from a config's other settings, from the data, or from a checkpoint.

Every head is told ``num_classes``, and ``num_all_classes`` if it has that argument. A head that
needs more names those settings in ``data_settings``, and has two class methods:
``settings_from_data(cfg, dataset)`` returns them, and ``fit_model(model)`` then fits the rest of
the model's config to them, and returns any warnings.
"""

from collections.abc import Mapping
from typing import Any

from mmengine import Config

from focus_mm.datasets import ViewDataset
from focus_mm.datasets.views import Views
from focus_mm.errors import InputError
from focus_mm.models import CategoryDiscoverer, ViewPreprocessor
from focus_mm.registry import DATASETS, TRANSFORMS
from focus_mm.utils.settings import arguments_of

from .components import class_of, registered_types

LOADERS = ('train_dataloader', 'val_dataloader', 'test_dataloader')
OF_ONE_LOADER = ('type', 'split', 'pipeline', 'indices')
"""The settings of a dataset that validation and test do not take from training."""


def uses_our_dataset(loader: Mapping[str, Any] | None) -> bool:
    return bool(loader and issubclass(class_of(loader['dataset'], DATASETS), ViewDataset))


def share_settings(cfg: Config) -> None:
    """Copy the settings that are stated once to the places that need them.

    Validation and test take their data and split from the training dataset, so that the three
    cannot disagree by accident. Views take their size from the backbone.
    """
    training = cfg.train_dataloader.dataset if uses_our_dataset(cfg.get(LOADERS[0])) else {}
    shared = {key: value for key, value in training.items() if key not in OF_ONE_LOADER}
    for loader in filter(uses_our_dataset, map(cfg.get, LOADERS)):
        taken = arguments_of(class_of(loader.dataset, DATASETS))
        loader.dataset = {key: shared[key] for key in shared if key in taken} | loader.dataset
        for transform in loader.dataset.get('pipeline', ()):
            if issubclass(class_of(transform, TRANSFORMS), Views):
                transform.setdefault('size', cfg.model.backbone.get('img_size', 224))


def drop_validation(cfg: Config) -> None:
    """The Runner wants all three settings, or none."""
    cfg.val_cfg = cfg.val_dataloader = cfg.val_evaluator = None


def drop_other_heads_settings(cfg: Mapping[str, Any]) -> None:
    """Let one option swap the head, though the config states what the first takes from the data."""
    head = cfg['model'].get('head') or {}
    if (kind := class_of(head)) is not object:
        of_any = {name for each in registered_types().values() for name in _data_settings(each)}
        for name in of_any - set(_data_settings(kind)) - set(arguments_of(kind)):
            head.pop(name, None)


def fit_to_data(cfg: Config, dataset: ViewDataset) -> list[str]:
    """Complete the model from the training data, and return any warnings."""
    known, novel = dataset.classes.known, dataset.classes.novel
    facts = dict(num_classes=len(known), num_all_classes=len(known + novel))
    if hasattr(kind := class_of(cfg.model.get('head')), 'settings_from_data'):
        facts |= kind.settings_from_data(cfg, dataset)
    return _tell_head(cfg.model, facts)


def fit_to_checkpoint(cfg: Config, trained: Mapping[str, Any]) -> None:
    """Complete the model from the config ``trained`` that a checkpoint holds."""
    stated = trained.get('data_preprocessor') or {}
    _default_normalisation(cfg.model, {key: stated[key] for key in stated.keys() & {'mean', 'std'}})
    _tell_head(cfg.model, trained.get('head') or {})


def settle_feature(cfg: Config, trained: Mapping[str, Any] | None) -> None:
    """Replace ``auto``, so that the checkpoint and the results say what is clustered."""
    if cfg.model.get('feature') == 'auto':
        cfg.model.feature = trained.get('feature', 'z') if trained else 'unprojected'


def fit_normalisation(cfg: Config) -> None:
    """Ask the backbone what it expects, for a model such as mmpretrain's that does not ask."""
    if hasattr(kind := class_of(backbone := cfg.model.get('backbone')), 'normalisation_for'):
        expected = kind.normalisation_for(backbone)
        _default_normalisation(cfg.model, {} if expected.is_imagenet else expected._asdict())


def without_pretrained(model: Mapping[str, Any]) -> dict[str, Any]:
    """Return a model's config that fetches no weights, since a checkpoint will replace them."""
    kind = class_of(model.get('backbone'))
    if kind in registered_types().values() and 'pretrained' in arguments_of(kind):
        return dict(model, backbone=dict(model['backbone'], pretrained=None))
    return dict(model)


def keep_backbone_only(cfg: Config) -> None:
    """Reduce the model to its pretrained class token."""
    if not issubclass(class_of(cfg.model), CategoryDiscoverer):
        raise InputError(f'This {cfg.model.type} is of no use untrained. Give a checkpoint.')
    cfg.model.update(neck=None, head=None, feature='cls', blend=None, regulariser=None)


def pretrained_name(backbone: Mapping[str, Any]) -> str:
    """Name the weights that a backbone's config starts from."""
    if not (pretrained := backbone.get('pretrained', 'model_name' in backbone)):
        raise InputError('There are no weights. Give a checkpoint, or model.backbone.pretrained.')
    return backbone['model_name'] if pretrained is True else pretrained


def _data_settings(kind: Any) -> list[str]:
    is_open = isinstance(kind, type) and 'num_all_classes' in arguments_of(kind)
    return ['num_classes', *['num_all_classes'] * is_open, *getattr(kind, 'data_settings', ())]


def _tell_head(model: Any, facts: Mapping[str, Any]) -> list[str]:
    if not (head := model.get('head')):
        return []
    kind = class_of(head)
    head.update({name: facts[name] for name in _data_settings(kind) if name in facts})
    knows_all = facts.keys() >= set(_data_settings(kind))
    return kind.fit_model(model) if knows_all and hasattr(kind, 'fit_model') else []


def _default_normalisation(model: Any, values: Mapping[str, Any]) -> None:
    stated = model.get('data_preprocessor') or {}
    is_ours = issubclass(class_of(stated), ViewPreprocessor)
    if values and (is_ours or issubclass(class_of(model), CategoryDiscoverer)):
        model.data_preprocessor = {**values, **stated}
