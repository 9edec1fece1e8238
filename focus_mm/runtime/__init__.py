"""The fast path for frozen networks on x86 processors: convert once, then run in OpenVINO.

Only ``conversion`` and ``int8`` import torch, so a network that was converted starts without it.
"""

from .converted import ConvertedNetwork, converted_file, is_converted

__all__ = ['ConvertedNetwork', 'converted_file', 'is_converted']
