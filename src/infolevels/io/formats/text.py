"""Delimited text, lines of digits and PLINK's .raw. The parsing itself is in `io.text`."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from infolevels.io.array_frames import checked_axis, from_arrays, refuse_if_wide
from infolevels.io.formats import TEXT, FileTable, TableFormat, register
from infolevels.io.options import TableFileOptions
from infolevels.io.plink import is_plink, with_plink_codes
from infolevels.io.source import Source
from infolevels.io.text.decoding import Text
from infolevels.io.text.digits import parse_digits
from infolevels.io.text.frames import transposed, typed_frame
from infolevels.io.text.layout import Layout, find_layout

_DELIMITER_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}


def read(source: Source, options: TableFileOptions) -> FileTable:
    text = Text.read(source, options.encoding)
    may_be_digits = options.delimiter is None and not options.header
    if may_be_digits and (digits := parse_digits(text)) is not None:
        frame = from_arrays({"": digits.to_numpy()}, options.axis)
        return FileTable(frame, "one variable a digit", is_oriented=True)
    layout = layout_of(text, options.delimiter, options)
    if is_plink(layout.names):
        table = table_in(layout, "PLINK .raw", options)
        return replace(table, frame=with_plink_codes(table.frame), may_be_transposed=False)
    # Columns that are aligned by spaces have been rewritten as a new text, with tabs.
    delimiter = layout.delimiter if layout.text is text else " "
    return table_in(layout, _DELIMITER_NAMES.get(delimiter, repr(delimiter)), options)


def layout_of(text: Text, delimiter: str | None, options: TableFileOptions) -> Layout:
    """Where the header and the rows are."""
    return find_layout(text, delimiter, options.header, turned=options.axis in (0, -2))


def table_in(layout: Layout, description: str, options: TableFileOptions) -> FileTable:
    """Convert the wanted columns to numbers and labels. `description` gains the layout's quirks."""
    n_header_lines = 1
    if layout.names is None:
        n_header_lines = 0
        description += ", no header"
    if layout.lines_before_data > n_header_lines:
        description += f", values from line {layout.lines_before_data + 1:,}"
    if checked_axis(options.axis, (len(layout.sample), layout.width)) == 0:
        description += ", transposed"
        layout = transposed(layout)

    left_out: list[Hashable] = []

    def choose(names: Sequence[Hashable]) -> list[bool]:
        wanted = options.columns_to_read(names)
        left_out.extend(name for name, kept in zip(names, wanted, strict=True) if not kept)
        return wanted

    frame = typed_frame(layout, decimal=options.decimal, missing=options.missing, choose=choose)
    if options.axis is None and layout.names is None:
        refuse_if_wide(frame)
    return FileTable(frame, description, is_oriented=True, left_out=left_out)


register(
    TableFormat(
        name=TEXT,
        recognises=lambda source: False,  # Text has no signature: it is what remains.
        options={"delimiter", "encoding", "decimal", "header"},
        read=read,
    )
)
