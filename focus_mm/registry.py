"""Our registries: children of mmengine's, so that ``focus_mm.X`` resolves in any mm project."""

import mmengine.registry as root

from focus_mm.utils.versions import check_versions

check_versions()


def _child(parent: root.Registry, *rooms: str) -> root.Registry:
    locations = [f'focus_mm.{room}' for room in rooms]
    return root.Registry(parent.name, parent=parent, scope='focus_mm', locations=locations)


MODELS = _child(root.MODELS, 'models', 'methods')
DATASETS = _child(root.DATASETS, 'datasets.components', 'methods')
DATA_SAMPLERS = _child(root.DATA_SAMPLERS, 'datasets.components')
TRANSFORMS = _child(root.TRANSFORMS, 'datasets.components', 'methods')
METRICS = _child(root.METRICS, 'evaluation', 'methods')
HOOKS = _child(root.HOOKS, 'engine.hooks', 'methods')
OPTIM_WRAPPERS = _child(root.OPTIM_WRAPPERS, 'engine.optim_wrapper')
PARAM_SCHEDULERS = _child(root.PARAM_SCHEDULERS, 'methods')
RUNNERS = _child(root.RUNNERS, 'engine.runner')
REGISTRIES = (
    *(MODELS, DATASETS, DATA_SAMPLERS, TRANSFORMS, METRICS),
    *(HOOKS, OPTIM_WRAPPERS, PARAM_SCHEDULERS, RUNNERS),
)
