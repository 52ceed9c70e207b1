import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from scipy import io, sparse

import infolevels as il

rng = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "größe": rng.integers(3, size=60),
        "dose": rng.choice([0, 0.5, 1.5, np.nan], 60),
        "drug": rng.choice(["None", "null", "café au lait"], 60),
        "on": rng.integers(2, size=60),
    }
)
CSV = TABLE.to_csv(index=False, lineterminator="\n")
BITS = rng.integers(2, size=(40, 5))


def lines(array, delimiter=","):
    return "".join(delimiter.join(map(str, row)) + "\n" for row in array)


FORMS = {
    "clean": CSV,
    "tabs": CSV.replace(",", "\t"),
    "pipes": CSV.replace(",", "|"),
    "decimal commas": TABLE.to_csv(index=False, sep=";", decimal=","),
    "spaces after commas": CSV.replace(",", ", "),
    "quoted": TABLE.to_csv(index=False, quoting=1),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16": CSV.encode("utf-16"),
    "decomposed accents": CSV.replace("é", "e\u0301", 3),
    "cp1252": CSV.encode("cp1252"),
    "title": "Results of the trial\n\n" + CSV,
    "title with a comma": "Trial 2, March\n" + CSV,
    "padded title": "Results of the trial,,,\n,,,\n" + CSV,
    "comments": "# made by a script\n# version 2\n" + CSV,
    "comment as wide as the table": "# rig 3, mouse 7, day 2, V1\n" + CSV,
    "blank rows": CSV.replace("\n", "\n\n,,,\n", 5) + "\n\n",
    "trailing delimiter": CSV.replace("\n", ",\n"),
    "no final newline": CSV.rstrip(),
    "row labels": TABLE.to_csv(),
    "R's row names": TABLE.to_csv(sep=" ", index_label=False, na_rep="NA"),
}


@pytest.mark.parametrize("form", FORMS)
def test_saved_forms_give_the_clean_table(read, form):
    assert_frame_equal(read(FORMS[form]), TABLE, check_dtype=False)


def test_gzip(read):
    assert_frame_equal(read(gzip.compress(CSV.encode()), "t.csv.gz"), TABLE, check_dtype=False)


@pytest.mark.parametrize("delimiter", ["\t", ",", ";"])
@pytest.mark.parametrize(
    "states",
    [
        ["(-3.1, 0.4]", "(0.4, 2.9]"],
        ["0|0", "0|1", "1|1"],
        ["Yes, often", "No, never"],
        ["a;b", "a;c"],
    ],
)
def test_cells_that_hold_other_delimiters(read, delimiter, states):
    table = pd.DataFrame(rng.choice(states, (80, 3)), columns=["x", "y", "z"])
    assert_frame_equal(read(table.to_csv(sep=delimiter, index=False)), table)


@pytest.mark.parametrize("delimiter", [",", " "])
def test_a_header_in_a_comment(read, delimiter):
    table = read("# saved by numpy\n# " + lines([list("vwxyz"), *BITS], delimiter))
    assert_frame_equal(table, pd.DataFrame(BITS, columns=list("vwxyz")))


def test_a_header_that_is_mostly_among_the_values(read):
    states = [["smoker", "not"], ["male", "female"], ["dead", "alive"]]
    rows = np.transpose([rng.choice(pair, 90) for pair in states])
    assert_array_equal(read(lines([["smoker", "male", "outcome"], *rows])), rows)
    assert read(lines([["q", "q", "r"], *rows])).columns.tolist() == ["q", "q", "r"]


def test_joined_files_repeat_their_header(read):
    words = np.where(BITS, "yes", "no")
    for rows in (BITS, words):
        assert_array_equal(read(2 * lines([list("vwxyz"), *rows])), np.vstack([rows, rows]))


def test_different_codes_are_not_merged_unnoticed(read):
    assert read('a,b\n"1,000",0\n1,1\n"1,1",0\n"1,10",1\n')["a"].nunique() == 4
    with pytest.warns(il.ResultWarning, match="'250.1' and '250.10' in 'a'"):
        read("a,b\n250.1,0\n250.10,1\n")


@pytest.mark.parametrize("name", ["x", "run.x"])
def test_axes_of_length_one_keep_their_numbers(tmp_path, name):
    trials = rng.integers(2, size=(1, 5, 30))
    io.savemat(tmp_path / "one.mat", {"x": trials, "run": {"x": trials}})
    assert_array_equal(
        il.read_table(tmp_path / "one.mat", array=name, variable_axis=1), trials[0].T
    )


@pytest.mark.parametrize(
    "text",
    [
        lines(BITS),
        lines(BITS, "\t"),
        lines(BITS, "   ").replace("\n", " \n  "),
        lines(BITS, ""),
        "Spikes\n" + lines(BITS),
        "# votes\n" + lines(BITS, ""),
        "# five words in this comment\n# my own spike data\n" + lines(BITS, " "),
        pd.DataFrame(BITS, index=np.arange(40) % 20).to_csv(),
        pd.DataFrame(BITS).to_csv(index=False),
        pd.DataFrame(BITS).to_csv(),
        lines([[101, 205, 33, 47, 9], *BITS]),
    ],
)
def test_every_row_is_kept_and_no_header_becomes_one(read, text):
    assert_array_equal(read(text), BITS)


