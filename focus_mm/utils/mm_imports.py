"""Make mmengine and mmpretrain work beside newer libraries. Import this before them."""

import importlib.util
import pkgutil
import sys
import warnings
from typing import Any

from mmengine.registry import OPTIMIZERS


def _adafactor(params: Any, **settings: Any) -> Any:
    from transformers import Adafactor

    return Adafactor(params, **settings)


# mmengine imports much of transformers, only to register this one optimiser. That takes seconds,
# so the library is hidden from it, and imported when a config asks for the optimiser.
if not {'transformers', 'mmengine.optim'} & sys.modules.keys():
    sys.modules['transformers'] = None  # type: ignore[assignment]
    try:
        import mmengine.optim  # noqa: F401
    finally:
        del sys.modules['transformers']
    OPTIMIZERS.register_module('Adafactor', module=_adafactor)

from mmpretrain.utils import dependency  # noqa: E402

# mmcv-lite advises installing compiled operators that we never call.
warnings.filterwarnings('ignore', message='Fail to import ``MultiScaleDeformableAttention')

# Any progress bar fixes Python 3.14's new default, which a Runner then replaces with a warning.
warnings.filterwarnings('ignore', message='Multi-processing start method `fork` .* `forkserver`')

# Python 3.14 has dropped the function with which every Runner looks for those operators.
vars(pkgutil)['find_loader'] = importlib.util.find_spec

# mmpretrain loads its multimodal models whenever transformers and pycocotools are both installed,
# and they crash on transformers 5. We use none of them, so they are left out, as they are without
# pycocotools. Its switch is put back afterwards.
if dependency.WITH_MULTIMODAL:
    dependency.WITH_MULTIMODAL = False
    try:
        import mmpretrain.models  # noqa: F401
    finally:
        dependency.WITH_MULTIMODAL = True
