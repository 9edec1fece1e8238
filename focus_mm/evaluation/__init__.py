"""Scores: all that is computed from target labels."""

from .clustering_metric import ClusteringMetric
from .part_weights import weighted_accuracy
from .scores import score_clusters
from .table import format_results

__all__ = [
    'ClusteringMetric',
    'format_results',
    'score_clusters',
    'weighted_accuracy',
]
