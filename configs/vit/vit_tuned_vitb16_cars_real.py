# Plain fine-tuning: cross-entropy on the class token, with GCD's schedule.
_base_ = 'vit_vitb16_cars_real.py'

model = dict(head=dict(type='focus_mm.CosineClsHead', num_classes=98))
