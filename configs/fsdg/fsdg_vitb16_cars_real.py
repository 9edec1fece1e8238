_base_ = '../focus/focus_vitb16_cars_real.py'

# FoCUS's Table 4: FSDG trains on the known classes, and its fine feature is clustered.
model = dict(
    neck=dict(type='focus_mm.GranularityNeck', num_levels=2),
    head=dict(type='focus_mm.HierarchyHead', ancestors='stanford_cars'),
)
hierarchy = None
# FoCUS gives no settings for it. The single view, the rates and the decay are FSDG's.
train_dataloader = dict(sampler=dict(num_views=1))
optim_wrapper = dict(
    optimizer=dict(lr=0.03, weight_decay=5e-4),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))),
)
