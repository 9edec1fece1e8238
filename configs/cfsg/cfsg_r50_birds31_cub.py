_base_ = 'cfsg_r50_cub_paintings_photo.py'

model = dict(head=dict(num_classes=31, ancestors='birds31'))
train_dataloader = dict(dataset=dict(benchmark='birds31', data_root='data/birds31', source='cub'))
