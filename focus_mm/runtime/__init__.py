"""The fast path for frozen networks on x86 processors: convert once, then run without torch.

Each ``by_*`` module has one library's ``SUFFIX``, ``save`` and ``Session``.
"""
