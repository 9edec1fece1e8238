from .contrastive import info_nce, masked_contrastive, prototype_contrastive, sup_con
from .distributed import gather_batch
from .open_space import energy_hinge, free_energy, mean_entropy

__all__ = [
    'energy_hinge',
    'free_energy',
    'gather_batch',
    'info_nce',
    'masked_contrastive',
    'mean_entropy',
    'prototype_contrastive',
    'sup_con',
]
