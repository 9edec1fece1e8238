_base_ = 'focus_vitb16_cars_real.py'

train_dataloader = dict(dataset=dict(source='painting'))
