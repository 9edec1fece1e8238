"""The one model class: any backbone, neck and head."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from mmengine.model import BaseModel
from mmpretrain.structures import DataSample
from torch import Tensor, nn
from torch.nn.functional import normalize

from focus_mm.errors import InputError, check_choice
from focus_mm.registry import MODELS
from focus_mm.utils.devices import autocast_dtype
from focus_mm.utils.settings import arguments_of

from .backbones import Backbone
from .frozen_blend import FrozenBlend
from .heads import BaselineHead
from .losses import entropy, free_energy
from .records import Features


@MODELS.register_module()
class CategoryDiscoverer(BaseModel):
    """Embed images for clustering. The neck is the representation and the head is the method.

    Args:
        backbone: A config of a ``Backbone``, such as ``DiscoveryViT`` or ``TimmViT``.
        neck: Its ``in_channels`` come from the backbone. Without a neck, ``z`` is the class token.
        head: Its ``in_channels`` come from the neck, and its ``token_channels``, if it takes them,
            from the backbone. Only training needs one.
        feature: What is clustered: ``z``, ``cls``, ``part``, ``unprojected`` (whichever of the
            last two the neck projects, or their sum) or ``head`` (the head's own embedding).
            ``auto`` is what a loaded checkpoint was trained with, and else ``unprojected``.
        blend: Arguments of a ``FrozenBlend``, which joins that with the pretrained class token.
        amp: True runs the backbone in 16 bits, False in fp32, and ``fast`` in the fastest
            arithmetic of the device that changes little. By default it trains as with ``fast``,
            and is tested in fp32. The neck, losses and statistics always stay in fp32.
        regulariser: A module that returns further losses when it is called with this model and
            the ``inputs``, ``tokens``, ``features`` and ``data_samples`` of a step.
        data_preprocessor: A config of ``ViewPreprocessor``.
    """

    def __init__(
        self,
        backbone: dict[str, Any],
        neck: dict[str, Any] | None = None,
        head: dict[str, Any] | None = None,
        feature: str = 'z',
        blend: dict[str, Any] | None = None,
        amp: bool | str | None = None,
        data_preprocessor: dict[str, Any] | None = None,
        regulariser: dict[str, Any] | None = None,
    ) -> None:
        network = MODELS.build(backbone)
        if not isinstance(network, Backbone):
            raise InputError(
                f'{type(network).__name__} has no frozen prefix and trained tail. Use '
                'focus_mm.DiscoveryViT, focus_mm.TimmViT or another focus_mm.models.Backbone.'
            )
        expected = dict(network.normalisation._asdict(), type='focus_mm.ViewPreprocessor')
        super().__init__(expected | (data_preprocessor or {}))
        check_choice('feature', feature, ['z', 'cls', 'part', 'unprojected', 'head', 'auto'])
        self.feature = 'unprojected' if feature == 'auto' else feature
        self.amp = check_choice('amp', amp, ['fast']) if isinstance(amp, str) else amp
        self.loss_is_scaled = False
        """Set by an optimiser wrapper that scales the loss, as training in float16 needs."""
        self.backbone = network
        width = self.backbone.embed_dims
        self.neck = MODELS.build({'in_channels': width, **neck}) if neck else None
        self.head = self._build_head(head) if head else None
        self.blend = None if blend is None else FrozenBlend(self.backbone.tail_blocks, **blend)
        self.regulariser = MODELS.build(regulariser) if regulariser else None
        self.needs_patches = bool(self.neck and self.neck.needs_patches)
        if feature == 'part' and not self.needs_patches:
            raise InputError("feature='part' needs a neck with parts, such as focus_mm.DCPDNeck.")
        if feature == 'head' and not hasattr(self.head, 'embed'):
            raise InputError("feature='head' needs a head that embeds, such as focus_mm.CMSHead.")

    def forward(
        self,
        inputs: Tensor | None,
        data_samples: list[DataSample] | None = None,
        mode: str = 'tensor',
        tokens: Tensor | None = None,
    ) -> Any:
        """Run the model on B images in V views.

        Args:
            inputs: (B, V, 3, H, W) normalised images.
            data_samples: One an image.
            mode: ``tensor`` gives ``Features`` with (B, V) leading axes, ``loss`` a dict of
                losses, and ``predict`` the samples with the ``embedding`` of their first view,
                and those of the others as ``further_views``.
            tokens: The result of ``prefix``, in place of ``inputs``.
        """
        check_choice('mode', mode, ['tensor', 'loss', 'predict'])
        tokens = self.tokens_of(inputs, data_samples, tokens)
        if mode == 'predict':
            return self.predict(tokens[:, 0], data_samples, tokens.unbind(1)[1:])
        features = self.features(tokens.flatten(0, 1)).by_view(tokens.shape[1])
        if mode == 'tensor':
            return features
        losses = self.loss(features, data_samples)
        if self.regulariser:
            losses |= self.regulariser(self, inputs, tokens, features, data_samples)
        return losses

    def may_be_rough(self, training: bool) -> bool:
        """Tell whether ``amp`` leaves the arithmetic of this mode to the device."""
        return self.amp == 'fast' or (self.amp is None and training)

    @property
    def stand_in(self) -> Any:
        """What runs in place of the frozen blocks in the model's present mode, if anything."""
        return self.backbone.stand_in if self.may_be_rough(self.training) else None

    @property
    def token_dtype(self) -> torch.dtype:
        """The type in which the backbone runs, in the model's present mode."""
        if not (self.training if self.amp is None else self.amp):
            return torch.float32
        allow_float16 = self.loss_is_scaled or not self.training
        return autocast_dtype(self.backbone.device, self.amp is True, allow_float16)

    @property
    @torch.no_grad()
    def embedding_width(self) -> int:
        shape = 1, self.backbone.num_tokens, self.backbone.embed_dims
        return self.embed(torch.ones(shape, device=self.backbone.device)).shape[1]

    def autocast(self) -> AbstractContextManager[Any]:
        """Return the context in which the backbone runs."""
        if self.token_dtype == torch.float32:
            return nullcontext()
        # With cached casts, the gradients of a batch's chunks would add up in 16 bits.
        return torch.autocast(self.backbone.device.type, self.token_dtype, cache_enabled=False)

    def prefix(self, inputs: Tensor) -> Tensor:
        """Run the frozen blocks: (B, V, 3, H, W) images to (B, V, L, D) tokens."""
        with self.autocast():
            tokens = self.backbone.prefix(inputs.flatten(0, 1), self.may_be_rough(self.training))
        return tokens.to(self.token_dtype).unflatten(0, inputs.shape[:2])

    def tokens_of(
        self,
        inputs: Tensor | None,
        data_samples: list[DataSample] | None = None,
        tokens: Tensor | None = None,
    ) -> Tensor:
        """Return a batch's tokens. Where a cache has lost some, their sample has the pixels."""
        if tokens is None:
            assert inputs is not None
            return self.prefix(inputs)
        for row, sample in enumerate(data_samples or ()):
            if 'uncached' in sample:
                views = self.data_preprocessor(sample.pop('uncached'), self.training)['inputs']
                tokens[row] = self.prefix(views)[0]
        return tokens

    def features(self, tokens: Tensor) -> Features:
        """Run the trained blocks and the neck on (M, L, D) tokens."""
        with self.autocast():
            output = self.backbone.tail(tokens, self.needs_patches)
        if self.neck:
            return self.neck(output)
        return Features(output.cls, None, None, None, normalize(output.cls, dim=-1))

    def class_token(self, tokens: Tensor, blocks: Iterable[nn.Module]) -> Tensor:
        """Run the trained blocks, or copies of them, on (M, L, D) tokens."""
        with self.autocast():
            return self.backbone.tail(tokens, False, list(blocks)).cls

    def unprojected(self, features: Features) -> Tensor:
        """Return what the neck projects: the class token, APL's parts, or DCPD's sum of both."""
        if features.part is None:
            return features.cls
        with_cls = getattr(self.neck, 'with_cls', False)
        return features.cls + features.part if with_cls else features.part

    def for_head(self, features: Features) -> Features:
        """A baseline is written for the class token, whose place a neck's parts take."""
        if isinstance(self.head, BaselineHead):
            return features._replace(cls=self.unprojected(features))
        return features

    def loss(self, features: Features, data_samples: list[DataSample] | None) -> dict[str, Tensor]:
        if self.head is None:
            raise InputError('The model has no head, so it cannot train. Set model.head.')
        # The variance of unit vectors: 0 when all are the same, near 1 when they fill the sphere.
        spread = 1 - features.z.detach().mean((0, 1)).square().sum()
        return self.head.loss(self.for_head(features), data_samples) | {'spread': spread}

    def embed(self, tokens: Tensor) -> Tensor:
        """Turn (M, L, D) tokens into the unit vectors that are clustered."""
        return self._join(*self._trained_and_frozen(tokens))

    def embed_references(self, batches: Iterable[dict[str, Any]]) -> tuple[Tensor, Tensor]:
        """Return the embeddings and labels of labelled source images, and fit the blend to them."""
        features, labels = [], []
        for batch in map(self.data_preprocessor, batches):
            features.append(self._trained_and_frozen(self.tokens_of(**batch)[:, 0]))
            labels += [sample.gt_label for sample in batch['data_samples']]
        trained, *frozen = map(torch.cat, zip(*features, strict=True))
        classes = torch.cat(labels).to(trained.device)
        if self.blend:
            self.blend.calibrate(frozen[0], classes)
        return self._join(trained, *frozen).cpu(), classes.cpu()

    def predict(
        self,
        tokens: Tensor,
        data_samples: list[DataSample] | None,
        further_views: Sequence[Tensor] = (),
    ) -> list[DataSample]:
        """Give each sample its ``embedding``, and a dataset's samples what the head says too."""
        asks_head = bool(data_samples) and hasattr(self.head, 'known_logits')
        features = self.features(tokens) if asks_head else None
        fields = dict(embedding=self._join(*self._trained_and_frozen(tokens, features)))
        if further_views:
            fields['further_views'] = torch.stack(list(map(self.embed, further_views)), dim=1)
        if features:
            fields |= self._verdicts(self.head, self.for_head(features))
        samples = data_samples or [DataSample() for _ in tokens]
        for name, values in fields.items():
            for sample, value in zip(samples, values.cpu(), strict=True):
                sample.set_field(value, name)
        return samples

    def _build_head(self, head: dict[str, Any]) -> Any:
        width = self.backbone.embed_dims
        widths = dict(in_channels=self.neck.out_channels if self.neck else width)
        kind = MODELS.get(head['type']) if isinstance(head['type'], str) else head['type']
        if kind and 'token_channels' in arguments_of(kind):
            widths['token_channels'] = width
        return MODELS.build(widths | head)

    @staticmethod
    def _verdicts(head: Any, features: Features) -> dict[str, Tensor]:
        """Return two scores that rise with novelty, and the head's ``prediction`` if it has one."""
        logits = head.known_logits(features)
        verdicts = dict(entropy=entropy(logits), energy=free_energy(logits, temperature=1.0))
        if hasattr(head, 'assign'):
            verdicts['prediction'] = head.assign(features)
        return verdicts

    def _trained_and_frozen(self, tokens: Tensor, features: Features | None = None) -> list[Tensor]:
        """Return the trained feature, followed by the frozen one if there is a blend."""
        if self.feature == 'cls':
            trained = self.class_token(tokens, self.backbone.tail_blocks)
        else:
            trained = self._clustered(features or self.features(tokens))
        return [trained, self.class_token(tokens, self.blend.blocks)] if self.blend else [trained]

    def _clustered(self, features: Features) -> Tensor:
        if self.head and self.feature == 'head':
            return self.head.embed(self.for_head(features))
        if self.feature == 'unprojected':
            return self.unprojected(features)
        return getattr(features, self.feature)

    def _join(self, trained: Tensor, *frozen: Tensor) -> Tensor:
        return self.blend(trained, *frozen) if self.blend else normalize(trained)
