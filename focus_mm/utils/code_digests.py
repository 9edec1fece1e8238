"""Digest what source files do, for the key of a cache that must not outlive a change to that."""

import ast
import hashlib
from collections.abc import Iterable
from pathlib import Path


def digest_code(files: Iterable[Path]) -> str:
    """Comments, docstrings, imports and layout do not count."""
    digest = hashlib.sha256()
    for file in sorted(files):
        tree = ast.parse(file.read_bytes())
        for node in ast.walk(tree):
            if isinstance(body := getattr(node, 'body', None), list):
                body[:] = filter(_does_something, body)
        digest.update(ast.dump(tree).encode())
    return digest.hexdigest()


def _does_something(statement: ast.stmt) -> bool:
    is_text = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return not (is_text or isinstance(statement, ast.Import | ast.ImportFrom))
