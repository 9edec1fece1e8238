"""Write the report: one HTML file that needs no network and no script."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

import jinja2
import numpy as np

from focus_mm.clustering import CountSearch
from focus_mm.errors import counted

from .embedding_map import lay_out_map
from .galleries import ClusterInfo, choose_galleries, thumbnail_side
from .search_chart import lay_out_search

MAX_SKIPPED = 500


class Judgement(Protocol):
    @property
    def grade(self) -> str:
        """``good``, ``mixed`` or ``poor``."""

    @property
    def reasons(self) -> Sequence[str]: ...

    @property
    def next_step(self) -> str: ...


def write_report(
    file: Path,
    *,
    paths: Sequence[str],
    embeddings: np.ndarray,
    labels: np.ndarray,
    confidence: np.ndarray,
    clusters: Mapping[int, ClusterInfo],
    thumbnails: Callable[[Sequence[int], int], Sequence[str | None]],
    facts: Mapping[str, str],
    verdict: Judgement,
    search: CountSearch | None,
    skipped: Sequence[tuple[str, str]],
) -> None:
    """Write the page that shows a clustering of N images.

    Its size is bounded whatever N is, and it says so wherever it shows only a part.

    Args:
        file: The HTML file to write.
        paths: The name to show for each image.
        embeddings: (N, D), for the map.
        labels: (N,) keys of ``clusters``.
        confidence: (N,) from 0 to 1, the chance that an image is in the right cluster.
        clusters: The name and status of each cluster.
        thumbnails: Given the rows that are shown and a side, it returns what ``make_thumbnails``
            does. None leaves a marked gap.
        facts: Further lines of the summary, such as the folder and the model.
        verdict: How far the result can be trusted.
        search: How the number of clusters was estimated, or None if it was given.
        skipped: The path of each file that was left out, and the reason.
    """
    if not 0 < len(paths) == len(embeddings) == len(labels) == len(confidence):
        raise ValueError(
            'A report needs at least one image, and a row of each array per image. Got '
            f'{len(paths)} paths, {len(embeddings)} embeddings, {len(labels)} labels and '
            f'{len(confidence)} confidences.'
        )
    if not np.isin(labels, list(clusters)).all():
        raise ValueError('Every label must be a key of clusters.')

    galleries = choose_galleries(labels, confidence, clusters)
    known = [label for label, cluster in clusters.items() if cluster.status == 'known']
    shown = [row for gallery in galleries for row in gallery.typical + gallery.atypical]
    to_pin = [gallery.label for gallery in galleries]
    page = _template().render(
        paths=paths,
        confidence=confidence,
        clusters=clusters,
        facts=facts,
        verdict=verdict,
        has_reference=bool(known) or any(cluster.nearest_known for cluster in clusters.values()),
        num_known=len(known),
        num_known_images=int(np.isin(labels, known).sum()),
        galleries=galleries,
        thumbnails=dict(zip(shown, thumbnails(shown, thumbnail_side(galleries)), strict=True)),
        embedding_map=lay_out_map(embeddings, labels, to_pin),
        search=search,
        chart=None if search is None else lay_out_search(search, len(clusters)),
        skipped=skipped[:MAX_SKIPPED],
        num_skipped=len(skipped),
    )
    # File names that are not UTF-8 reach Python as lone surrogates.
    file.write_text(page, encoding='utf-8', errors='backslashreplace')


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, '.'),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters['number'] = '{:,}'.format
    environment.filters['counted'] = counted
    return environment.get_template('report.html')
