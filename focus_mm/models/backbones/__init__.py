from .discovery_vit import DiscoveryViT
from .timm_weights import backbone_config

__all__ = ['DiscoveryViT', 'backbone_config']
