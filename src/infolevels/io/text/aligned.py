"""Tables with spaces between their columns, where not every run of spaces is one delimiter."""

import csv
import re
from collections import Counter
from functools import partial

import numpy as np

from infolevels.io.layout.grid import REMARK, Row
from infolevels.io.layout.headers import Candidate
from infolevels.io.numerals import is_number

MAX_TITLE_LINES = 10
SAMPLE_LINES = 500


def aligned_rows(lines: list[str], *, nested: bool) -> list[Row] | None:
    """A row for each line, if the cells hold spaces or are empty."""
    lines = [line if line.strip() else "" for line in lines]
    starts = [
        i for i, line in enumerate(lines[:MAX_TITLE_LINES]) if line and not REMARK.match(line)
    ]
    for start in reversed(starts):
        for split in (_by_single_spaces, partial(_by_position, may_end_early=nested)):
            if not (sample := split(lines[start:SAMPLE_LINES])):
                continue
            first, *below = filter(None, sample)
            candidate = Candidate(first, below, nested)
            # Only what stands above a header is surely a title, and not a damaged row.
            is_header = candidate.is_surely_header or (not lines[start - 1] and candidate.is_header)
            if (start == starts[0] or is_header) and (rows := split(lines[start:])):
                return [[]] * start + rows
    is_one_word = bool(starts) and len(lines[starts[0]].split()) == 1
    heads_phrases = is_one_word and len(starts) > 1
    last = next(filter(None, reversed(lines))).split()
    if heads_phrases and not any(map(is_number, last)) and '"' not in last[0]:
        return [[line] if line else [] for line in lines]
    return None


def _by_single_spaces(lines: list[str]) -> list[Row] | None:
    """As a CSV writer leaves them: two spaces in a row enclose an empty cell."""
    sample = [line for line in lines[:SAMPLE_LINES] if line]
    try:
        widths = Counter(map(len, csv.reader(sample, delimiter=" ")))
        names = next(csv.reader(sample, delimiter=" "))
        if len(widths) > 1 or len(sample) < 3 or not all(names[1:]):
            return None
        return list(csv.reader(lines, delimiter=" "))
    except csv.Error:
        return None


def _by_position(lines: list[str], *, may_end_early: bool) -> list[Row] | None:
    """As printed in a fixed font, under a header with one heading for each column."""
    header, filled = lines[0], np.zeros(max(map(len, lines)), np.intp)
    for line in lines:
        filled[: len(line)] += np.frombuffer(line.encode("utf-32-le"), np.uint32) != ord(" ")
    edges = np.flatnonzero(np.diff(filled > 0, prepend=False, append=False)).reshape(-1, 2)

    def is_one_column(left: slice, right: slice) -> bool:
        """Names such as "cell 12" leave a gap down a whole column, as can a long heading."""
        headed = [bool(header[side].strip()) for side in (left, right)]
        shared = [filled[side].max() > 1 for side in (left, right)]
        return not all(shared) if all(headed) else shared[1] or headed[1]

    spans: list[slice] = []
    for start, stop in edges.tolist():
        if spans and start == spans[-1].stop + 1 and is_one_column(spans[-1], slice(start, stop)):
            start = spans.pop().start
        spans.append(slice(start, stop))
    rows = [[line[span].strip() for span in spans] if line.strip() else [] for line in lines]
    cells = {cell for row in rows for cell in row if " " in cell}
    joins_cells = any("  " in cell or all(map(is_number, cell.split())) for cell in cells)
    # Without padding, a row that lacks a field would pass for one with an empty cell.
    is_padded = any("  " in line for line in lines)
    has_headings = len(spans) > 1 and all(rows[0][1:]) and not re.search('[\t"]', header)
    has_values = all(map(any, zip(*filter(None, rows[1:]), strict=True))) and any(rows[1:])
    has_values &= may_end_early or all(row[-1] for row in rows if row)
    return rows if is_padded and has_headings and has_values and not joins_cells else None
