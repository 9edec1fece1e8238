"""Let new images join the saved categories, or open novel ones. No old image moves."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from focus_mm.clustering import sort_images
from focus_mm.clustering.geometry import spread_rows
from focus_mm.datasets.folders import check_count

from .categories import novel_name, rows_by_category, with_suggestions
from .discovery import Discovery
from .encoders import Named
from .records import JUNK, Category, Hold, Images
from .sorting import as_known, likeness_to_names
from .sources import Inputs, describe_images, list_images

MEMBERS_PER_CATEGORY = 100


def find_new_images(discovery: Discovery, inputs: Inputs) -> tuple[Images, dict[Path, str]]:
    """List the images that the discovery lacks, by whatever path, and what had to be skipped."""
    folder, files, skipped = list_images(inputs)
    # Below the first folder, an image is named from there, as a new run would name it.
    folder = discovery.root if folder.is_relative_to(discovery.root) else folder
    listed, old = describe_images(folder, files), discovery.images
    known = {
        os.path.realpath(old.file(row))
        for row in np.flatnonzero(np.isin(old.sizes, listed.sizes)).tolist()
    }
    paths = set(old.paths)
    from_root = (old.select(np.zeros(0, int)) + listed).paths
    is_new = [
        path not in paths and os.path.realpath(file) not in known
        for path, file in zip(from_root, files, strict=True)
    ]
    new = listed.select(np.flatnonzero(is_new))
    check_count(len(discovery) + len(new.names), discovery.root)
    return new, skipped


def with_images(discovery: Discovery, images: Images, embeddings: np.ndarray) -> Discovery:
    """Sort the new images, with the members of each category as its examples."""
    members = rows_by_category(discovery)
    ids = {discovery.categories[label].name: label for label in sorted(members, reverse=True)}
    rows = np.concatenate(
        [np.zeros(0, int)]
        + [
            each[spread_rows(len(each), MEMBERS_PER_CATEGORY)]
            for label, each in members.items()
            if discovery.categories[label].name != JUNK
        ]
    )
    names = [discovery.categories[label].name for label in discovery.labels[rows].tolist()]
    words = likeness_to_names(discovery, embeddings)
    sorting = sort_images(
        embeddings,
        as_known(discovery.knowledge.examples),
        words if words.keys() - ids.keys() else None,
        earlier=as_known(Named(names, discovery.embeddings[rows])),
    )

    categories, next_id = dict(discovery.categories), discovery.next_id
    taken = {*discovery.knowledge.class_names, *ids}
    known = {each.name for each in categories.values() if each.is_known}
    label_of, cluster_of, trust = [], [], []
    for name, nearest in zip(sorting.names, sorting.nearest, strict=True):
        if name in ids:
            label, own = ids[name], members[ids[name]]
            cluster_of.append(np.bincount(discovery.clusters[own]).argmax())
            # An image can join a category rightly, and the category still be wrong.
            trust.append(discovery.confidence[own].mean())
        else:
            label, next_id = next_id, next_id + 1
            categories[label] = Category(
                name or novel_name(label, bool(discovery.knowledge.class_names), taken),
                is_known=name is not None,
                nearest=nearest if name is None and nearest in known else None,
            )
            cluster_of.append(discovery.clusters.max() + 1 + len(cluster_of))
            trust.append(1.0)
        label_of.append(label)
    new = dict(
        embeddings=embeddings,
        labels=np.array(label_of)[sorting.labels],
        confidence=np.minimum(sorting.confidence, np.array(trust)[sorting.labels]),
        holds=np.full(len(embeddings), Hold.FREE),
        clusters=np.array(cluster_of)[sorting.labels],
    )
    asked = [len(discovery) + row for row in sorting.questions]
    opened = [row for row in asked if new['labels'][row - len(discovery)] >= discovery.next_id]
    first = opened[: next_id - discovery.next_id]
    joined = replace(
        discovery,
        **{name: np.concatenate([getattr(discovery, name), more]) for name, more in new.items()},  # type: ignore[arg-type]
        images=discovery.images + images,
        categories=categories,
        questions=list(dict.fromkeys([*first, *discovery.questions, *asked])),
        next_id=next_id,
        groundwork=None,
    )
    # The old rows stay as they are, suggestions included.
    return replace(joined, categories=with_suggestions(joined).categories | discovery.categories)
