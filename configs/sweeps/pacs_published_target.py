_base_ = 'pacs_published.py'

title = "Tether on PACS's 12 pairs, with the unlabelled target"
notes = ['Training takes 30 epochs on a bank of 4 views. A run sees one target.']
_domains = ['art_painting', 'cartoon', 'photo', 'sketch']
datasets = {'_delete_': True}
for _target in _domains:
    datasets[f'To {_target}'] = dict(
        benchmark='pacs',
        class_split='published',
        sources=sorted(set(_domains) - {_target}),
        targets=[_target],
    )
options = {'default_hooks.checkpoint.interval': 30}
rows = {'_delete_': True, 'Taught by SigLIP 2': dict(config='tether_target_vitb16_cars_real')}
