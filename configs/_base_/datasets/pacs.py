_base_ = 'tri_domain.py'

train_dataloader = dict(dataset=dict(benchmark='pacs', data_root='data/pacs', source='photo'))
