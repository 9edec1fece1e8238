_base_ = 'tri_domain.py'

train_dataloader = dict(
    dataset=dict(benchmark='stanford_cars', data_root='data/stanford_cars', source='real')
)
