"""Read what earlier releases stored in another way."""

import ast
from contextlib import suppress
from typing import Any


def loaders_of_0_2(config_text: str) -> dict[str, Any]:
    """Up to 0.2.0, a checkpoint had its loaders' settings only as Python, which is never run."""
    loaders: dict[str, Any] = dict(train=None, test={})
    with suppress(SyntaxError, ValueError, AttributeError):
        stated = {ast.unparse(line.targets[0]): line.value for line in _assignments(config_text)}
        for name in loaders:
            if node := stated.get(f'{name}_dataloader'):
                loaders[name] = _plain(node)
    return loaders


def _assignments(text: str) -> list[ast.Assign]:
    return [line for line in ast.parse(text).body if isinstance(line, ast.Assign)]


def _plain(node: ast.expr) -> Any:
    if isinstance(node, ast.Call) and ast.unparse(node.func) == 'dict':
        return {keyword.arg: _plain(keyword.value) for keyword in node.keywords}
    return list(map(_plain, node.elts)) if isinstance(node, ast.List) else ast.literal_eval(node)
