"""Cells, headings and margins as people type them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import infolevels as il
from infolevels.io.text import delimited

rng = np.random.default_rng(0)
AMOUNTS = rng.normal(0, 3000, 40).round(2)
TABLE = pd.DataFrame(
    {"site": rng.choice(["north", "south"], 40), "amount": AMOUNTS, "on": 40 * [1]}
)
HEADER, ROWS = TABLE.to_csv(index=False, lineterminator="\n").split("\n", 1)


def column(cells, delimiter=";"):
    return pd.DataFrame({"x": cells, "y": 0}).to_csv(sep=delimiter, index=False)


@pytest.mark.parametrize(
    "spell",
    [
        "{:,.2f}".format,
        lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,")),
        lambda x: f"{x:,.2f}".translate(str.maketrans(",.", "\u00a0,")),
        lambda x: f"{x:,.2f}".replace(",", "'"),
        lambda x: str(x).replace("-", "\u2212"),
        lambda x: str(x).replace("1", "\uff11"),
        lambda x: f"{x:.6E}".replace(".", ","),
        "{}%".format,
        "{} kg".format,
        lambda x: f"{'-' * int(x < 0)}${abs(x):,}",
    ],
)
@pytest.mark.parametrize("delimiter", [";", ","])
def test_spellings_of_numbers(read, spell, delimiter):
    assert_allclose(read(column([*map(spell, AMOUNTS)], delimiter))["x"], AMOUNTS)


@pytest.mark.parametrize(("thousands", "decimal"), [",.", ".,"])
def test_thousands_or_fractions_are_never_guessed(read, thousands, decimal):
    counts = np.arange(900, 1100, 7)
    text = column([f"{n:,}".replace(",", thousands) for n in counts])
    with pytest.raises(il.InputError, match=f"'1\\{thousands}.*--decimal"):
        read(text)
    assert_array_equal(read(text, decimal=decimal)["x"], counts)
    assert_array_equal(read(text.replace(";0", f";0{decimal}5"))["x"], counts)
    assert list(read(text, drop="x")) == ["y"]


@pytest.mark.parametrize("cell", ["about 12.5", "(12.5)", "12.5-", "<0.01"])
def test_measurements_with_a_word_are_not_left_out_as_identifiers(read, cell):
    table = read(f"{HEADER}\n{ROWS}north,{cell},0\n")
    with pytest.raises(il.InputError, match="'amount' looks like measurements") as refusal:
        il.decompose(table)
    assert repr(cell) in str(refusal.value)
    assert read(f"{HEADER}\n{ROWS}north,{cell},0\n", missing=cell)["amount"].count() == 40


def test_whole_numbers_too_long_for_a_float_stay_apart(read):
    assert read(column([str(2**60), str(2**60 + 1), None]))["x"].nunique() == 2


def test_labels_are_trimmed_and_keep_their_case(read):
    assert read(column(["AA", "Aa", "aa"]))["x"].nunique() == 3
    assert read(column(["a b", "a\u00a0b ", " a b"]))["x"].nunique() == 1


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (f"{HEADER}\n,(kg),-\n{ROWS}", "second row of headings"),
        (f"{HEADER}\nWhere was it?,How much?,Was it on?\n{ROWS}", "second row of headings"),
        (f"{HEADER}\n{ROWS}Total,{AMOUNTS.sum()},40\n", "'Total'"),
        (f"{HEADER}\n{ROWS}\nMean,1.5,1\nSD,0.2,0\n", "as a summary"),
        (f"{HEADER}\n{ROWS},,\nSource: the 2020 census,,\n", "footnote"),
    ],
)
def test_rows_that_are_not_samples_are_skipped_with_a_note(read, text, note):
    with pytest.warns(il.ResultWarning, match=note):
        assert_frame_equal(read(text), TABLE, check_dtype=False)


@pytest.mark.parametrize(
    "text",
    [
        f"sep=,\n{HEADER}\n{ROWS}",
        f"```csv\n{HEADER}\n{ROWS}```\n",
        f"Trial 2,March,final\n{HEADER}\n{ROWS}",
        f"Details,Values,\n{HEADER}\n{ROWS}",
        f'A 5" disk\n{HEADER}\n{ROWS}',
        f"{HEADER}\n" + ROWS.replace("\n", ",\n"),
        f"{HEADER},\n{ROWS}",
        f"{HEADER}\n{ROWS},,,,,\n",
        f"{HEADER}\n{ROWS}".replace("\n", "\r\r\n"),
        "".join(f",{line}\n" for line in f"{HEADER}\n{ROWS}".split()),
        TABLE.to_string(),
        TABLE.to_string(index=False),
    ],
)
def test_what_surrounds_the_table(read, text):
    assert_frame_equal(read(text), TABLE, check_dtype=False)


def test_samples_that_resemble_margins_are_kept(read):
    for last in ("total,1\n" * 2, "mean,0\n", "\nnorth,\n", "#3,1\n"):
        text = "#1,0\n#2,1\n" * (last[0] == "#") or "north,0\nsouth,1\n"
        assert len(read(f"kind,x\n{text * 5}{last}")) == 10 + len(last.split())


@pytest.mark.parametrize("groups", ["left,,right,", "left,left,right,right"])
def test_names_that_repeat_under_groups_are_joined(read, groups):
    table = read(f"{groups}\nx,y,x,y\n" + "0,1,1,0\n" * 5)
    assert list(table) == ["left x", "left y", "right x", "right y"]


@pytest.mark.parametrize("delimiter", [",", "\t", " ", "   "])
@pytest.mark.parametrize("line", [2, 4, 700, 1001])
@pytest.mark.parametrize("row", ["0 1", "0 1 0 1"])
def test_a_damaged_row_is_never_a_title_or_a_gap(read, delimiter, line, row):
    lines = ["a b c", *500 * ["0 1 NA", "1 0 1"]]
    lines[line - 1] = row
    with pytest.raises(il.InputError, match=f"Line {line:,} has {len(row.split())} fields"):
        read("\n".join(lines).replace(" ", delimiter))


def test_a_delimiter_in_quotes_does_not_hide_a_short_row(read):
    with pytest.raises(il.InputError, match="Line 13 has 2 fields"):
        read("a,b,c\n" + "x,0,1\n" * 10 + '"y,z",0,1\nx,0\n')


def test_what_first_shows_far_down_the_file(read, monkeypatch):
    monkeypatch.setattr(delimited, "END_BYTES", 1000)
    rows = "1,yes,no\n,no,no\n2,no,yes\n" * 100_000
    table = read(f"a,b,c\n{rows}refused,sí,no \n{rows[:2500]}".encode("cp1252"))
    values = [set(table[name].dropna()) for name in "abc"]
    assert values == [{"1", "2", "refused"}, {"yes", "no", "sí"}, {"yes", "no"}]


def test_utf_8_that_is_unlike_prose(read):
    text = TABLE.assign(site="±≥✅").to_csv(index=False).replace("-", "\u2212")
    assert_frame_equal(read(text), TABLE.assign(site="±≥✅"), check_dtype=False)


def test_other_code_pages(read):
    content = "возраст,пол\n1,0\n2,1\n".encode("cp1251")
    with pytest.warns(il.ResultWarning, match="--encoding"):
        read(content)
    assert list(read(content, encoding="cp1251")) == ["возраст", "пол"]


@pytest.mark.parametrize("header", [True, False])
def test_each_transposed_row_has_its_own_kind(read, header):
    text = TABLE.T.to_csv(header=header, sep=";").replace(".", ",")
    assert_frame_equal(read(text, transpose=True), TABLE, check_dtype=False)


def test_choosing_columns(read):
    text = "snp1,snp2,a[1],a1\n0,1,2,3\n"
    assert list(read(text, keep=["a[1]", "snp*"], drop="*2")) == ["snp1", "a[1]"]
    with pytest.raises(il.InputError, match="Did you mean 'snp1'"):
        read(text, keep="SNP1")
    with pytest.raises(il.InputError, match="leave no column"):
        read(text, drop="*")


def test_codes_that_differ_only_in_leading_zeros_are_pointed_out(read):
    with pytest.warns(il.ResultWarning, match="'389' and '0389'.*--verbatim"):
        read(column(["0389", "389", "42"]))
    assert read(column(["01", "02", "10", "100"]))["x"].tolist() == [1, 2, 10, 100]


def test_numbers_can_name_transposed_variables(read):
    table = read("gene_id,s1,s2,s3\n4000,0,1,1\n4007,2,0,1\n", transpose=True)
    assert table.to_dict("list") == {"4000": [0, 1, 1], "4007": [2, 0, 1]}


def test_three_rows_of_headings(read):
    top = "scorer,net,net,net,net\nparts,nose,nose,tail,tail\ncoords,x,y,x,y\n"
    table = read(top + "".join(f"{i},0.5,1.5,2.5,{i}.5\n" for i in range(20)))
    assert (list(table)[1:3], len(table)) == (["net nose x", "net nose y"], 20)


def test_printed_tables_with_commas_or_inch_marks_in_their_cells(read):
    assert read("     [,1] [,2]\n[1,]    0    1\n[2,]    1    1\n[3,]    1    0\n").shape == (3, 2)
    assert read("height  n\n" + 3 * "5'0\"    1\n")["n"].tolist() == [1, 1, 1]
