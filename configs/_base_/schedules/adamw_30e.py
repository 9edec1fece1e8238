optim_wrapper = dict(
    optimizer=dict(type='AdamW', lr=1e-3, weight_decay=0.05),
    clip_grad=dict(max_norm=5.0),
)
# The warm-up counts steps and the cosine spans the run, so neither depends on max_epochs.
param_scheduler = [
    dict(type='LinearLR', by_epoch=False, start_factor=0.05, end=30),
    dict(type='CosineAnnealingLR', by_epoch=False, eta_min=0.0),
]
auto_scale_lr = dict(base_batch_size=128)

train_cfg = dict(by_epoch=True, max_epochs=30, val_interval=1000)
val_cfg = dict()
test_cfg = dict()
