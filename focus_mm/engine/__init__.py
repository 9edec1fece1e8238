"""What mmengine's Runner lacks."""

from .checkpoint_hook import SafeCheckpointHook
from .reference_hook import ReferenceHook
from .step_hooks import HealthHook, ProgressHook, ScheduleHook
from .token_cache_hook import TokenCacheHook

__all__ = [
    'HealthHook',
    'ProgressHook',
    'ReferenceHook',
    'SafeCheckpointHook',
    'ScheduleHook',
    'TokenCacheHook',
]
