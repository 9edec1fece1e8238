from .cosine_head import CosineClsHead
from .ufa_head import UFAHead

__all__ = ['CosineClsHead', 'UFAHead']
