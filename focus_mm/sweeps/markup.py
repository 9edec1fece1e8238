"""Write tables as Markdown and LaTeX. Names from a sweep stay text in both."""

import re
from collections.abc import Callable, Sequence

from focus_mm.utils.markdown import markdown_table

from .summary import Estimate
from .tables import Cell, Table

_LATEX_ESCAPES = str.maketrans(
    {character: f'\\{character}' for character in '&%$#_{}'}
    # After the \\ that ends a line, a bracket or a star would be read as its argument.
    | {character: f'{{{character}}}' for character in '[]*'}
    | {'\\': r'\textbackslash{}', '~': r'\textasciitilde{}', '^': r'\textasciicircum{}'}
    | {'<': r'\textless{}', '>': r'\textgreater{}', '|': r'\textbar{}'}
)
# An underscore within a word is plain text already.
_MARKDOWN_SYNTAX = re.compile(r'[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|(?<=^\d)[.)]')


def as_markdown(title: str, notes: Sequence[str], tables: Sequence[Table]) -> str:
    blocks = [f'# {_markdown_text(title)}', *map(_markdown_text, notes)]
    for table in tables:
        text = markdown_table(_cells(table, _markdown_text, '±'), padded=False)
        blocks += [_markdown_text(table.caption), text]
    return '\n\n'.join(blocks) + '\n'


def as_latex(title: str, notes: Sequence[str], tables: Sequence[Table]) -> str:
    """Return ``table`` environments, which need the booktabs package."""
    blocks = ['\n'.join(f'% {_latex_text(text)}' for text in (title, *notes))]
    for table in tables:
        header, *lines = (
            f'{" & ".join(line)} \\\\' for line in _cells(table, _latex_text, r'$\pm$')
        )
        parts = [
            r'\begin{table}',
            r'\centering',
            f'\\caption{{{_latex_text(table.caption)}}}',
            f'\\begin{{tabular}}{{l{"r" * (len(table.header) - 1)}}}',
            *(r'\toprule', header, r'\midrule', *lines, r'\bottomrule'),
            r'\end{tabular}',
            r'\end{table}',
        ]
        blocks.append('\n'.join(parts))
    return '\n\n'.join(blocks) + '\n'


def _cells(table: Table, escape: Callable[[str], str], plus_minus: str) -> list[list[str]]:
    def show(cell: Cell) -> str:
        if isinstance(cell, Estimate):
            error = '' if cell.error is None else f' {plus_minus} {cell.error:.1f}'
            return f'{cell.mean:.1f}{error}'
        if isinstance(cell, str):
            return escape(cell)
        return '-' if cell is None else f'{cell:.2f}'

    return [list(map(escape, table.header)), *(list(map(show, line)) for line in table.lines)]


def _markdown_text(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r'\\\g<0>', ' '.join(text.split()))


def _latex_text(text: str) -> str:
    return ' '.join(text.split()).translate(_LATEX_ESCAPES)
