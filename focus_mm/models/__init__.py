"""Tensors in; embeddings or losses out."""

from focus_mm.utils import mm_imports  # noqa: F401

from .backbones import Backbone, DiscoveryViT, TimmViT
from .discoverer import CategoryDiscoverer
from .heads import CosineClsHead, UFAHead
from .necks import APLNeck, ClsNeck, DCPDNeck
from .preprocessor import ViewPreprocessor
from .records import Features, Tokens

__all__ = [
    'APLNeck',
    'Backbone',
    'CategoryDiscoverer',
    'ClsNeck',
    'CosineClsHead',
    'DCPDNeck',
    'DiscoveryViT',
    'Features',
    'TimmViT',
    'Tokens',
    'UFAHead',
    'ViewPreprocessor',
]
