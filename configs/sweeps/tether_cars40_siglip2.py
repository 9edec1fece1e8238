_base_ = 'tether_cars40.py'

title = 'Tether on Cars-40 with SigLIP 2, from the source alone'
notes = ['SigLIP 2 ViT-B/16 at 224 pixels, a bank of 4 views, 30 epochs in batches of 64.']
backbone = 'timm/ViT-B-16-SigLIP2'
