_base_ = [
    '../_base_/models/focus_plus_vitb16.py',
    '../_base_/datasets/pacs.py',
    '../_base_/schedules/adamw_30e.py',
    '../_base_/default_runtime.py',
]

model = dict(head=dict(num_classes=4))
