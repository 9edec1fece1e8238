title = "PACS's 12 pairs under the published protocol"
notes = [
    'Training takes 30 epochs on a bank of 4 views, and "as written" 101 epochs on fresh views.',
    "The paper's ViT row is probably fine-tuned, so it stands beside Cross-entropy.",
]
datasets = {'PACS': dict(benchmark='pacs', class_split='published')}
seeds = [0]
# How DG2CD-Net's and HiDISC's code tests: two random crops, the class token, and ten checkpoints.
protocols = ['published', 'published_oracle', 'discover']
paper_protocol = 'published_oracle'
options = {'train_cfg.max_epochs': 30, 'train_dataloader.sampler.bank_size': 4}
test_options = {
    'model.amp': 'fast',
    'model.feature': 'cls',
    'test_dataloader.dataset.test_views': 2,
    'test_dataloader.dataset.pipeline': [dict(type='focus_mm.RandomCropViews')],
    'test_evaluator.protocols': protocols,
}
_ten = {'default_hooks.checkpoint': dict(interval=3, max_keep_ckpts=-1)}
_last = {'default_hooks.checkpoint.interval': 30}
_as_written = {
    'train_cfg.max_epochs': 101,
    'train_dataloader.sampler.bank_size': None,
    'default_hooks.checkpoint': dict(interval=10, max_keep_ckpts=-1),
}
_focus = dict(config='focus_vitb16_cars_real', paper={'PACS': (73.69, 76.15, 70.96)})
rows = {
    'Frozen': dict(config='vit_vitb16_cars_real'),
    'Cross-entropy': dict(
        config='vit_tuned_vitb16_cars_real', options=_ten, paper={'PACS': (41.98, 50.91, 33.16)}
    ),
    'GCD': dict(config='gcd_vitb16_cars_real', options=_ten, paper={'PACS': (52.28, 62.20, 38.39)}),
    'FoCUS': dict(_focus, options=_ten),
    'FoCUS, as written': dict(_focus, options=_as_written),
    'FoCUS+': dict(config='focus_plus_vitb16_cars_real', options=_last),
    'Tether': dict(config='tether_vitb16_cars_real', options=_last),
}
