_base_ = 'cfsg_r50_cub_paintings_photo.py'

# Sized for a CPU: one small backbone, small images and a short run, on any subset of CUB.
model = dict(
    backbone=dict(model_name='resnet18.a1_in1k', dual=False, img_size=96),
    neck=dict(in_channels=512),
    head=dict(in_channels=512),
)
train_dataloader = dict(
    dataset=dict(benchmark='cub', data_root='data/cub30', source='real', holdout=0.3, tuning=0.1)
)
train_cfg = dict(max_epochs=15)
default_hooks = dict(checkpoint=dict(interval=5))
