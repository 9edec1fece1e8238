"""Read how a checkpoint was trained: its settings from the file, its losses from the logs."""

import ast
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from focus_mm.datasets import TriDomainDataset
from focus_mm.engine.checkpoints import read_checkpoint
from focus_mm.utils.errors import InputError

History = dict[str, list[Any]]


@dataclass(frozen=True)
class TrainingRun:
    """The training that ended in ``checkpoint``, whose ``meta`` is mmengine's."""

    checkpoint: Path
    meta: dict[str, Any]

    @classmethod
    def of(cls, checkpoint: Path) -> 'TrainingRun':
        return cls(checkpoint, read_checkpoint(checkpoint)['meta'])

    def setting(self, name: str) -> Any:
        """Return a top-level setting of the config, which is saved as Python and is never run."""
        for line in ast.parse(self.meta['cfg']).body:
            if isinstance(line, ast.Assign) and ast.unparse(line.targets[0]) == name:
                try:
                    return ast.literal_eval(_DictCallsToLiterals().visit(line.value))
                except ValueError:
                    break
        raise InputError(
            f'{self.checkpoint} does not hold {name} as plain data. '
            'Use a file written by focus-mm train.'
        )

    def dataset(self, loader: str, changes: Mapping[str, Any]) -> TriDomainDataset:
        """List a loader's images again, with those of ``changes`` that are not None."""
        settings = self.setting(loader)['dataset']
        if settings.pop('type') != 'focus_mm.TriDomainDataset':
            raise InputError(
                f'{self.checkpoint} was not trained on a TriDomainDataset. Use another.'
            )
        given = {key: value for key, value in changes.items() if value is not None}
        return TriDomainDataset(**settings | given | dict(pipeline=()))

    def losses(self) -> History:
        """Return each loss term, and ``iter``, from the logs beside the checkpoint, if any.

        A term is None at the steps that did not have it.
        """
        rows: list[dict[str, Any]] = []
        for log in sorted(self.checkpoint.parent.glob('*/vis_data/scalars.json')):
            # The folder is named for the run's start, in the format of the checkpoint's time.
            if log.parents[1].name > self.meta['time']:
                break
            # A run that was killed may have left half a line.
            entries = map(json.loads, log.read_text().split('\n')[:-1])
            if own := [row for row in entries if 'loss' in row and 'epoch' in row]:
                # A resumed run repeats the last epochs of the one before, and a new run all.
                rows = [row for row in rows if row['epoch'] < own[0]['epoch']] + own
        rows = [row for row in rows if row['iter'] <= self.meta['iter']]
        names = dict.fromkeys(name for row in rows for name in row if 'loss' in name)
        return {name: [row.get(name) for row in rows] for name in ['iter', *names] if rows}


class _DictCallsToLiterals(ast.NodeTransformer):
    """Rewrite ``dict(a=1)`` and ``dict({'a': 1})`` as ``{'a': 1}``."""

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if ast.unparse(node.func) != 'dict':
            return node
        if node.args:
            return node.args[0]
        keys: list[ast.expr | None] = [ast.Constant(keyword.arg) for keyword in node.keywords]
        return ast.Dict(keys, [keyword.value for keyword in node.keywords])
