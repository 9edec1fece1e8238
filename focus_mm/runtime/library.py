"""Import OpenVINO so that it reports nothing to anyone."""

import sys
from typing import Any


def import_openvino() -> Any:
    """Its converter sends usage statistics from its import on, unless their package is missing."""
    name = 'openvino_telemetry'
    present = sys.modules.get(name)
    # An entry of None makes the import fail, and OpenVINO then takes a stand-in that does nothing.
    sys.modules[name] = None  # type: ignore[assignment]
    try:
        import openvino
    finally:
        del sys.modules[name]
        if present:
            sys.modules[name] = present
    return openvino
