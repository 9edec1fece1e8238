# The runner changes the widths with the backbone, and the classes and levels with the data.
model = dict(
    type='ImageClassifier',
    data_preprocessor=dict(type='focus_mm.ClosedSetPreprocessor', batch_augments=None),
    backbone=dict(
        type='focus_mm.TimmBranches', model_name='resnet50.tv_in1k', dual=True, img_size=224
    ),
    neck=dict(type='focus_mm.GranularityNeck', in_channels=2048, num_levels=4),
    head=dict(type='focus_mm.HierarchyHead', in_channels=2048, num_classes=200, ancestors='cub'),
)
# A CSV file. By default, hierarchy.csv in the data root, or else the benchmark's own.
hierarchy = None
