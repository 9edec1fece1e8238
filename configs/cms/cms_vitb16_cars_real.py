_base_ = '../vit/vit_vitb16_cars_real.py'

model = dict(
    neck=dict(type='focus_mm.ClsNeck'),
    head=dict(type='focus_mm.CMSHead', num_classes=98),
    feature='head',
)
optim_wrapper = dict(optimizer=dict(lr=0.05))
param_scheduler = dict(eta_min_ratio=5e-3)
default_hooks = dict(source=dict(type='focus_mm.SourceHook'))
