_base_ = '../vit/vit_vitb16_cars_real.py'

model = dict(
    neck=dict(type='focus_mm.ClsNeck'), head=dict(type='focus_mm.DG2CDHead', num_classes=98)
)
# Episodes train on the first two, and the last scores them. README.md has the command for them.
train_dataloader = dict(dataset=dict(extra_domains=['night', 'snow', 'underwater']))
default_hooks = dict(episodes=dict(type='focus_mm.EpisodeHook', rounds=10, episodes=6))

optim_wrapper = dict(optimizer=dict(lr=0.01))
# One cosine an episode. Four epochs of four domains are about the authors' eight passes.
param_scheduler = dict(type='focus_mm.RestartingCosineLR', peaks=[1.0] * 60)
train_cfg = dict(max_epochs=240)