def test_words_with_and_without_a_header(read):
    bases = np.array(list("ACGT"))[rng.integers(4, size=(50, 4))]
    assert_array_equal(read(lines(bases)), bases)
    assert_array_equal(read(lines([["A", "B", "D", "E"], *bases])), bases)


def test_column_numbers_that_could_be_data(read):
    text = lines([[0, 1, 2], *rng.integers(3, size=(50, 3))])
    with pytest.raises(il.InputError, match="--header or --no-header"):
        read(text)
    assert (len(read(text, header=True)), len(read(text, header=False))) == (50, 51)


def test_gap_words(read):
    text = "a,b,c\n1,TRUE,x\nNA,NA,NA\n?,FALSE,y\n-9,TRUE,\n"
    assert read(text).isna().sum().tolist() == [2, 1, 1]
    assert read(text, missing=["-9", "NA"]).isna().sum().tolist() == [2, 0, 1]  # No NA row.
    assert read("a,b\n1,1\n#DIV/0!,0\n").isna().sum().tolist() == [1, 0]


def test_a_word_among_numbers_leaves_them_as_written(read):
    assert read("a,b\n0,1\n1,2\n1,refused\n")["b"].tolist() == ["1", "2", "refused"]


@pytest.mark.parametrize("line", [2, 30, 61])
@pytest.mark.parametrize("row", ["1,0.5,None", "1,0.5,None,1,1"])
def test_a_ragged_row_is_named(read, line, row):
    rows = CSV.splitlines()
    rows[line - 1] = row
    with pytest.raises(il.InputError, match=f"Line {line} has {row.count(',') + 1} fields"):
        read("\n".join(rows))


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "t.csv", "empty"),
        ("a,b\n", "t.csv", "no rows"),
        (CSV.replace("None", "No\0ne", 1), "t.csv", "NUL byte"),
        ('a,b\n0,x\n1,"y\n0,x\n1,x\n', "t.csv", "not closed"),
        ("é,b\n".encode() + b"x,0\n" * 60_000 + b"\xe9,0\n", "t.csv", "--encoding"),
        ("0101\n011\n", "t.dat", "Line 2"),
        (gzip.compress(CSV.encode())[:-20], "t.csv.gz", "gzip"),
        (b"PK\x03\x04\x00\x00\x81\x8d", "t.xlsx", "may be damaged"),
        ("a,b\n0,1\n", "t.npy", "not what its name says"),
        ("a,b\n0,1\n", "t.mat", "not what its name says"),
        (lines(BITS.T), "t.csv", "--transpose"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_bad_files(read, content, name, message):
    with pytest.raises(il.InputError, match=message):
        read(content, name)


def test_transposed_text(read):
    assert_array_equal(read(lines(BITS.T), transpose=True), BITS)
    assert_array_equal(read(lines(BITS.T), variable_axis=1), BITS.T)
    named = pd.DataFrame(BITS, columns=list("vwxyz"))
    for header in (True, False):
        table = read(named.T.to_csv(header=header), transpose=True)
        assert_frame_equal(table.reset_index(drop=True), named, check_dtype=False)


@pytest.mark.parametrize("suffix", [".npy", ".mat"])
def test_three_axes_are_never_guessed(tmp_path, suffix):
    trials, path = rng.integers(9, size=(4, 3, 10)), tmp_path / f"trials{suffix}"
    np.save(path, trials) if suffix == ".npy" else io.savemat(path, {"x": trials, "dt": 0.02})
    with pytest.raises(il.InputError, match=r"\(4, 3, 10\).*--variable-axis"):
        il.read_table(path)
    with pytest.raises(il.InputError, match="no axis 3"):
        il.read_table(path, variable_axis=3)
    assert_array_equal(il.read_table(path, variable_axis=1), np.vstack([t.T for t in trials]))


def test_choosing_among_mat_arrays(tmp_path):
    path = tmp_path / "two.mat"
    io.savemat(path, {"raster": sparse.csc_array(BITS * 1.0), "run": {"stimulus": 2 * BITS}})
    with pytest.raises(il.InputError, match=r"raster.*run\.stimulus.*--array"):
        il.read_table(path)
    assert_array_equal(il.read_table(path, array="raster"), BITS)
    assert_array_equal(il.read_table(path, array="run.stimulus"), 2 * BITS)


@pytest.mark.parametrize(
    ("name", "options", "shape"),
    [
        ("tables/SCOTUS_n9_N895_Data.dat", {}, (895, 9)),
        ("tables/bfi.csv", {}, (2800, 29)),
        ("tables/monk1.tsv.gz", {}, (556, 7)),
        ("genotypes/chr1.raw", {}, (199, 306)),
        ("signals/ts_m20_p001.txt", {"transpose": True}, (200, 20)),
        ("spikes/example50.mat", {"transpose": True}, (40_000, 50)),
    ],
)
def test_public_files(shared, name, options, shape):
    assert il.read_table(shared / name, **options).shape == shape
    if options:
        with pytest.raises(il.InputError, match="--transpose"):
            il.read_table(shared / name)
