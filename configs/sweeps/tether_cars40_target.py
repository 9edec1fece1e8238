_base_ = 'tether_cars40.py'

title = 'Tether on Cars-40, with the unlabelled target'
rows = {
    '_delete_': True,
    'Taught by SigLIP 2': dict(config='tether_target_vitb16_cars_real'),
    'Taught by itself': dict(
        config='tether_target_vitb16_cars_real', options={'model.head.teacher': None}
    ),
}
