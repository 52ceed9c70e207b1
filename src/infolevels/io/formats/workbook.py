"""Excel and OpenDocument sheets."""

from contextlib import suppress
from typing import TYPE_CHECKING

from infolevels._core import limits
from infolevels._core.errors import InputError, unknown_name
from infolevels.io.formats import FileTable, TableFormat, register
from infolevels.io.layout.finding import find_layout
from infolevels.io.layout.frames import table_of
from infolevels.io.layout.sheet import Merge, Sheet
from infolevels.io.options import TableFileOptions
from infolevels.io.source import Source

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook

_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_MAIN_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}  # of .xlsx, .xlsb and .ods


def is_workbook(source: Source) -> bool:
    return source.start.startswith(_XLS_SIGNATURE) or bool(_MAIN_PARTS & {*source.archive_members})


def read(source: Source, options: TableFileOptions) -> FileTable:
    sheet, description = read_cells(source, options)
    layout = find_layout(sheet, options.header, turned=options.axis in (0, -2))
    frame, quirks = table_of(layout, options)
    return FileTable(frame, description + quirks, is_oriented=True)


def read_cells(source: Source, options: TableFileOptions) -> tuple[Sheet, str]:
    """The cells, and which sheet they are."""
    from python_calamine import (
        CalamineWorkbook,
        MergedCellsNotSupported,
        SheetTypeEnum,
        SheetVisibleEnum,
    )

    with source.open() as stream:
        book = CalamineWorkbook.from_filelike(stream)
        listed = [found for found in book.sheets_metadata if found.typ == SheetTypeEnum.WorkSheet]
        if options.sheet is None:
            visible = [found.name for found in listed if found.visible == SheetVisibleEnum.Visible]
            sheet = _only_table([_load(book, name) for name in visible], source)
        else:
            sheet = _load(book, _chosen(options.sheet, [found.name for found in listed]))
        limits.CELLS.check(source.name, (sheet.total_height + 1) * (sheet.total_width + 1))
        rows = sheet.to_python(skip_empty_area=False)
    merges: list[Merge] = []
    with suppress(MergedCellsNotSupported):
        merges = [Merge(*first, *last) for first, last in sheet.merged_cell_ranges]
    return Sheet.of(rows, merges), f"sheet {sheet.name!r}"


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


register(
    TableFormat(
        name="workbook",
        recognises=is_workbook,
        options={"sheet", "decimal", "header"},
        read=read,
        read_cells=read_cells,
    )
)
