"""What a frozen teacher says of the training images."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import normalize

from focus_mm.clustering import discover
from focus_mm.datasets.view_dataset import UNLABELLED

NO_CLUSTER = -1


class Lesson(NamedTuple):
    """A row for each of N images.

    Attributes:
        vectors: (N, E) the teacher's, of unit length.
        clusters: (N,) within an unlabelled image's domain, and ``NO_CLUSTER`` for a labelled one.
        domains: (N,) only images of one domain are compared, since style would outweigh content.
    """

    vectors: Tensor
    clusters: Tensor
    domains: Tensor

    def likeness(self, cluster_share: float) -> Tensor:
        """Return the (N, N) cosines. Between unlabelled images, sharing a cluster counts too."""
        cosines = self.vectors @ self.vectors.T
        together = (self.clusters[:, None] == self.clusters).to(cosines.dtype)
        return cosines.lerp(together, cluster_share * (self.clusters != NO_CLUSTER)[:, None])


def prepare_lesson(vectors: Tensor, labels: Tensor, domains: Tensor) -> Lesson:
    """Cluster each domain's unlabelled images, into as many clusters as there seem to be."""
    is_labelled = labels != UNLABELLED
    known = vectors[is_labelled].numpy(), labels[is_labelled].numpy()
    lesson = Lesson(vectors.clone(), torch.full_like(labels, NO_CLUSTER), domains)
    for domain in domains[~is_labelled].unique():
        rows = ~is_labelled & (domains == domain)
        lesson.clusters[rows] = torch.from_numpy(discover(vectors[rows], known=known).labels).long()
        # What all of a domain's images share says nothing about their classes.
        lesson.vectors[rows] = normalize(vectors[rows] - vectors[rows].mean(0))
    return lesson
