"""A habit of spelling, or a word for no value, that two columns share is not dependence."""

import io
import unicodedata

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import infolevels as il
from infolevels.data.prepare import prepare

N = 400
rng = np.random.default_rng(0)
ANSWERS = pd.DataFrame(rng.choice(["très bien", "don't know"], (N, 2)), columns=["q1", "q2"])
IS_SLOPPY = rng.random(N) < 0.45


def through_text(frame, **options):
    return il.read_table(io.StringIO(frame.to_csv(index=False)), **options)


def through_a_workbook(frame, **options):
    frame.to_excel(file := io.BytesIO(), index=False)
    return il.read_table(io.BytesIO(file.getvalue()), **options)


ROUTES = [lambda frame: frame, lambda frame: frame.astype(object), through_text, through_a_workbook]


def column_of(labels):
    table = pd.DataFrame({"x": pd.Series(30 * labels, dtype=object)})
    return prepare(table.assign(y=np.arange(len(table)) % 7)).columns[0]


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    "respell",
    [
        str.upper,
        str.title,
        lambda label: label.replace(" ", "  "),
        lambda label: f" {label}\u00a0",
        lambda label: unicodedata.normalize("NFD", label).replace("'", "\u2019"),
        lambda label: label.replace("n", "\uff4e"),
    ],
)
def test_spellings_give_the_clean_codes(route, respell):
    sloppy = ANSWERS.copy()
    sloppy[IS_SLOPPY] = ANSWERS[IS_SLOPPY].map(respell)
    assert_array_equal(prepare(route(sloppy)).codes(), prepare(ANSWERS).codes())


def test_a_note_lists_what_was_joined():
    table = pd.DataFrame({"x": 20 * ["yes", "yes", "Yes", "no"], "y": 40 * [0, 1]})
    with pytest.warns(il.ResultWarning, match="'Yes' as 'yes' in 'x'"):
        joined = il.entropy(table[["x"]], exact=True)
    assert joined == pytest.approx(np.log(4) - 0.75 * np.log(3))
    for role in ("target", "given"):
        assert "'Yes' as 'yes'" in prepare(table, **{role: "x"}).notes[0]


@pytest.mark.parametrize(
    ("labels", "n_states"),
    [
        (["AA", "Aa", "aa"], 3),
        (["AA", "Aa", "aa", "Unknown", "unknown"], 4),
        (["AaBb", "aabb", "AABB"], 3),
        (["R/R", "R/r", "r/r"], 3),
        (["AB", "Ab", "aB", "ab"], 4),
        (["A", "a"], 2),
        (["AB", "Ab", "ab"], 3),
        (["Sh/Sh", "Sh/sh", "sh/sh"], 3),
        (["Tg/+", "tg/+"], 2),
        (["10²", "102"], 2),
        (["mM", "MM"], 2),
        (["Y", "y", "N", "n"], 2),
        (["No", "no", "NO", "nO", "yes"], 2),
        (["WT", "wt", "KO", "ko"], 2),
        (["T cell", "t  cell", "B cell"], 2),
        ([1, "1", 2.5, "2.5"], 2),
        ([250.1, "250.10", 7, "007"], 4),
    ],
)
def test_case_is_kept_only_where_it_is_the_meaning(labels, n_states):
    assert column_of(labels).n_states == n_states


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("word", ["NA", "N/A", "n/a", "NaN", "?", " "])
def test_words_for_no_value_are_gaps(route, word):
    gappy = ANSWERS.assign(n=np.arange(N) % 3).astype(object)
    gappy.loc[IS_SLOPPY, ["q1", "q2"]] = word
    expected = prepare(gappy.mask(gappy == word))
    assert_array_equal(prepare(route(gappy)).codes(), expected.codes())


@pytest.mark.parametrize(
    ("labels", "n_gaps"),
    [
        (["US", "DE", "NA"], 0),
        (["AA", "AG", "GG", "NA"], 1),
        (["EU", "AS", "NA"], 0),
        (["WT", "KO", "NA"], 1),
        (["AD", "HC", "NA"], 1),
        (["AG", "GG", "NA"], 1),
        (["AA", "AB", "NA"], 1),
        (["M", "F", "NA"], 1),
        (["Na", "K", "Ca"], 0),
        (["None", "mild", "severe"], 0),
        (["+", "-", "."], 0),
        ([1, 2, "None", "."], 2),
        (["1", "2", "None"], 1),
        (["1", "2", "3+", "None", "."], 1),
    ],
)
def test_what_is_a_gap_depends_on_its_company(labels, n_gaps):
    assert column_of(labels).n_gaps == 30 * n_gaps


def test_measurements_with_words_for_gaps_stay_measurements():
    column = column_of([*rng.normal(size=40), "NA"])
    assert (column.is_measurement, column.n_gaps) == (True, 30)


def test_labels_that_may_mean_no_value_get_a_note():
    table = pd.DataFrame({"land": 20 * ["US", "DE", "NA"], "age": 20 * ["1", "2", "refused"]})
    first, second = prepare(table).notes
    assert "Kept 'NA' in 'land' as a label" in first
    assert "'refused' among the numbers in 'age'" in second


@pytest.mark.parametrize("route", [through_text, through_a_workbook])
def test_the_user_can_keep_labels_as_they_are(route):
    table = pd.DataFrame({"x": 10 * ["yes", "Yes", "NA"], "y": 10 * ["1.1", "1.10", "NA"]})
    for kept in (table.astype("category"), route(table, verbatim="*")):
        dataset = prepare(kept)
        assert [column.n_states for column in dataset.columns] == [3, 3]
        assert "Kept 'NA' in 'x', 'y' as a label" in dataset.notes[0]


def test_levels_have_one_spelling_and_elements_keep_theirs():
    table = pd.DataFrame({"type": ["T cell", "t  cell", "B cell", "NA"]}, ["a", "A", "b", "NA"])
    for build in (
        lambda: il.Hierarchy.from_labels(table),
        lambda: il.Hierarchy.from_paths(table["type"]),
        lambda: il.read_hierarchy(io.StringIO(table.to_csv(index_label="id"))),
    ):
        with pytest.warns(il.ResultWarning, match="'t  cell' as 'T cell'"):
            assert build() == il.Hierarchy.from_nested([["a", "A"], ["b"], ["NA"]])
