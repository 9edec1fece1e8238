_base_ = 'focus_vitb16_aircraft_real.py'

train_dataloader = dict(dataset=dict(source='sketch'))
