"""Excel and OpenDocument sheets, as the text that saving them would give."""

from contextlib import suppress
from typing import TYPE_CHECKING

from infolevels._core import limits
from infolevels._core.errors import InputError, unknown_name
from infolevels.io.formats import FileTable, TableFormat, register
from infolevels.io.formats.text import layout_of, table_in
from infolevels.io.options import TableFileOptions
from infolevels.io.source import Source
from infolevels.io.text.decoding import Text, tidied
from infolevels.io.text.fields import tab_separated

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_MAIN_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}  # of .xlsx, .xlsb and .ods


def is_workbook(source: Source) -> bool:
    return source.start.startswith(_XLS_SIGNATURE) or bool(_MAIN_PARTS & {*source.archive_members})


def read(source: Source, options: TableFileOptions) -> FileTable:
    cells, description = read_cells(source, options)
    return table_in(layout_of(cells, "\t", options), description, options)


def read_cells(source: Source, options: TableFileOptions) -> tuple[Text, str]:
    """The sheet as tab-separated text, with a line for each row, and which sheet it was."""
    from python_calamine import CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum

    with source.open() as stream:
        book = CalamineWorkbook.from_filelike(stream)
        names = [
            found.name for found in book.sheets_metadata if found.typ == SheetTypeEnum.WorkSheet
        ]
        if options.sheet is None:
            sheet = _only_table([_load(book, name) for name in names], source)
        else:
            sheet = _load(book, _chosen(options.sheet, names))
        limits.CELLS.check(source.name, (sheet.total_height + 1) * (sheet.total_width + 1))
        rows = sheet.to_python(skip_empty_area=False)
    # A label merged down its rows, as in a taxonomy, is stored in the first of them only.
    with suppress(MergedCellsNotSupported):
        for (top, left), (bottom, right) in sheet.merged_cell_ranges:
            if rows and left == right < len(rows[0]):
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]
    text = tab_separated([_as_typed(cell) for cell in row] for row in rows)
    return Text.of(tidied(text)), f"sheet {sheet.name!r}"


def _load(book: "CalamineWorkbook", name: str) -> "CalamineSheet":
    from python_calamine import MergedCellsNotSupported

    with suppress(MergedCellsNotSupported):  # As in OpenDocument.
        return book.get_sheet_by_name(name, load_merged_cells=True)
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _chosen(name: str | int, names: list[str]) -> str:
    if str(name) in names and isinstance(name, str):
        return name
    if str(name).isdecimal() and int(name) < len(names):
        return names[int(name)]
    raise unknown_name("sheet", name, names)


def _only_table(sheets: list["CalamineSheet"], source: Source) -> "CalamineSheet":
    """The one sheet that holds a table. A sheet with one column or one row is taken for notes."""
    filled = [sheet for sheet in sheets if sheet.height]
    tables = [sheet for sheet in filled if sheet.height > 1 and sheet.width > 1] or filled
    if not tables:
        raise InputError(f"{source.name} is empty. Check that it is the file you meant.")
    if len(tables) > 1:
        sizes = ", ".join(f"{s.name!r} ({s.height:,} × {s.width:,})" for s in tables[:12])
        raise InputError(f"{source.name} has several sheets: {sizes}. Choose one with --sheet.")
    return tables[0]


def _as_typed(cell: object) -> object:
    """Sheets store whole numbers as floats, and the label 7 must not become 7.0."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15 else cell


register(
    TableFormat(
        name="workbook",
        recognises=is_workbook,
        options={"sheet", "decimal", "header"},
        read=read,
        read_cells=read_cells,
    )
)
