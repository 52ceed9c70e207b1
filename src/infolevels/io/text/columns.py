"""The columns of a text's table, through pyarrow."""

import re
from collections.abc import Collection, Hashable
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, count, filterfalse

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from infolevels.data.labels import GAPS_AMONG_NUMBERS, PLAIN_NUMBER
from infolevels.io import numerals
from infolevels.io.layout.grid import MAX_CELLS, REMARK, Layout, Row, Typing
from infolevels.io.text.decoding import tidy

TEXT = pa.large_string()  # which pandas takes without a copy
# Each block costs pyarrow some microseconds a column, so wide tables need long ones.
MIN_BLOCK_BYTES, MAX_BLOCK_BYTES, BLOCK_BYTES_A_COLUMN = 2**20, 2**30, 2**12
_SHORT_DECIMAL = rf"^-?\d{{1,{numerals.MAX_DIGITS}}}(\.\d+)?(e[+-]?\d+)?$"


@dataclass(frozen=True)
class Body:
    """The lines that hold the values."""

    content: memoryview
    delimiter: str
    is_padded: bool
    has_quotes: bool  # around cells, and not as in 5'10"


def read_columns(body: Body, layout: Layout, typing: Typing) -> pd.DataFrame | None:
    """Numbers and labels, by position. None if a line is damaged."""
    try:
        table = pa.table(_columns(body, layout, typing), list(map(str, range(layout.width))))
    except pa.ArrowInvalid:
        return None if layout.sample else pd.DataFrame(columns=range(layout.width))
    # Joining the columns into one block copies them, but pandas is slow with many blocks.
    is_tall = layout.width < len(table)
    frame = table.to_pandas(split_blocks=is_tall, self_destruct=is_tall)
    frame.columns = pd.RangeIndex(layout.width)
    return frame


def _columns(body: Body, layout: Layout, typing: Typing) -> list[pa.ChunkedArray]:
    sampled = list(map(set, zip(*(row[:MAX_CELLS] for row in layout.sample), strict=True)))
    mark = typing.decimal or numerals.decimal_mark(sampled, body.delimiter)
    # Between commas, a quoted "1,2" may be a list, so it is left as text to be looked at.
    point = "," if mark == "," != body.delimiter else "."
    as_text, gaps = _words_in(layout.sample, typing)
    content = _without_padding(body) if body.is_padded else body.content

    def parsed(text: Collection[int], only: Collection[int] = ()) -> list[pa.ChunkedArray]:
        conversion = csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(map(str, text), TEXT),
            include_columns=list(map(str, only)),
            null_values=[*gaps, *typing.missing],
            decimal_point=point,
        )
        return _parsed(content, body, layout.width, conversion).columns

    columns = parsed(as_text)
    if again := [i for i, own in enumerate(columns) if _needs_its_text(own, mark == point, gaps)]:
        for i, column in zip(again, parsed(again, again), strict=True):
            columns[i] = column
    if body.has_quotes and len(last := columns[-1]) and str(last[-1].as_py()).endswith("\n"):
        raise pa.ArrowInvalid("A quote that is not closed has taken in all the lines after it.")
    columns = _without_header_copies(columns, layout)

    for i, column in enumerate(columns):
        if column.type in (pa.bool_(), pa.null()) and column.null_count:
            columns[i] = column.cast(pa.float64())
        elif column.type in (TEXT, pa.string()):
            columns[i] = column = _tidied(
                column.cast(TEXT) if column.type != TEXT else column, typing.missing
            )
            if i not in as_text and i in typing.names:
                columns[i] = _numbers_if_so(typing.names[i], column, mark)
    numeric = [i for i in range(len(sampled)) if columns[i].type != TEXT]
    numerals.warn_of_merged_codes(
        {typing.names[i]: sampled[i] for i in numeric if i in typing.names}
    )
    return columns


def _words_in(sample: list[Row], typing: Typing) -> tuple[set[int], set[str]]:
    """The columns that are surely text, and the words for gaps that pyarrow is to look for.

    Each of those costs it time in every column. Rarer ones are found afterwards.
    """
    cells = set().union(*sample) - set(typing.missing)
    unusual = set(filterfalse(PLAIN_NUMBER.fullmatch, cells))
    words = {*filter(numerals.is_word, unusual), *filter(numerals.is_too_long, cells)}
    as_text = set(typing.as_text)
    for row in sample if words else ():
        as_text.update(compress(count(), map(words.__contains__, row)))
    return as_text, {"", "NA", *filter(numerals.is_gap, unusual)}


