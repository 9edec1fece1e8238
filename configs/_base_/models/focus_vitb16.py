_base_ = 'vitb16.py'

# The defaults of the neck and the head are the paper's values; docs/method.md lists them.
model = dict(
    data_preprocessor=dict(augmentation='imagenet_dg_strong'),
    neck=dict(type='focus_mm.DCPDNeck'),
    head=dict(type='focus_mm.UFAHead'),
    # The class token plus the parts, before the projection. An older checkpoint keeps its z.
    feature='auto',
)
