default_scope = 'mmpretrain'
# It fits the class counts and the hierarchy to your data, and the loaders to your machine.
runner_type = 'focus_mm.FocusRunner'

default_hooks = dict(
    runtime_info=dict(type='focus_mm.DeferredLogHook'),
    logger=dict(type='LoggerHook', interval=50),
    checkpoint=dict(type='focus_mm.SafeCheckpointHook', interval=1, max_keep_ckpts=1),
    schedule=dict(type='focus_mm.ScheduleHook'),
    health=dict(type='focus_mm.HealthHook'),
    references=dict(type='focus_mm.ReferenceHook'),
    readable=dict(type='focus_mm.ReadableTargetsHook'),
    images=dict(type='focus_mm.ImageCacheHook'),
    compile=dict(type='focus_mm.CompileHook'),
)
env_cfg = dict(cudnn_benchmark=False, dist_cfg=dict(backend='nccl'))
randomness = dict(seed=0)
log_level = 'INFO'
load_from = None
resume = False
