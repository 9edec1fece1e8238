"""Describe a result to the page: its clusters, its verdict, its images and its map."""

from typing import Any

import numpy as np

from focus_mm.clustering.geometry import spread_rows
from focus_mm.discovery import Discovery
from focus_mm.discovery.records import Hold
from focus_mm.discovery.verdict import judge
from focus_mm.visualization.embedding_map import place

from .session import Snapshot

MOST_ON_MAP = 10_000


def describe_state(snapshot: Snapshot) -> dict[str, Any]:
    """The clusters go as columns, which keeps this quick for thousands of them."""
    now = snapshot.discovery
    ids = list(now.categories)
    names, is_known, nearest, suggestions = zip(*now.categories.values(), strict=True)
    sizes = np.bincount(now.labels)
    checked = np.bincount(now.labels[is_checked(now)], minlength=len(sizes))
    verdict = judge(now)
    return dict(
        revision=snapshot.revision,
        imagesKey=snapshot.images_key,
        lastChange=snapshot.last_change,
        folder=now.root.name,
        numImages=len(now),
        numSkipped=len(now.skipped),
        knowsWords=now.joint.text_member is not None,
        unmatchedClasses=verdict.unmatched_classes,
        verdict=dict(
            grade=verdict.grade, accuracy=verdict.expected_accuracy, reasons=verdict.reasons
        ),
        clusters=dict(
            id=ids,
            name=names,
            isKnown=is_known,
            nearest=nearest,
            suggestion=suggestions,
            size=sizes[ids].tolist(),
            checked=checked[ids].tolist(),
        ),
    )


def describe_rows(discovery: Discovery, rows: np.ndarray) -> list[dict[str, Any]]:
    return [
        dict(row=row, path=discovery.paths[row], cluster=label, confidence=chance, checked=checked)
        for row, label, chance, checked in zip(
            rows.tolist(),
            discovery.labels[rows].tolist(),
            discovery.confidence[rows].round(3).tolist(),
            is_checked(discovery, rows).tolist(),
            strict=True,
        )
    ]


def is_checked(discovery: Discovery, rows: np.ndarray | slice = np.s_[:]) -> np.ndarray:
    """Tell which images the user has answered for, or had labelled beforehand."""
    return discovery.holds[rows] > int(Hold.ANCHOR)


class Map:
    """The report's map, with more images on it. Its positions last while the images do."""

    def __init__(self) -> None:
        self._positions: dict[str, np.ndarray] = {}

    def describe(self, snapshot: Snapshot) -> dict[str, list[float]]:
        now = snapshot.discovery
        rows = spread_rows(len(now), MOST_ON_MAP)
        if (positions := self._positions.get(snapshot.images_key)) is None:
            positions = place(now.embeddings, rows)
            self._positions = {snapshot.images_key: positions}
        x, y = positions.T.tolist()
        return dict(row=rows.tolist(), x=x, y=y, cluster=now.labels[rows].tolist())
