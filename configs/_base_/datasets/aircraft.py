_base_ = 'tri_domain.py'

train_dataloader = dict(
    dataset=dict(benchmark='fgvc_aircraft', data_root='data/fgvc_aircraft', source='real')
)
