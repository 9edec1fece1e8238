_base_ = [
    '../_base_/models/focus_vitb16.py',
    '../_base_/datasets/office_home.py',
    '../_base_/schedules/sgd_101e.py',
    '../_base_/default_runtime.py',
]

model = dict(head=dict(num_classes=40))
