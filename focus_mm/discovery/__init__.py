"""A folder in; a result out that can be corrected, added to and handed on.

It knows no Runner or config, and imports torch only when it has an image or a text to embed.
"""

from .adapting import save_adapter
from .discovery import Discovery
from .exports import export_clusters
from .inferencer import DiscoveryInferencer
from .result import Result
from .results_folder import save_discovery

__all__ = [
    'Discovery',
    'DiscoveryInferencer',
    'Result',
    'export_clusters',
    'save_adapter',
    'save_discovery',
]
