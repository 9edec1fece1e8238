_base_ = '../vit/vit_vitb16_cars_real.py'

model = dict(
    neck=dict(type='focus_mm.ClsNeck'),
    head=dict(type='focus_mm.SimGCDHead', num_classes=98, num_all_classes=196),
)
optim_wrapper = dict(paramwise_cfg=dict(flat_decay_mult=0.0))
