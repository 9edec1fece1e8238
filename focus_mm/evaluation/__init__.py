"""Scores: all that is computed from target labels."""

from .clustering_metric import ClusteringMetric
from .part_weights import weighted_accuracy
from .scores import score_clusters

__all__ = ['ClusteringMetric', 'score_clusters', 'weighted_accuracy']
