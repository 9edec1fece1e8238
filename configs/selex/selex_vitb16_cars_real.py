_base_ = '../vit/vit_vitb16_cars_real.py'

model = dict(
    neck=dict(type='focus_mm.ClsNeck'), head=dict(type='focus_mm.SelExHead', num_classes=98)
)
default_hooks = dict(source=dict(type='focus_mm.SourceHook'))
