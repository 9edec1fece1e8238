"""Open the encoder that a name stands for."""

from .cards import find_card
from .encoder import Arithmetic, Encoder
from .pretrained import PretrainedEncoder

LIGHT_ENCODER = 'vit_small_patch14_dinov2.lvd142m'
DEFAULT_ENCODERS = 'timm/ViT-B-16-SigLIP2', LIGHT_ENCODER


def open_encoder(name: str, arithmetic: Arithmetic) -> Encoder:
    """Open an encoder, downloading its weights if need be.

    Args:
        name: A timm name; a folder or hub repository in timm's or open_clip's format, or the
            weights file in such a folder; a bare file of a ViT's weights; or a checkpoint or a
            config of ours. ``NAME@SIZE`` sets the side of a pretrained model's input.
        arithmetic: Where and how it is to run.
    """
    if card := find_card(name):
        return PretrainedEncoder(card, arithmetic)
    # Only these need OpenMMLab, which takes seconds to import.
    from .trained import TrainedEncoder

    return TrainedEncoder(name, arithmetic)
