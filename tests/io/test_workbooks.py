"""Each cell of a sheet keeps its type and its value."""

import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import infolevels as il

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "weight": rng.choice([1.125, 2.375, 12, 987], 30),
        "exact": rng.normal(size=30).round(12),
        "code": rng.choice(["250.1", "250.10", "007", "7"], 30),
        "answers": rng.choice(["1,2", "1,3"], 30),
        "smokes": rng.choice([True, False], 30),
        "day": [datetime.date(2020, 1, 1 + i % 3) for i in range(30)],
        "count": rng.integers(9, size=30),
    }
)
ROWS = [list(TABLE), *TABLE.astype(object).to_numpy().tolist()]


def saved(rows, merges=(), hidden=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(list(row))
    for cells in merges:
        book.active.merge_cells(cells)
    if hidden:
        sheet = book.create_sheet("lookup", 0)
        sheet.sheet_state, book.active = "hidden", 1
        for row in hidden:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return io.BytesIO(file.getvalue())


def test_types_and_values_are_kept():
    assert_frame_equal(il.read_table(saved(ROWS)), TABLE, check_exact=True)
    turned = saved(zip(*ROWS, strict=True))
    assert_frame_equal(il.read_table(turned, transpose=True), TABLE, check_exact=True)


def test_titles_footers_and_repeated_headers_go_as_in_text():
    rows = [["Table 2. All animals"], [], *ROWS[:21], [], ROWS[0], *ROWS[21:], ["Total", 4.5]]
    rows[-1:-1] = 3 * ROWS[1:]
    with pytest.warns(il.ResultWarning, match="'Total'"):
        table = il.read_table(saved(rows))
    assert_frame_equal(table, pd.concat(4 * [TABLE], ignore_index=True))


def test_gaps_among_numbers():
    table = il.read_table(saved([["x", "on"], [1.5, None], ["NA", True], ["-", False]]))
    assert_frame_equal(table, pd.DataFrame({"x": [1.5, None, None], "on": [None, 1.0, 0]}))


def test_numbers_stored_as_text_are_numbers_only_on_request():
    rows = [["x", "y"], *([f"{x:.2f}", i % 2] for i, x in enumerate(np.arange(40) / 4))]
    with pytest.raises(il.InputError, match=r"'x' looks like measurements.*--decimal"):
        il.entropy(il.read_table(saved(rows)))
    assert il.read_table(saved(rows), decimal=".")["x"].tolist() == list(np.arange(40) / 4)


def test_a_word_among_measurements_is_named():
    rows = [["x", "y"], *([x, 1] for x in TABLE["exact"]), ["<0.01", 0]]
    with pytest.raises(il.InputError, match=r"'<0.01'"):
        il.entropy(il.read_table(saved(rows)))


def test_a_hidden_sheet_is_read_only_by_name():
    shown, hidden = [["x"], [1], [2]], [["a", "b"], [3, 4], [5, 6]]
    assert list(il.read_table(saved(shown, hidden=hidden))) == ["x"]
    assert list(il.read_table(saved(ROWS, hidden=hidden))) == list(TABLE)
    assert list(il.read_table(saved(shown, hidden=hidden), sheet="lookup")) == ["a", "b"]


def test_merged_cells_are_filled_but_a_merged_title_is_no_header():
    rows = [["Our animals"], ["site", "before", "after"], ["north", 1, None], [None] * 3]
    rows += [["south", 0, None], ["south", 2, 3]]
    table = il.read_table(saved(rows, merges=["A1:C1", "A3:A4", "B3:C4", "B5:C5"]))
    assert table.to_dict("list") == {
        "site": ["north", "north", "south", "south"],
        "before": [1, 1, 0, 2],
        "after": [1, 1, 0, 3],
    }


def test_headings_merged_over_two_rows():
    rows = [["id", "left", None, "right", None], [None, "x", "y", "x", "y"]]
    rows += [[f"s{i}", 0, 1, 1, i % 2] for i in range(6)]
    table = il.read_table(saved(rows, merges=["A1:A2", "B1:C1", "D1:E1"]))
    assert list(table) == ["id", "left x", "left y", "right x", "right y"]
