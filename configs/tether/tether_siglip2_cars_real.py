_base_ = 'tether_vitb16_cars_real.py'

model = dict(
    backbone=dict(
        _delete_=True,
        type='focus_mm.TimmViT',
        model_name='vit_base_patch16_siglip_224',
        pretrained='timm/ViT-B-16-SigLIP2',
        img_size=224,
    )
)
