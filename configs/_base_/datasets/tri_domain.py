# State the data and its split on the training dataset: validation and test take them from there.
train_dataloader = dict(
    batch_size=128,
    num_workers=8,
    drop_last=True,
    sampler=dict(type='focus_mm.ViewSampler', num_views=2),
    dataset=dict(
        type='focus_mm.TriDomainDataset',
        split='train',
        pipeline=[dict(type='focus_mm.RandomViews', scale=(0.5, 1.0), flip_prob=0.5)],
    ),
)
test_dataloader = dict(
    batch_size=64,
    num_workers=8,
    sampler=dict(type='DefaultSampler', shuffle=False),
    dataset=dict(
        type='focus_mm.TriDomainDataset',
        split='test',
        pipeline=[dict(type='focus_mm.CenterView', crop=0.875)],
    ),
)
test_evaluator = dict(type='focus_mm.ClusteringMetric')
val_dataloader = test_dataloader
val_evaluator = test_evaluator
