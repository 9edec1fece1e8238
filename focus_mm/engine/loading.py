"""Load a model to embed images with: from a checkpoint, a config or a backbone's name."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from mmengine import Config
from mmengine.dataset import Compose
from mmengine.registry import DefaultScope
from torch import Tensor

from focus_mm.datasets.images import Levels
from focus_mm.datasets.views import CenterView
from focus_mm.errors import InputError
from focus_mm.models import CategoryDiscoverer
from focus_mm.models.backbones import backbone_config
from focus_mm.registry import DATASETS, MODELS, TRANSFORMS
from focus_mm.utils.devices import choose_device
from focus_mm.utils.settings import typed_settings

from .checkpoints import Checkpoint, load_own_weights, read_checkpoint
from .config import completion
from .config.components import class_of, registered_types
from .config.files import load_config, shipped_configs
from .fast_prefix import speed_up_prefix
from .fingerprints import model_fingerprint, pixel_fingerprint

Device = str | torch.device | None
_LIBRARIES = 'mmengine', 'mmcv', 'mmpretrain', 'torch', 'torchvision', 'builtins'


class LabelledEmbeddings(NamedTuple):
    """(M, D) embeddings of the known classes, with (M,) indices into ``classes``."""

    embeddings: np.ndarray
    labels: np.ndarray
    classes: list[str]


@dataclass(frozen=True)
class LoadedModel:
    """A model in evaluation mode, on its device.

    Attributes:
        model: Its ``backbone.img_size`` and ``embedding_width`` give the shapes below.
        pipeline: The transforms that it was tested with.
        references: Those that training stored after its last epoch.
    """

    model: CategoryDiscoverer
    pipeline: Compose
    references: LabelledEmbeddings | None = None

    def view(self, file: str | Path, levels: Levels | None = None) -> Tensor:
        """Return the (3, H, W) uint8 view of a file, given the ``levels`` of its folder."""
        return self.pipeline(dict(img_path=file, levels=levels))['inputs'][0]

    def speed_up(self, may_convert: bool) -> None:
        """Convert the frozen blocks if ``amp`` allows it. That changes the fingerprint."""
        if self.model.may_be_rough(training=False):
            speed_up_prefix(self.model, may_convert)

    def tokens(self, views: Tensor | np.ndarray) -> Tensor:
        """Run the frozen blocks on (B, 3, H, W) uint8 views, on any device, giving (B, L, D)."""
        batch = self.model.data_preprocessor(dict(inputs=torch.as_tensor(views)[:, None]))
        return self.model.prefix(batch['inputs'])[:, 0]

    @torch.no_grad()
    def embed(self, views: Tensor | np.ndarray) -> np.ndarray:
        """Turn such views into (B, D) float32 unit vectors."""
        return self.model.embed(self.tokens(views)).cpu().numpy()

    @property
    def fingerprint(self) -> str:
        """Changes whenever the embedding of an image would. It reads all the weights."""
        pixels = pixel_fingerprint(self.pipeline.transforms)
        return model_fingerprint(self.model, pixels)


def load_trained(path: str | Path, device: Device = None, amp: bool | None = None) -> LoadedModel:
    """Rebuild a model from its checkpoint alone. Nothing is downloaded, and no code is imported.

    Args:
        path: A checkpoint. If it holds a part of your own, first import the module of that part.
        device: By default a CUDA GPU, or else the CPU.
        amp: True runs the backbone in 16 bits, and False in exact fp32. By default it runs in the
            fastest arithmetic of the device that leaves the embeddings all but unchanged.
    """
    device, checkpoint = choose_device(device), read_checkpoint(path)
    ours = checkpoint['focus_mm']
    config = trusted_settings(
        checkpoint, path, {key: ours[key] for key in ('model', 'test_pipeline')}
    )
    if not (issubclass(class_of(config.get('model')), CategoryDiscoverer) and config.test_pipeline):
        raise InputError(f'{path} holds no CategoryDiscoverer with a test pipeline. Use another.')
    model = build_trusted(config.model)
    load_own_weights(model, checkpoint, path)
    references = None
    if stored := ours.get('references'):
        classes = checkpoint['meta']['dataset_meta']['known_classes']
        arrays = stored['embeddings'].numpy(), stored['labels'].numpy()
        references = LabelledEmbeddings(*arrays, classes)
    with DefaultScope.overwrite_default_scope('mmpretrain'):
        pipeline = Compose(config.test_pipeline)
    return LoadedModel(_placed(model, device, amp), pipeline, references)


def load_pretrained(name: str, device: Device = None, amp: bool | None = None) -> LoadedModel:
    """Build a frozen backbone, whose class token is the embedding.

    Args:
        name: A config's name or file, or whatever ``backbone_config`` takes.
        device: As in ``load_trained``.
        amp: The same.
    """
    if not (name.endswith('.py') or name in shipped_configs()):
        return load_backbone(backbone_config(name), device, amp)
    device, cfg = choose_device(device), load_config(name)
    completion.share_settings(cfg)
    completion.keep_backbone_only(cfg)
    # This refuses a config that names no weights.
    completion.pretrained_name(cfg.model.backbone)
    pipeline = Compose(cfg.test_dataloader.dataset.pipeline)
    return LoadedModel(_placed(MODELS.build(cfg.model), device, amp), pipeline)


def load_backbone(
    backbone: Mapping[str, Any], device: Device, amp: bool | str | None
) -> LoadedModel:
    """Do the same for a backbone's config, which then sees the central crop of an image."""
    device, model = choose_device(device), CategoryDiscoverer(dict(backbone))
    pipeline = Compose([CenterView(model.backbone.img_size[0])])
    return LoadedModel(_placed(model, device, amp), pipeline)


def trusted_settings(
    checkpoint: Checkpoint, path: str | Path, settings: Mapping[str, Any]
) -> Config:
    """Return ``settings`` of a checkpoint to build from, if they name only registered components.

    mmengine would import and call any dotted name that the file gave as a type or a scope.
    """
    ours, settings = checkpoint['focus_mm'], _without_scopes(settings)
    named = {str(each['type']) for each in typed_settings(settings)}
    if foreign := named - {'ImageClassifier', *registered_types(), *_registered_by_user()}:
        modules = ''.join(f' Training imported {module!r}.' for module in ours.get('imports', ()))
        raise InputError(
            f'{path} needs {min(foreign)!r}, which is not registered. If you trust '
            f'the module that registers it, give that with --import, or import it.{modules}'
        )
    return Config(settings)


def build_trusted(settings: Mapping[str, Any]) -> Any:
    """Build a model or a part of one from ``trusted_settings``, without pretrained weights."""
    with DefaultScope.overwrite_default_scope('mmpretrain'):
        return MODELS.build(completion.without_pretrained(settings))


def _registered_by_user() -> set[str]:
    """Name what an imported module has added to the registries of mmengine and mmpretrain."""
    names = set()
    for ours in (MODELS, DATASETS, TRANSFORMS):
        for registry in (ours.parent, ours.parent.children['mmpretrain']):
            for name, kind in registry.module_dict.items():
                if kind.__module__.partition('.')[0] not in _LIBRARIES:
                    names |= {name, f'mmpretrain.{name}'}
    return names


def _without_scopes(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_scopes(item) for key, item in value.items() if key != '_scope_'}
    return type(value)(map(_without_scopes, value)) if isinstance(value, list | tuple) else value


def _placed(model: Any, device: torch.device, amp: bool | str | None) -> CategoryDiscoverer:
    model.to(device).eval()
    model.amp = 'fast' if amp is None else amp
    return model
