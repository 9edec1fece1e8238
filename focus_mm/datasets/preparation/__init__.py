"""Turn a downloaded dataset into ``<data root>/<domain>/<class>/<image>``."""

from .prepare import prepare_dataset

__all__ = ['prepare_dataset']
