title = 'Tether on Cars-40, from the source alone'
notes = ['DINO ViT-S/16 at 224 pixels, a bank of 4 views, 30 epochs in batches of 64.']
backbone = 'vit_small_patch16_224.dino'
datasets = {
    'Cars-40': dict(
        benchmark='stanford_cars',
        sources=['real'],
        targets=['sketch'],
        classes=40,
        num_known=20,
        holdout=0.3,
    )
}
options = {
    'model.amp': 'fast',
    'train_dataloader.batch_size': 64,
    'train_dataloader.sampler.bank_size': 4,
    'default_hooks.checkpoint.interval': 30,
}
rows = {
    'Frozen': dict(config='vit_vitb16_cars_real'),
    'Tether': dict(config='tether_vitb16_cars_real'),
}
