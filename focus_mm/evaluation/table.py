"""Results as text."""

from collections.abc import Mapping
from typing import Any

from focus_mm.utils.markdown import markdown_table

from .scores import Scores

_COLUMNS = dict(
    all='All', old='Old', new='New', nmi='NMI', ari='ARI', auroc='AUROC', num_clusters='K'
)


def format_results(results: dict[str, Any]) -> str:
    """Lay out ``results.json`` as a table, under a line that says what was scored."""
    meta = results['meta']
    notes = [f'{key.title()}: {meta[key]}.' for key in ('weights', 'teacher') if key in meta]
    notes += [f'Marks: {", ".join(meta["marks"])}.'] if meta['marks'] else []
    notes += [f'{name}: {three}.' for name, three in meta.get('part_weights', {}).items()]
    domains = {name: scores for name, scores in results.items() if name != 'meta'}
    return f'{" ".join(notes)}\n{format_comparison("Target", domains)}'


def format_comparison(heading: str, groups: Mapping[str, Mapping[str, Scores]]) -> str:
    """Make a Markdown table with a row for each protocol of each group."""
    present = {name for group in groups.values() for scores in group.values() for name in scores}
    columns = {name: title for name, title in _COLUMNS.items() if name in present}
    rows = [[heading, 'Protocol', *columns.values()]] + [
        [group, protocol, *(_cell(scores[name]) for name in columns)]
        for group, protocols in groups.items()
        for protocol, scores in protocols.items()
    ]
    lines = [markdown_table(rows)]
    if 'num_clusters' in columns:
        lines.append('K is estimated under a protocol ending in _auto, and else given.')
    if any('oracle' in protocol for group in groups.values() for protocol in group):
        lines.append('An oracle chooses by target labels. Its score is a bound, not a result.')
    return '\n'.join(lines)


def _cell(value: float | None) -> str:
    if value is None:
        return '-'
    return str(value) if isinstance(value, int) else f'{value:.1f}'
