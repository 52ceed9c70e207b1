"""No sample is taken for a heading or a summary, and no heading for a sample."""

import io

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import infolevels as il

N = 100
COLUMNS = {
    "label": lambda rng: [f"s{i}" for i in range(N)],
    "date": lambda rng: pd.date_range("2020-01-01", periods=N).astype(str),
    "sex": lambda rng: rng.choice(["F", "M"], N),
    "colour": lambda rng: rng.choice(["#ff0000", "#00ff00"], N),
    "bit": lambda rng: rng.integers(2, size=N),
    "age": lambda rng: rng.integers(18, 80, N),
    "count": lambda rng: rng.poisson(30, N),
    "rounded": lambda rng: rng.normal(size=N).round(1),
    "real": lambda rng: rng.normal(size=N),
}


def read(text, **options):
    return il.read_table(io.StringIO(text), **options)


def test_random_clean_tables_keep_every_row():
    rng = np.random.default_rng(0)
    for _ in range(150):
        kinds = rng.choice(list(COLUMNS), rng.integers(1, 5), replace=False)
        table = pd.DataFrame({kind: COLUMNS[kind](rng) for kind in kinds})
        for header in (True, False):
            assert read(table.to_csv(index=False, header=header)).shape == table.shape, table


@pytest.mark.parametrize(
    "names",
    [
        ["country", 2018, 2019, 2020],
        ["gene", 1, 2, 3],
        ["time", 0.0, 0.1, 0.2],
        ["dose", 1, 10, 1000],
        [2018, 2019, 2020],
        [0, 1],
    ],
)
def test_numbers_as_headings(names):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {n: COLUMNS["label" if isinstance(n, str) else "real"](rng) for n in names}
    )
    assert list(read(table.to_csv(index=False))) == list(map(str, names))


@pytest.mark.parametrize(
    ("header", "first", "usual"),
    [
        ("id,smoker", "P0,unknown", "P{},yes"),
        ("sex,smoker", "other,unknown", "F,yes"),
        ("chr,snp,call", "X,rs0,AT", "1,rs{},AA"),
        ("site,lead,zinc", "A0,ND,ND", "A{},1,2"),
    ],
)
def test_an_odd_first_row_is_a_sample(header, first, usual):
    table = read("\n".join([header, first, *map(usual.format, range(1, N))]))
    assert (",".join(table), len(table)) == (header, N)


@pytest.mark.parametrize(
    ("top", "first"),
    [
        ("otu,phylum,genus\nOTU0,Unclassified,Unknown", "OTU0"),
        ("id,top,sub\nc0,noise,noise", "c0"),
        ("Cellulomonas,1,2", "Cellulomonas"),
        ("0,1,2\nc0,1,1", "c0"),
    ],
)
def test_an_odd_first_element_is_kept(top, first):
    text = top + "".join(f"\nc{i},{i // 10},{i // 2 + 50}" for i in range(1, 40))
    elements = il.read_hierarchy(io.StringIO(text)).elements
    assert elements[0] == first


def test_categories_that_are_named_like_summaries():
    reals = np.random.default_rng(0).normal(size=1200)
    for labels in (np.repeat(["Good", "Average"], 600), [*1199 * ["NY"], "SD"]):
        assert len(read(pd.DataFrame({"a": labels, "x": reals}).to_csv(index=False))) == 1200


def test_a_transposed_variable_unlike_the_rest_is_kept():
    rng = np.random.default_rng(0)
    rows = np.vstack([rng.normal(size=N).round(3), rng.integers(2, size=(4, N))])
    text = "\n".join(" ".join(f"{x:g}" for x in row) for row in rows)
    assert_allclose(read(text, transpose=True), rows.T)


def test_one_column_with_decimal_commas_is_not_split():
    text = "wert\n" + "".join(f"{i},{i + 30}\n" for i in range(40))
    with pytest.raises(il.InputError, match="--delimiter"):
        read(text)
    assert read(text, delimiter=";")["wert"][1] == 1.31


def test_small_forms():
    assert read('"x"\n"1" 0\n"2" 1\n"3" 1\n').to_dict("list") == {"x": [0, 1, 1]}
    assert read("10\n11\n12\n11\n").shape == (4, 1)
    assert_allclose(read("25,03 0,47\n8,14 1,5\n3,5 2,25\n").iloc[0], [25.03, 0.47])
    assert read('q,x\n"1,2",0.5\n"1,3",1.5\n')["q"].tolist() == ["1,2", "1,3"]
    assert read("kids\nNone\n1\n2\n1\n3+\n2\n1\n")["kids"].nunique() == 4
    with pytest.raises(il.InputError, match="--decimal"):
        read("a;b\n" + "".join(f"0;{n:,}\n".replace(",", ".") for n in range(1300)))
