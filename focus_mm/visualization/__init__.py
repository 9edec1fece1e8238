"""The HTML report of a discovery run. The analyses' figures are in ``charts`` and ``pictures``."""

from .galleries import ClusterInfo, make_thumbnails
from .report import write_report

__all__ = ['ClusterInfo', 'make_thumbnails', 'write_report']
