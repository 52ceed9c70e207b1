"""The rows of a text, through pandas."""

import io
import re
import warnings
from collections.abc import Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core import limits
from infolevels._core.errors import InputError
from infolevels.io.source import BLOCK_BYTES
from infolevels.io.text.cells import letters
from infolevels.io.text.layout import Layout
from infolevels.io.text.numbers import is_gap, is_number


def parse_rows(
    layout: Layout, *, words: Collection[int], mark: str | None = ".", missing: Collection[str] = ()
) -> pd.DataFrame:
    """Columns go by position. Those in `words`, and any that pandas cannot convert, are text."""
    limits.COLUMNS.check("The table", layout.width)
    body = _Body(layout)
    # Each word costs pandas time in every column. Rarer ones are found as columns are converted.
    usual = {"", "NA", *filter(is_gap, set().union(*layout.sample))}
    gaps = {True: ["", *missing], False: [*usual, *missing]}
    read = partial(
        body.read,
        decimal=mark or ".",
        na_values={i: gaps[i in words] for i in range(layout.width)} if words else gaps[False],
    )
    # Asking for text slows pandas tenfold, so it is left to find the columns that show a word.
    numeric_words = [i for i in words if all(map(is_number, layout.sample_values[i]))]
    frame = read(dtype=dict.fromkeys(numeric_words, str) or None)
    # It converts block by block, so a word far down leaves numbers, respelt, above it.
    may_be_text = [i for i, dtype in frame.dtypes.items() if i in words or dtype.kind == "O"]
    mixed = [i for i in may_be_text if pd.api.types.infer_dtype(frame[i]) != "string"]
    if mark is None and layout.delimiter == ";":  # Counts that reach 1.000 only further down.
        mixed += [
            i
            for i, kind in frame.dtypes.items()
            if kind.kind == "f" and i not in words and (frame[i] % 1).any()
        ]
    if mixed:
        frame[mixed] = read(dtype=str, usecols=mixed)
    if frame[layout.width - 1].hasnans and not body.has_every_field(frame):
        layout.refuse_ragged_rows()  # pandas pads a short row without a word.
    return _without_header_copies(frame, layout)


class _Body:
    """pandas reads a file on all cores and without a copy, but other sources on one."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        preamble = layout.text.head.split("\n", layout.lines_before_data)[:-1]
        # pandas skips rows, not lines, and an open quote would make them differ.
        can_skip = not layout.lines_after_data and not any(line.count('"') % 2 for line in preamble)
        self.source: Path | bytes
        if layout.text.file is not None and layout.sample and can_skip:
            self.source, self.skipped = layout.text.file, preamble
        else:
            self._hold()

    def _hold(self) -> None:
        blank_row = rf'^(?:[ {re.escape(self.layout.delimiter)}]|"")+$'
        self.source = re.sub(blank_row, "", self.layout.body(), flags=re.MULTILINE).encode()
        self.skipped = []
        if not self.source.strip():
            raise InputError("The table has a header but no rows. Give one row per sample.")

    def read(self, **options: Any) -> pd.DataFrame:
        layout = self.layout
        try:
            with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
                warnings.simplefilter("ignore", pd.errors.DtypeWarning)
                return pd.read_csv(
                    io.BytesIO(self.source) if isinstance(self.source, bytes) else self.source,
                    sep=r"\s+" if layout.delimiter == " " else layout.delimiter,
                    header=None,
                    names=range(layout.width),
                    index_col=False,
                    skiprows=len(self.skipped),
                    skipinitialspace=f"{layout.delimiter} " in layout.text.head,
                    keep_default_na=False,
                    compression=None,
                    **options,
                )
        except (pd.errors.ParserError, pd.errors.ParserWarning, UnicodeDecodeError) as error:
            if not isinstance(self.source, bytes):  # The file is less plain than its first lines.
                self._hold()
                return self.read(**options)
            layout.refuse_ragged_rows()
            raise InputError(
                f"Cannot read the table ({error}). Look for an unclosed quote."
            ) from error

    def has_every_field(self, frame: pd.DataFrame) -> bool:
        """A quick check, given that no row is too long: the fields are all there if they add up."""
        delimiter = self.layout.delimiter
        header = "".join(f"{line}\n" for line in self.skipped).encode()
        n_fields, has_quotes = -self._n_fields(header), False
        for block in self._blocks():
            n_fields += self._n_fields(block)
            has_quotes = has_quotes or b'"' in block
        for _, column in frame.items():
            if (
                has_quotes
                and column.dtype.kind == "O"
                and (letters(column) == ord(delimiter)).any()
            ):
                if delimiter == " ":
                    return False
                n_fields -= column.str.count(re.escape(delimiter)).sum()
        return bool(n_fields == len(frame) * (frame.shape[1] - (delimiter != " ")))

    def _n_fields(self, lines: bytes) -> int:
        """Or if a character parts them, how often it occurs."""
        codes = np.frombuffer(lines, np.uint8)
        if self.layout.delimiter != " ":
            return int(np.count_nonzero(codes == ord(self.layout.delimiter)))
        return int(np.count_nonzero(np.diff(codes > ord(" "), prepend=False, append=False))) // 2

    def _blocks(self) -> Iterator[bytes]:
        source = self.source
        with io.BytesIO(source) if isinstance(source, bytes) else source.open("rb") as stream:
            while block := stream.read(BLOCK_BYTES):
                yield block + stream.readline()


def _without_header_copies(frame: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    names = [(i, name) for i, name in enumerate(layout.recurring_header or ()) if name]
    copies = frame.index if names else frame.index[:0]
    for position, name in names:
        column = frame[position]
        if column.dtype.kind != "O" or copies.empty:
            return frame
        column = column if len(copies) == len(frame) else column[copies]
        copies = copies[column.isin([name, f"{name} ", f"\ufeff{name}"]).to_numpy()]
    return frame.drop(index=copies).reset_index(drop=True) if len(copies) else frame
