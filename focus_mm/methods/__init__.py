"""The methods beside FoCUS. Configs name them; no other code does."""

from focus_mm import models  # noqa: F401 (first, since it mends mmpretrain's import)

from . import cfsg, regularisers
from .cdad import CDADHead
from .cms import CMSHead
from .cycles import RestartingCosineLR
from .dg2cd import DG2CDHead, EpisodeHook
from .gcd import GCDHead
from .hidisc import HiDISCHead
from .hypcd import HypCDHead
from .infosieve import InfoSieveHead
from .palgcd import PALGCDHead, TwoStageHook
from .selex import SelExHead
from .simgcd import SimGCDHead
from .tether import TeacherHook, TetherHead

__all__ = [
    'CDADHead',
    'CMSHead',
    'DG2CDHead',
    'EpisodeHook',
    'GCDHead',
    'HiDISCHead',
    'HypCDHead',
    'InfoSieveHead',
    'PALGCDHead',
    'RestartingCosineLR',
    'SelExHead',
    'SimGCDHead',
    'TeacherHook',
    'TetherHead',
    'TwoStageHook',
    'cfsg',
    'regularisers',
]
