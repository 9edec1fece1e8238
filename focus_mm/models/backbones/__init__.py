from .backbone import Backbone
from .choice import backbone_config, swap_backbone
from .discovery_vit import DiscoveryViT
from .timm_vit import TimmViT

__all__ = ['Backbone', 'DiscoveryViT', 'TimmViT', 'backbone_config', 'swap_backbone']
