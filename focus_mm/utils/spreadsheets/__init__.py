"""Write tables that a spreadsheet shows as they were written, and read them as it saves them."""

from .cells import as_text, cell_to_path, path_to_cell, restorer
from .reading import Record, SheetRow, read_columns, read_names, read_table, read_text
from .writing import write_table

__all__ = [
    'Record',
    'SheetRow',
    'as_text',
    'cell_to_path',
    'path_to_cell',
    'read_columns',
    'read_names',
    'read_table',
    'read_text',
    'restorer',
    'write_table',
]
