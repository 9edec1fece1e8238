"""Scores. The only code that reads target labels."""

from .clustering_metric import ClusteringMetric
from .scores import score_clusters
from .table import format_results

__all__ = ['ClusteringMetric', 'format_results', 'score_clusters']
