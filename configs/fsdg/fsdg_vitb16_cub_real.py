_base_ = 'fsdg_vitb16_cars_real.py'

model = dict(neck=dict(num_levels=4), head=dict(num_classes=100, ancestors='cub'))
train_dataloader = dict(dataset=dict(benchmark='cub', data_root='data/cub'))
