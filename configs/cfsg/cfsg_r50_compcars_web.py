_base_ = 'cfsg_r50_cub_paintings_photo.py'

model = dict(neck=dict(num_levels=2), head=dict(num_classes=281, ancestors='compcars'))
train_dataloader = dict(dataset=dict(benchmark='compcars', data_root='data/compcars', source='web'))
