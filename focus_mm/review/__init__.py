"""The page on which a user corrects a result. It calls the same ``Result`` as the commands."""

from .server import ReviewServer

__all__ = ['ReviewServer']
