_base_ = 'tri_domain.py'

train_dataloader = dict(dataset=dict(benchmark='cub', data_root='data/cub', source='real'))
