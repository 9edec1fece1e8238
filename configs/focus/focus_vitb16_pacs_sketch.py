_base_ = 'focus_vitb16_pacs_photo.py'

train_dataloader = dict(dataset=dict(source='sketch'))
