# The defaults of the neck and the head are the paper's values; docs/method.md lists them.
model = dict(
    type='focus_mm.CategoryDiscoverer',
    data_preprocessor=dict(type='focus_mm.ViewPreprocessor', augmentation='imagenet_dg_strong'),
    backbone=dict(
        type='focus_mm.DiscoveryViT',
        arch='base',
        patch_size=16,
        img_size=224,
        pretrained='vit_base_patch16_224.dino',
        trained_blocks=1,
    ),
    neck=dict(type='focus_mm.DCPDNeck'),
    head=dict(type='focus_mm.UFAHead'),
    feature='z',
)
