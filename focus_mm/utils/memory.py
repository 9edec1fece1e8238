"""Tune the allocator of a process that runs a model on the CPU."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def keep_freed_memory(device: object = 'cpu') -> None:
    """Stop glibc handing each large tensor back to the system, only to fault it in again.

    It holds for the whole process, so commands call it and library functions do not.

    Args:
        device: Where the model runs. Anywhere but on the CPU, nothing is changed.
    """
    if platform.libc_ver()[0] == 'glibc' and str(device).startswith('cpu'):
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
