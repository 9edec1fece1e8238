# The config of `focus-mm demo`, which also writes its data.
_base_ = 'focus_plus_vitb16_cars_real.py'

model = dict(
    backbone=dict(arch='deit-small', pretrained='vit_small_patch16_224.dino', img_size=96),
    head=dict(num_classes=5),
)
train_dataloader = dict(
    batch_size=30,
    sampler=dict(bank_size=4),
    dataset=dict(benchmark=None, data_root='work_dirs/demo/pictograms', source='printed'),
)
train_cfg = dict(max_epochs=15)
default_hooks = dict(checkpoint=dict(interval=15))
custom_hooks = [dict(type='focus_mm.TokenCacheHook')]
