_base_ = 'cfsg_cub30.py'

title = 'FSDG and CFSG on CUB-30, with two ResNet-50s at 224 pixels'
config = 'cfsg_r50_cub_paintings_photo'
datasets = {'CUB-30': dict(holdout=0.3, tuning=0.1)}
options = {'train_cfg.max_epochs': 60, 'default_hooks.checkpoint.interval': 20}
# One level has no use for the coarse backbone.
rows = {'Cross-entropy': dict(options={'model.backbone.dual': False})}
