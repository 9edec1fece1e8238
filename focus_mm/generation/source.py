"""The domain that is restyled."""

from dataclasses import dataclass
from pathlib import Path

from PIL import Image

from focus_mm.datasets.images import Levels, read_image

MAX_SIDE = 1024


@dataclass(frozen=True)
class Source:
    folder: Path
    levels: Levels | None
    """One scale for all its deep images, so that their copies stay comparable."""

    def read(self, relative_path: Path) -> Image.Image:
        """Decode an image at the size of its copies."""
        image = read_image(self.folder / relative_path, min_side=MAX_SIDE, levels=self.levels)
        image.thumbnail((MAX_SIDE, MAX_SIDE))
        return image
