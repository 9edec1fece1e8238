title = "PACS's 12 pairs under the published protocol"
notes = ["The paper's ViT row is probably fine-tuned, so it stands beside Cross-entropy."]
datasets = {'PACS': dict(benchmark='pacs', class_split='published')}
seeds = [0]
# How DG2CD-Net's and HiDISC's code tests: two random crops, the class token, and ten checkpoints.
protocols = ['published', 'published_oracle', 'discover']
paper_protocol = 'published_oracle'
# The baselines get FoCUS's number of epochs in place of their 200.
options = {
    'train_cfg.max_epochs': 101,
    'default_hooks.checkpoint': dict(interval=10, max_keep_ckpts=-1),
}
test_options = {
    'model.amp': 'fast',
    'model.feature': 'cls',
    'test_dataloader.dataset.test_views': 2,
    'test_dataloader.dataset.pipeline': [dict(type='focus_mm.RandomCropViews')],
    'test_evaluator.protocols': protocols,
}
_ours = {
    'train_cfg.max_epochs': 30,
    'default_hooks.checkpoint': dict(interval=3, max_keep_ckpts=-1),
}
rows = {
    'Frozen': dict(config='vit_vitb16_cars_real'),
    'Cross-entropy': dict(
        config='vit_tuned_vitb16_cars_real', paper={'PACS': (41.98, 50.91, 33.16)}
    ),
    'GCD': dict(config='gcd_vitb16_cars_real', paper={'PACS': (52.28, 62.20, 38.39)}),
    'FoCUS': dict(config='focus_vitb16_cars_real', paper={'PACS': (73.69, 76.15, 70.96)}),
    'FoCUS, z': dict(config='focus_vitb16_cars_real', test_options={'model.feature': 'z'}),
    'FoCUS+': dict(config='focus_plus_vitb16_cars_real', options=_ours),
    'Tether': dict(config='tether_vitb16_cars_real', options=_ours),
}
