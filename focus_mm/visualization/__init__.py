"""The HTML report of a discovery run. The analyses' figures are in ``charts`` and ``pictures``."""

from .galleries import ClusterInfo, make_thumbnails
from .report import write_report
from .search_chart import SearchEvidence

__all__ = ['ClusterInfo', 'SearchEvidence', 'make_thumbnails', 'write_report']
