_base_ = 'tether_vitb16_cars_real.py'

model = dict(
    backbone=dict(
        pretrained='vit_base_patch14_dinov2.lvd142m', patch_size=14, layer_scale_init_value=1e-5
    )
)
