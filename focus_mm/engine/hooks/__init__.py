"""The hooks that serve every method."""

from .checkpoint import SafeCheckpointHook
from .compile import CompileHook
from .fast_prefix import FastPrefixHook
from .health import HealthHook
from .image_cache import ImageCacheHook
from .log import DeferredLogHook
from .oracle import OracleHook
from .progress import ProgressHook
from .reference import ReferenceHook
from .schedule import ScheduleHook
from .skipped import ReadableTargetsHook
from .source import SourceHook
from .token_cache import TokenCacheHook

__all__ = [
    'CompileHook',
    'DeferredLogHook',
    'FastPrefixHook',
    'HealthHook',
    'ImageCacheHook',
    'OracleHook',
    'ProgressHook',
    'ReadableTargetsHook',
    'ReferenceHook',
    'SafeCheckpointHook',
    'ScheduleHook',
    'SourceHook',
    'TokenCacheHook',
]
