"""Comment, header and type lines, as the field's programs write them."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

import infolevels as il

rng = np.random.default_rng(0)
NUMBERS = rng.integers(4, size=(40, 2))
SPACED = "".join(f" {x} {y}\n" for x, y in NUMBERS)
WORDS = pd.DataFrame(
    {
        "SampleID": [f"{'PQRSTUV'[i % 7]}x{'abc'[i % 3]}" for i in range(14)],
        "Barcode": ["".join(rng.choice(list("ACGT"), 6)) for _ in range(14)],
        "Type": np.repeat(["Soil", "Skin"], 7),
    }
)
HEADER, ROWS = WORDS.to_csv(sep="\t", index=False).split("\n", 1)


@pytest.mark.parametrize(
    "comments",
    [
        "% two series, a sample a line\n",
        "% The first is random.\n%  The second copies\n% it after one step.\n",
        "%%\n%\n",
        "# name: x\n# type: matrix\n# rows: 40\n# columns: 2\n",
    ],
    ids=["MATLAB", "several", "sections", "Octave"],
)
def test_comments_cost_no_row(read, comments):
    table = read(comments + SPACED)
    assert list(table) == [0, 1]
    assert_array_equal(table, NUMBERS)


@pytest.mark.parametrize("line", ["% x y", "# x y", "#x y", "## meta\n#x y", "x y\n<int> <int>"])
def test_names_above_numbers(read, line):
    assert_frame_equal(read(f"{line}\n{SPACED}"), pd.DataFrame(NUMBERS, columns=["x", "y"]))


@pytest.mark.parametrize(
    "top",
    [
        f"#{HEADER}",
        f"# {HEADER}",
        f"# Made from a BIOM file\n#{HEADER}",
        f"#{HEADER}\n#These are the samples of the pilot study.",
        f"#{HEADER}\n#q2:types\tcategorical\tcategorical",
        f"{HEADER}\n#q2:types\tcategorical\tcategorical",
        f"#Exported by Bob\tin March 2020\tfrom the pilot\n{HEADER}",
        f"{HEADER}\n#q2:types\tcategorical\tcategorical\n#withdrawn\tACGTAC\tSoil\n#a remark\t\t",
        f"# made with R\n{HEADER}\n# a remark",
    ],
)
@pytest.mark.parametrize("header", [None, True])
def test_names_above_words(read, top, header):
    assert_frame_equal(read(f"{top}\n{ROWS}", header=header), WORDS)


def test_more_comments_than_are_sampled():
    assert_array_equal(il.read_table(io.StringIO(700 * "# one more setting\n" + SPACED)), NUMBERS)


def test_plink_2(read):
    table = read("#IID\tPHENO1\n" + "".join(f"{i}\t{i % 2}\n" for i in range(20)), header=True)
    assert (list(table), len(table)) == (["IID", "PHENO1"], 20)


def test_a_comment_between_rows(read):
    assert_array_equal(read(f"{SPACED}% the second day\n{SPACED}"), np.vstack(2 * [NUMBERS]))
