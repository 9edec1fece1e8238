_base_ = 'tether_cars40_siglip2.py'

title = 'Tether on Cars-40 with SigLIP 2, with the unlabelled target'
rows = {'_delete_': True, 'Taught by itself': dict(config='tether_target_vitb16_cars_real')}
