"""Encoders turn images, and perhaps texts, into vectors. Each loads only when it has work."""

from .choice import DEFAULT_ENCODERS, LIGHT_ENCODER, open_encoder
from .encoder import Arithmetic, Encoder, Named
from .texts import NOUN_PROMPT, TextEncoder

__all__ = [
    'DEFAULT_ENCODERS',
    'LIGHT_ENCODER',
    'NOUN_PROMPT',
    'Arithmetic',
    'Encoder',
    'Named',
    'TextEncoder',
    'open_encoder',
]
