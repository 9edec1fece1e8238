"""What a sorting found out about the images alone, so that sorting again need not find it anew."""

from typing import NamedTuple

import numpy as np

from .bursts import one_of_each
from .inputs import Examples
from .layout import Layout
from .sample import Sample, examples_in, find_twins
from .space import Space


class Groundwork(NamedTuple):
    """The costly parts of a ``Sample`` of all N images, and of its ``Layout``.

    Attributes:
        axes: (D, E) of the working space.
        scene_of: (N,) each image's scene, among S.
        layout_origin: (E,).
        layout_axes: (E, F).
        neighbours: (S, 10) in the layout.
    """

    axes: np.ndarray
    scene_of: np.ndarray
    layout_origin: np.ndarray
    layout_axes: np.ndarray
    neighbours: np.ndarray

    def resume(self, points: np.ndarray, known: Examples | None) -> tuple[Sample, Layout] | None:
        """Rebuild both for the same (N, D) unit ``points``, with the present examples.

        Give None if two classes were given to what was taken for one scene.
        """
        space = Space(np.zeros(len(self.axes), np.float32), self.axes)
        scenes = one_of_each(space(points), self.scene_of)
        sample = Sample(space, scenes, examples_in(space, known), self.scene_of)
        if known is not None and len(scenes) < len(points):
            twins, classes = find_twins(points, known, sample)
            if len(set(zip(twins, classes, strict=True))) > len(set(twins)):
                return None
        return sample, Layout(scenes, Space(self.layout_origin, self.layout_axes), self.neighbours)


def groundwork_of(sample: Sample, layout: Layout) -> Groundwork | None:
    """A sample that leaves images out is not kept: the next must take in the answered ones."""
    if layout.space is None or (sample.scene_of < 0).any():
        return None
    origin, axes = layout.space.origin, layout.space.axes
    return Groundwork(sample.space.axes, sample.scene_of, origin, axes, layout.neighbours)