def _parsed(
    content: memoryview | bytes, body: Body, width: int, conversion: csv.ConvertOptions
) -> pa.Table:
    def on_odd_width(row: csv.InvalidRow) -> str:
        is_blank = not row.text.strip(f'{body.delimiter} \t"')
        return "skip" if is_blank or REMARK.match(row.text) else "error"

    block_size = min(max(MIN_BLOCK_BYTES, BLOCK_BYTES_A_COLUMN * width), MAX_BLOCK_BYTES)
    return csv.read_csv(
        pa.BufferReader(pa.py_buffer(content)),
        csv.ReadOptions(column_names=list(map(str, range(width))), block_size=block_size),
        csv.ParseOptions(
            delimiter=body.delimiter,
            newlines_in_values=body.has_quotes,
            invalid_row_handler=on_odd_width,
        ),
        conversion,
    )


def _without_padding(body: Body) -> bytes:
    """pyarrow takes each space for a delimiter or for part of a cell."""
    codes = np.frombuffer(b"\n" + body.content + b"\n", np.uint8)
    is_space = codes == ord(" ")
    if body.has_quotes:
        is_space &= ~np.logical_xor.accumulate(codes == ord('"'))
    follows_a_break = (is_space | (codes == ord(body.delimiter)) | (codes == ord("\n")))[:-1]
    is_padding = is_space[1:] & follows_a_break
    codes = codes[1:][~is_padding] if is_padding.any() else codes[1:]
    ends = np.flatnonzero(codes == ord("\n")) - 1
    trailing = ends[codes[ends] == ord(" ")]
    return (np.delete(codes, trailing) if len(trailing) else codes)[:-1].tobytes()


def _needs_its_text(column: pa.ChunkedArray, is_mark_known: bool, gaps: set[str]) -> bool:
    """Whether what pyarrow made of it may have lost something."""
    if column.type == pa.int64():  # pandas holds whole numbers with gaps as floats.
        extremes = pc.min_max(column).as_py().values() if column.null_count else ()
        return any(numerals.is_too_long(str(extreme)) for extreme in extremes)
    if column.type == pa.float64():
        return not is_mark_known
    if column.type == pa.null():
        return len(gaps) > 2
    return column.type not in (TEXT, pa.string(), pa.bool_())


def _without_header_copies(columns: list[pa.ChunkedArray], layout: Layout) -> list[pa.ChunkedArray]:
    copies = None
    for column, name in zip(columns, layout.recurring_header or (), strict=False):
        if name and column.type not in (TEXT, pa.string()):
            return columns
        if name:
            found = pc.match_substring_regex(column, f"^[\ufeff ]*{re.escape(name)} *$")
            if not pc.any(copies := found if copies is None else pc.and_(copies, found)).as_py():
                return columns
    return columns if copies is None else [column.filter(pc.invert(copies)) for column in columns]


def _tidied(column: pa.ChunkedArray, missing: Collection[str]) -> pa.ChunkedArray:
    """An empty cell becomes a gap."""
    # Arrow keeps the bytes end to end. Signed, those of spaces and accents are the lowest.
    letters = (np.frombuffer(chunk.buffers()[2] or b"", np.int8) for chunk in column.chunks)
    if missing or any(some.min(initial=127) <= ord(" ") for some in letters):
        cells = pc.unique(column)
        neat = ["" if (cell := tidy(raw)) in missing else cell for raw in cells.to_pylist()]
        if neat != cells.to_pylist():
            column = pa.array(neat, TEXT).take(pc.index_in(column, cells))
    return pa.chunked_array(map(_with_gaps, column.chunks), column.type)


def _with_gaps(cells: pa.Array) -> pa.Array:
    """Only the bitmap of which cells have a value is replaced, so no text is copied."""
    _, offsets, letters = cells.buffers()
    starts = np.frombuffer(offsets, np.int64, len(cells) + 1)
    if (is_filled := starts[1:] != starts[:-1]).all():
        return cells
    bitmap = pa.py_buffer(np.packbits(is_filled, bitorder="little"))
    return pa.Array.from_buffers(TEXT, len(cells), [bitmap, offsets, letters])


def _numbers_if_so(name: Hashable, column: pa.ChunkedArray, mark: str | None) -> pa.ChunkedArray:
    """For numbers in spellings that pyarrow does not know."""
    cells = pc.unique(column).drop_null()
    is_gap = pc.is_in(pc.utf8_lower(cells), pa.array(sorted(GAPS_AMONG_NUMBERS)))
    values = cells.filter(pc.invert(is_gap))
    if not len(values) and len(cells) > 1:  # Such as "None" and "-", which are then categories.
        return column
    if mark == "." and pc.all(pc.match_substring_regex(values, _SHORT_DECIMAL)).as_py():
        numbers = values.cast(pa.float64())
    elif (numbers := numerals.as_numbers(name, values.to_pylist(), mark)) is None:
        return column
    found = pa.array(numbers, pa.float64())
    with suppress(pa.ArrowInvalid):  # Fractions refuse.
        found = found.cast(pa.int64())
    return found.take(pc.index_in(column, values))
