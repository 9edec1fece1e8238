_base_ = '../vit/vit_vitb16_cars_real.py'

model = dict(
    neck=dict(type='focus_mm.ClsNeck'), head=dict(type='focus_mm.InfoSieveHead', num_classes=98)
)
optim_wrapper = dict(optimizer=dict(weight_decay=1e-4))
