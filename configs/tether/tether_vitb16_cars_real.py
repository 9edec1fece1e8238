_base_ = [
    '../_base_/models/vitb16.py',
    '../_base_/datasets/cars.py',
    '../_base_/schedules/adamw_30e.py',
    '../_base_/default_runtime.py',
]

model = dict(
    data_preprocessor=dict(augmentation='imagenet_dg_strong'),
    head=dict(type='focus_mm.TetherHead', num_classes=98),
)
optim_wrapper = dict(optimizer=dict(lr=3e-4, weight_decay=0.0))
