_base_ = 'tether_vitb16_cars_real.py'

# A backbone's own clusters teach it little, so a stronger network is the teacher.
model = dict(head=dict(teacher='timm/ViT-B-16-SigLIP2'))
train_dataloader = dict(dataset=dict(unlabelled=True))
optim_wrapper = dict(optimizer=dict(lr=1e-3))
