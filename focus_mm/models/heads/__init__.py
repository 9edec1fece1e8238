from .baseline_head import BaselineHead, Batch
from .cosine_head import CosineClsHead
from .ufa_head import UFAHead

__all__ = ['BaselineHead', 'Batch', 'CosineClsHead', 'UFAHead']
