"""The result of discovering categories in a folder."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from focus_mm.clustering import Clustering
from focus_mm.visualization import ClusterInfo


@dataclass(frozen=True, eq=False)
class Discovery:
    """N images in K clusters. Like any inferencer's result, it is a sequence of one dict an image.

    Attributes:
        root: The folder to which ``paths`` are relative.
        paths: The images that could be read.
        embeddings: (N, D), of unit length.
        clustering: The cluster and confidence of each image, and the evidence for K.
        clusters: The name, status and nearest known class of each cluster.
        known_classes: Their names, if labelled images or a checkpoint gave any.
        skipped: The path of each unreadable file, with the reason.
        model: Says which weights made the embeddings.
    """

    root: Path
    paths: list[str]
    embeddings: np.ndarray
    clustering: Clustering
    clusters: list[ClusterInfo]
    known_classes: list[str]
    skipped: list[tuple[str, str]]
    model: str

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        cluster = int(self.clustering.labels[index])
        return dict(
            path=self.paths[index],
            cluster=cluster,
            name=self.clusters[cluster].name,
            status=self.clusters[cluster].status,
            confidence=round(float(self.clustering.confidence[index]), 4),
        )

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (self[index] for index in range(len(self)))
