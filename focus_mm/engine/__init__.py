"""What mmengine's Runner lacks: complete configs, safe checkpoints, caches and loading."""

from focus_mm.utils import mm_imports  # noqa: F401
