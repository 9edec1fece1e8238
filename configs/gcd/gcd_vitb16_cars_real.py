_base_ = '../vit/vit_vitb16_cars_real.py'

# On a CPU the last layer can outweigh a small backbone; model.head.width=4096 is far cheaper.
model = dict(neck=dict(type='focus_mm.ClsNeck'), head=dict(type='focus_mm.GCDHead', num_classes=98))
