"""Make the painting and sketch domains."""

from .domains import generate_domains

__all__ = ['generate_domains']
