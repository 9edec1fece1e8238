_base_ = '../vit/vit_vitb16_cars_real.py'

model = dict(
    neck=dict(type='focus_mm.ClsNeck'), head=dict(type='focus_mm.HiDISCHead', num_classes=98)
)
optim_wrapper = dict(
    optimizer=dict(lr=0.01), paramwise_cfg=dict(custom_keys=dict(curvature=dict(lr_mult=1e-3)))
)
train_cfg = dict(max_epochs=50)
