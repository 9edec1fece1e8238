"""DG2CD-Net: its head, and the hook of its episodes."""

from .head import DG2CDHead
from .hook import EpisodeHook

__all__ = ['DG2CDHead', 'EpisodeHook']
