"""Tables in text: CSV, TSV, aligned columns, and lines of digits."""

import io
import re
import warnings
from collections.abc import Collection

import numpy as np
import pandas as pd

from infolevels._core.errors import InputError, warn
from infolevels._core.phrases import listing
from infolevels.io.fields import GAP_WORDS, is_number, ragged, records
from infolevels.io.layout import Layout, find_layout
from infolevels.io.text import without_comments

_DIGITS = re.compile(r"\d{2,}", re.ASCII)


def parse_table(
    text: str, *, delimiter: str | None, header: bool | None, missing: Collection[str]
) -> pd.DataFrame:
    """Columns without a header are numbered from 0."""
    if delimiter is None and not header and (digits := _parse_digits(text)) is not None:
        return digits
    layout = find_layout(text, delimiter, header)
    frame = _named(_parse_fields(text, layout, missing, None).apply(_typed), layout)
    _warn_of_doubtful_words(frame)
    _warn_of_merged_spellings(layout)
    return frame


def parse_words(text: str, *, delimiter: str | None, header: bool | None) -> pd.DataFrame:
    """Every cell as text, so that the labels 1.1 and 1.10, or 7 and 007, stay apart."""
    layout = find_layout(text, delimiter, header, nested=True)
    return _named(_parse_fields(text, layout, (), str).apply(_trimmed), layout)


def _named(frame: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    frame = frame.dropna(how="all").reset_index(drop=True)
    if layout.names is None:
        return frame.set_axis(pd.RangeIndex(layout.width), axis="columns")
    frame.columns = [name or f"column {i + 1}" for i, name in enumerate(layout.names)]
    if not layout.names[0] and layout.width > 1 and frame.iloc[:, 0].notna().all():
        frame = frame.set_index(frame.columns[0]).rename_axis(index=None)
    unused = [f"column {i + 1}" for i, name in enumerate(layout.names) if not name]
    return frame.drop(columns=[c for c in unused if c in frame and frame[c].isna().all()])


def _parse_digits(text: str) -> pd.DataFrame | None:
    """Undelimited lines such as 0110, with one variable a digit."""
    text = without_comments(text)
    sample = text[:10_000].split()[:100]
    if (
        not sample
        or not all(_DIGITS.fullmatch(line) for line in sample)
        or re.search(r"\d[ \t]+\d", text[:10_000])
    ):
        return None
    if not re.fullmatch("[012]+", "".join(sample)) and not any(s[0] == "0" for s in sample):
        return None  # One column of ordinary numbers.
    lines = [line.strip() for line in text.split("\n")]
    width = len(next(filter(None, lines)))
    for number, line in enumerate(lines, 1):
        if line and (len(line) != width or not _DIGITS.fullmatch(line)):
            raise InputError(f"Line {number:,} is not {width} digits like the first. Mend it.")
    codes = np.frombuffer("".join(lines).encode(), np.uint8) - ord("0")
    return pd.DataFrame(codes.reshape(-1, width))


def _parse_fields(
    text: str, layout: Layout, missing: Collection[str], dtype: type | None
) -> pd.DataFrame:
    lines = text.split("\n", layout.lines_before_data)
    body = "".join(lines[layout.lines_before_data :])
    if layout.header_may_recur:
        body = body.replace(f"\n{lines[layout.lines_before_data - 1]}\n", "\n")
    if not body or body.isspace():
        raise InputError("The table has a header but no rows. Give one row per sample.")
    try:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            frame = pd.read_csv(
                io.BytesIO(body.encode()),
                sep=r"\s+" if layout.delimiter == " " else layout.delimiter,
                header=None,
                names=range(layout.width),
                index_col=False,
                skipinitialspace=True,
                keep_default_na=False,
                na_values=["", *missing],
                dtype=dtype,
                low_memory=False,
            )
    except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
        _refuse_ragged_rows(text, layout)
        raise InputError(f"Cannot read the table ({error}). Look for an unclosed quote.") from error
    if frame[layout.width - 1].isna().any():  # pandas pads a short row without a word.
        _refuse_ragged_rows(text, layout)
    return frame


def _refuse_ragged_rows(text: str, layout: Layout) -> None:
    for line, row in records(text, layout.delimiter):
        if line > layout.lines_before_data and len(row) != layout.width and any(row):
            raise ragged(line, len(row), layout.width)


def _typed(column: pd.Series) -> pd.Series:
    """Numbers if every cell is a number or a word for a gap; otherwise trimmed text."""
    if column.dtype.kind in "biuf":
        return column
    cells = {cell: str(cell).strip() for cell in column.dropna().unique()}
    words = {word.lower() for word in cells.values()}
    values = words - GAP_WORDS
    # Two gap words and no number, such as "None" and "-", are the categories of the column.
    if all(map(is_number, values)) and (values or len(words - {""}) < 2):
        numbers = {cell: _number(word) for cell, word in cells.items()}
        with_comma = {_number(word) for word in values if "," in word}
        # "1,000" beside "1", or "1,1" beside "1,10", are not decimals.
        if sum(_number(word) in with_comma for word in values) == len(with_comma):
            return column.map(numbers).astype(float)
    return _trimmed(column)


def _trimmed(column: pd.Series) -> pd.Series:
    return column.map({cell: str(cell).strip() or None for cell in column.dropna().unique()})


def _warn_of_doubtful_words(frame: pd.DataFrame) -> None:
    """Words that were kept as categories, though they may have been meant as gaps."""
    doubtful: dict[object, list[str]] = {}
    for name, column in frame.items():
        if column.dtype.kind == "O":
            counts = column.value_counts()
            words = [cell for cell in counts.index if not is_number(cell)]
            if counts[words].sum() > counts.sum() / 2:
                words = [
                    word for word in words if word.lower() in ("na", "n/a", "#n/a", "nan", "?")
                ]
            if words:
                doubtful[name] = words
    if doubtful:
        words = list(dict.fromkeys(word for words in doubtful.values() for word in words))
        warn(
            f"Read {listing(words)} in {listing(list(doubtful))} as categories. If they mean no "
            "value, pass each with --missing."
        )


def _warn_of_merged_spellings(layout: Layout) -> None:
    """Codes such as 250.1 and 250.10 are one number. Only the user knows if they are one state."""
    for position, cells in enumerate(zip(*layout.sample, strict=True)):
        words = {cell for cell in set(cells) if cell.lower() not in GAP_WORDS}
        if not all(is_number(word) and "," not in word for word in words):
            continue
        spellings: dict[float, str] = {}
        for word in sorted(words):
            other = spellings.setdefault(_number(word), word)
            if word.lower() not in (other.lower(), f"{other}.0"):
                name = layout.names[position] if layout.names else position
                warn(
                    f"Read {other!r} and {word!r} in {name!r} as the same number. If they are "
                    "different codes, put a letter before each."
                )
                return


def _number(word: str) -> float:
    word = word.lower()
    if word in GAP_WORDS:
        return np.nan
    return float({"true": "1", "false": "0"}.get(word, word).replace(",", "."))
