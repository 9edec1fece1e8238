"""Tether, our own recipe: learn the labels, and keep what a frozen network finds alike."""

from .head import TetherHead
from .hook import TeacherHook

__all__ = ['TeacherHook', 'TetherHead']
