_base_ = 'fsdg_vitb16_cars_real.py'

# Its two coarser levels come with the data, in hierarchy.csv.
model = dict(neck=dict(num_levels=1), head=dict(num_classes=50, ancestors=[]))
train_dataloader = dict(dataset=dict(benchmark='fgvc_aircraft', data_root='data/fgvc_aircraft'))
