"""Did a generated image keep its identity? Let it search the source domain for its original."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sklearn.metrics import pairwise_distances_chunked

from focus_mm.datasets.images import read_image
from focus_mm.engine.loading import LoadedModel
from focus_mm.visualization.pictures import Picture, draw_pictures

from .batches import batches
from .copies import Domain, paired_rows
from .outputs import Results

_MAX_DRAWN = 12


class Retrieval(NamedTuple):
    """What each of Q images finds among the source images. Every field is (Q,)."""

    rank: np.ndarray
    """Of its own source; 1 is the nearest."""
    cosine: np.ndarray
    """With its own source."""
    nearest: np.ndarray
    nearest_other: np.ndarray
    """The nearest source image apart from its own."""

    def worst(self, count: int) -> list[int]:
        """Return the images whose source ranks lowest, and among equals is least similar."""
        return np.lexsort((self.cosine, -self.rank))[:count].tolist()


def retrieve(queries: np.ndarray, sources: np.ndarray, own: Sequence[int]) -> Retrieval:
    """Search (S, D) unit embeddings for (Q, D) others, each made from the source ``own`` names."""
    own_rows = np.asarray(own)

    def compare(distances: np.ndarray, start: int) -> tuple[np.ndarray, ...]:
        rows, columns = np.arange(len(distances)), own_rows[start : start + len(distances)]
        to_own = distances[rows, columns]
        distances[rows, columns] = np.inf
        # Its own source wins a tie: datasets hold duplicates, some under another class.
        rank, other = 1 + (distances < to_own[:, None]).sum(1), distances.argmin(1)
        return rank, 1 - to_own, np.where(rank == 1, columns, other), other

    # A rank needs every distance, and not only the nearest.
    chunks = pairwise_distances_chunked(queries, sources, reduce_func=compare, metric='cosine')
    return Retrieval(*map(np.concatenate, zip(*chunks, strict=True)))


def identity_scores(
    found: Retrieval, own: Sequence[int], classes: Sequence[str]
) -> dict[str, float]:
    """Rate a retrieval in per cent, given the class of each source image."""
    labels = np.asarray(classes)
    hits = dict(
        own_source=found.rank == 1,
        own_class=labels[found.nearest] == labels[own],
        own_class_without_source=labels[found.nearest_other] == labels[own],
    )
    return {name: 100 * float(hit.mean()) for name, hit in hits.items()}


def check_identity(
    model: LoadedModel, source: Domain, copies: Sequence[Domain], num_worst: int
) -> Results:
    """Return the ``identity`` scores of each domain, and its ``worst`` images."""
    files = source.files
    gallery = _embed(model, files, source)
    # What the features can do without any change of style.
    itself = range(len(files))
    ceiling = identity_scores(retrieve(gallery, gallery, itself), itself, source.classes)
    scores, worst = {source.name: ceiling}, {}
    for copy in copies:
        own, rows = paired_rows(source, copy)
        queries = [copy.files[row] for row in rows]
        found = retrieve(_embed(model, queries, copy), gallery, own)
        scores[copy.name] = identity_scores(found, own, source.classes)
        worst[copy.name] = [
            dict(
                image=copy.within(queries[query]),
                source=source.within(files[own[query]]),
                nearest=source.within(files[found.nearest[query]]),
                rank=int(found.rank[query]),
                cosine=float(found.cosine[query]),
            )
            for query in found.worst(num_worst)
        ]
    return dict(identity=scores, worst=worst)


def _embed(model: LoadedModel, files: Sequence[Path], domain: Domain) -> np.ndarray:
    views = batches(files, partial(model.view, levels=domain.levels), 'Embedding')
    return np.concatenate([model.embed(batch) for batch in views])


def draw_worst(
    file: Path, worst: Sequence[Mapping[str, Any]], source: Domain, copy: Domain, caption: str
) -> None:
    """Draw each of a domain's worst images beside its source, and beside what it found."""

    def picture(domain: Domain, name: str, title: str) -> Picture:
        return Picture(read_image(domain.folder / name, 256, domain.levels), f'{title}\n{name}')

    rows = [
        [
            picture(copy, entry['image'], copy.name),
            picture(source, entry['source'], f'its source, at rank {entry["rank"]}'),
            picture(source, entry['nearest'], 'the nearest source image'),
        ]
        for entry in worst[:_MAX_DRAWN]
    ]
    draw_pictures(file, rows, caption)
