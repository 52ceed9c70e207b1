"""Delimited text, lines of digits and PLINK's .raw. The parsing itself is in `io.text`."""

import re

from infolevels._core import limits
from infolevels.io.array_frames import from_arrays
from infolevels.io.foreign import refuse_foreign_text, refuse_text_that_is_no_table
from infolevels.io.formats import TEXT, FileTable, TableFormat, register
from infolevels.io.layout.finding import find_layout
from infolevels.io.layout.frames import table_of
from infolevels.io.options import TableFileOptions
from infolevels.io.plink import is_plink, with_plink_codes
from infolevels.io.source import Source
from infolevels.io.text.decoding import read_utf8
from infolevels.io.text.delimited import DelimitedText, head_of
from infolevels.io.text.digits import parse_digits

_DELIMITER_NAMES = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
_CONTROL_CODE = re.compile(rb"[\0-\x08\x0e-\x19]")
# UTF-16 and UTF-32 hold control codes. They have a byte-order mark, or start with plain letters.
_WIDE_TEXT = re.compile(rb"(\0\0)?\xfe\xff|\xff\xfe|\0?([\t\n\r -\xff]\0){4}")
MAX_STRAY_CODES = 0.01  # Random bytes have eight times as many.
FIRST_BYTES, FIRST_LINES = 2**25, 200


def is_text(source: Source) -> bool:
    start = source.start
    is_narrow = len(_CONTROL_CODE.findall(start)) <= MAX_STRAY_CODES * len(start)
    return source.folder is None and (is_narrow or _WIDE_TEXT.match(start) is not None)


def read(source: Source, options: TableFileOptions) -> FileTable:
    is_turned = options.axis in (0, -2)
    if not is_turned:
        _refuse_too_many_columns(source)
    content = read_utf8(source, options.encoding)
    head = head_of(content)
    if options.delimiter is None:
        refuse_foreign_text(source, head)
        refuse_text_that_is_no_table(source, head)
    may_be_digits = options.delimiter is None and not options.header
    if may_be_digits and (digits := parse_digits(content, head)) is not None:
        frame = from_arrays({"": digits}, options.axis)
        return FileTable(frame, "one variable a digit", is_oriented=True)
    text = DelimitedText.of(content, options.delimiter)
    layout = find_layout(text, options.header, turned=is_turned)
    frame, quirks = table_of(layout, options)
    if options.plink_codes and is_plink(layout.names):
        frame = with_plink_codes(frame)
        return FileTable(frame, f"PLINK .raw{quirks}", is_oriented=True, may_be_transposed=False)
    description = _DELIMITER_NAMES.get(text.delimiter, repr(text.delimiter))
    return FileTable(frame, description + quirks, is_oriented=True)


def _refuse_too_many_columns(source: Source) -> None:
    """From the first long line, before the rest is read or unpacked."""

    def longest_line(n_bytes: int) -> bytes:
        lines = source.first_bytes(n_bytes).replace(b"\r", b"\n").split(b"\n", FIRST_LINES)
        return max(lines[:FIRST_LINES], key=len)

    if len(longest_line(limits.COLUMNS.most)) > limits.COLUMNS.most / 2:
        line = longest_line(FIRST_BYTES)
        n_delimiters = max(map(line.count, b"\t;,|")) or len(line.split()) - 1
        limits.COLUMNS.check("The table", len(line) if line.isdigit() else n_delimiters + 1)


register(
    TableFormat(
        name=TEXT,
        recognises=is_text,
        options={"delimiter", "encoding", "decimal", "header"},
        read=read,
    )
)
