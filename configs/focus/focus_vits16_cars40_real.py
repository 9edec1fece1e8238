_base_ = 'focus_vitb16_cars_real.py'

# Sized for a CPU: a small backbone, and a bank of 8 cached views an image.
model = dict(
    backbone=dict(arch='deit-small', pretrained='vit_small_patch16_224.dino'),
    head=dict(num_classes=20),
)
train_dataloader = dict(sampler=dict(bank_size=8), dataset=dict(classes=40, num_known=20))
train_cfg = dict(max_epochs=30)
custom_hooks = [dict(type='focus_mm.TokenCacheHook')]
