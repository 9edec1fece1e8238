# The paper's optimiser. It states no clipping, and collapses without it.
optim_wrapper = dict(
    optimizer=dict(type='SGD', lr=0.3, momentum=0.9, weight_decay=5e-5),
    clip_grad=dict(max_norm=1.0),
)
# Without T_max the cosine spans max_epochs, whatever that is set to.
param_scheduler = dict(type='CosineAnnealingLR', by_epoch=True, eta_min_ratio=1e-3)
auto_scale_lr = dict(base_batch_size=128)

# Target labels choose nothing, so the targets are scored once, after the last epoch.
train_cfg = dict(by_epoch=True, max_epochs=101, val_interval=1000)
val_cfg = dict()
test_cfg = dict()
