"""Make mmengine and mmpretrain work beside what is newer than they are. Import this before them."""

import importlib.util
import pkgutil
import warnings

from mmpretrain.utils import dependency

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
