"""Imports run down the rooms, so that each can be understood without those above it."""

import ast
import graphlib
from importlib.util import resolve_name
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / 'focus_mm'
FLOORS = [
    ['__main__'],
    ['cli'],
    ['apis'],
    ['review'],
    ['discovery'],
    ['analysis', 'sweeps', 'generation'],
    ['methods'],
    ['engine'],
    ['models'],
    ['datasets', 'evaluation', 'visualization'],
    ['clustering', 'runtime'],
    ['cache', 'registry', 'utils'],
    ['errors'],
    ['__init__'],
]
FLOOR_OF = {room: number for number, rooms in enumerate(FLOORS) for room in rooms}


def imports_of(file):
    """Yield the dotted name of all that a file imports, also inside its functions."""
    package = '.'.join(file.relative_to(PACKAGE.parent).parts[:-1])
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name('.' * node.level + (node.module or ''), package)
            yield from (f'{module}.{alias.name}' for alias in node.names)


IMPORTS = [
    (file.relative_to(PACKAGE), file.relative_to(PACKAGE).with_suffix('').parts[0], name.split('.'))
    for file in sorted(PACKAGE.rglob('*.py'))
    for name in imports_of(file)
]
BETWEEN_ROOMS = [
    (file, room, parts[1])
    for file, room, parts in IMPORTS
    if parts[0] == 'focus_mm' and parts[1:] and parts[1] in FLOOR_OF and parts[1] != room
]


def test_every_module_is_in_a_room():
    assert {room for _, room, _ in IMPORTS} <= FLOOR_OF.keys()


def test_no_import_runs_upwards():
    assert len(BETWEEN_ROOMS) > 100
    upwards = [
        (file, used) for file, room, used in BETWEEN_ROOMS if FLOOR_OF[used] < FLOOR_OF[room]
    ]
    assert not upwards


def test_the_rooms_of_a_floor_form_no_circle():
    order = graphlib.TopologicalSorter()
    for _, room, used in BETWEEN_ROOMS:
        order.add(room, used)
    assert list(order.static_order())[-1] == '__main__'


def test_only_the_public_interface_imports_a_method():
    assert {room for _, room, used in BETWEEN_ROOMS if used == 'methods'} <= {'apis', 'cli'}


def test_clustering_knows_no_openmmlab_package():
    used = {parts[0] for _, room, parts in IMPORTS if room == 'clustering'}
    assert not used & {'mmengine', 'mmcv', 'mmpretrain'}
