"""``discover --train``: learn from the images themselves what does not make a category."""

from .checkpoint import check_train_folder, is_adapter_file, read_adapter, save_adapter
from .learning import adapt, describe_adapter

__all__ = [
    'adapt',
    'check_train_folder',
    'describe_adapter',
    'is_adapter_file',
    'read_adapter',
    'save_adapter',
]
