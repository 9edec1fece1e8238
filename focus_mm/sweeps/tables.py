"""Lay out the records of one dataset. Each table holds one protocol."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from focus_mm.evaluation.clustering_metric import PROTOCOLS
from focus_mm.evaluation.published import ORACLE, PUBLISHED

from .summary import Estimate, Pair, Records
from .sweep import Row, Sweep

Cell = str | float | Estimate | None
"""Text, a published figure, a measured one, or nothing."""

CSV_COLUMNS = (
    *('dataset', 'protocol', 'row', 'source', 'target', 'score'),
    *('measured', 'standard_error', 'seeds', 'paper', 'marks'),
)
_TITLES = dict(
    num_clusters='K', nmi='NMI', ari='ARI', auroc='AUROC', auroc_entropy='AUROC by entropy'
)


class Table(NamedTuple):
    caption: str
    header: list[str]
    lines: list[list[Cell]]


def dataset_tables(sweep: Sweep, dataset: str, rows: Mapping[str, Records]) -> Iterator[Table]:
    """Yield, for each protocol, the means and then the first score of each pair."""
    pairs = list(dict.fromkeys(pair for records in rows.values() for pair in records.pairs))
    titles = [_TITLES.get(score, score.capitalize()) for score in sweep.scores]
    started = {name: records for name, records in rows.items() if records.results}
    facts = _describe(sweep, dataset, rows, pairs)
    for protocol in sweep.protocols:
        heading = f'{dataset}, protocol {protocol}'
        if protocol in PROTOCOLS:
            heading += ' (K given)' if PROTOCOLS[protocol].true_k else ' (K estimated)'
        elif protocol in (PUBLISHED, ORACLE):
            heading += (
                ' (K given)' if protocol == PUBLISHED else ' (K given, chosen by target labels)'
            )
        paper = {name: _published(sweep.rows[name], dataset, protocol, rows) for name in rows}
        paper_titles = [f'Paper {title}' for title in titles] if any(paper.values()) else []
        header = ['Row', 'Seeds', *(f'Measured {title}' for title in titles), *paper_titles]
        lines: list[list[Cell]] = [
            [
                name,
                records.status(),
                *(records.estimate(protocol, score) for score in sweep.scores),
                *(paper[name] or [None] * len(paper_titles)),
            ]
            for name, records in rows.items()
        ]
        yield Table(f'{heading}. {facts}'.strip(), header, lines)
        if len(pairs) > 1:
            lines = [
                _pair_line(started.values(), protocol, sweep.scores[0], pair) for pair in pairs
            ]
            yield Table(f'{heading}: measured {titles[0]} by pair.', ['Pair', *started], lines)


def csv_lines(sweep: Sweep, dataset: str, rows: Mapping[str, Records]) -> Iterator[list[object]]:
    """Yield every figure unrounded, under ``CSV_COLUMNS``. A mean has no source or target."""
    for protocol in sweep.protocols:
        for name, records in rows.items():
            paper = _published(sweep.rows[name], dataset, protocol, rows)
            for pair in [None, *records.pairs]:
                for index, score in enumerate(sweep.scores):
                    yield [
                        *(dataset, protocol, name, *(pair or ('', '')), score),
                        *(records.estimate(protocol, score, pair) or ('', '')),
                        records.status(pair),
                        paper[index] if paper and not pair else '',
                        ', '.join(records.marks),
                    ]


def _pair_line(rows: Iterable[Records], protocol: str, score: str, pair: Pair) -> list[Cell]:
    cells = (
        records.estimate(protocol, score, pair) if records.seeds(pair) else records.status(pair)
        for records in rows
    )
    return [' to '.join(pair), *cells]


def _published(
    row: Row, dataset: str, protocol: str, rows: Mapping[str, Records]
) -> list[float | None]:
    comparable = protocol == row.paper_protocol and _is_published_data(rows)
    return list(row.paper.get(dataset, ())) if comparable else []


def _is_published_data(rows: Mapping[str, Records]) -> bool:
    return all(records.is_on_published_data for records in rows.values())


def _describe(sweep: Sweep, dataset: str, rows: Mapping[str, Records], pairs: list[Pair]) -> str:
    """Say what was scored."""
    facts = []
    if len(pairs) == 1:
        (counts, *_) = (each for records in rows.values() for each in records.meta('num_images'))
        facts.append(f'From {" to ".join(pairs[0])}, {sum(counts.values()):,} images.')
    elif pairs:
        facts.append(f'Mean of {len(pairs)} source-target pairs.')
    marked = {
        mark: [name for name, records in rows.items() if mark in records.marks]
        for records in rows.values()
        for mark in records.marks
    }
    started = sum(bool(records.results) for records in rows.values())
    marks = [
        mark if len(names) == started else f'{mark} ({", ".join(names)})'
        for mark, names in marked.items()
    ]
    if marks:
        facts.append(f'Marks: {", ".join(marks)}.')
    if not _is_published_data(rows) and any(dataset in row.paper for row in sweep.rows.values()):
        facts.append("The paper's figures are left out, since they are for other images.")
    return ' '.join(facts)
