import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import infolevels as il
from infolevels._core import parallel
from infolevels.orders import plan
from tests.reference.orders import Reference
from tests.tables import dependent_table, with_gaps


@pytest.fixture
def table():
    return dependent_table(np.random.default_rng(0), 2000, [2, 3, 2, 2, 4, 2, 3])


@pytest.mark.parametrize(
    ("alphabets", "gaps", "options", "kernel"),
    [
        ([2] * 24, 0, {}, "packed"),
        ([2] * 24, 0, {"target": 3}, "packed"),
        ([40] * 12, 0, {}, "refinement"),
        ([3] * 8, 0.1, {}, "refinement"),
        ([2] * 24, 0, {"exhaustive": False}, "sampled"),
    ],
)
def test_results_are_identical_for_any_n_jobs(monkeypatch, alphabets, gaps, options, kernel):
    monkeypatch.setattr(parallel, "TYPICAL_CHUNK_SECONDS", 1e-4)
    monkeypatch.setattr(plan, "MAX_CHAINS", 500)
    rng = np.random.default_rng(0)
    data = with_gaps(rng, dependent_table(rng, 3001, alphabets), gaps)
    one, *others = (
        il.decompose(data, max_order=4, estimator="grassberger", rng=1, n_jobs=n_jobs, **options)
        for n_jobs in (1, 2, 5, -1)
    )
    assert one.to_frame().loc[4, "kernel"] == kernel
    for other in others:
        assert_frame_equal(one.to_frame(), other.to_frame(), check_exact=True)
        assert_frame_equal(one.by_variable(), other.by_variable(), check_exact=True)


def test_directed_shares_sum_to_shapley_values(table):
    table = table[:200, :5]
    reference = Reference(table.tolist())
    shares = il.decompose(table, target=4, estimator="plugin").by_variable()
    assert_allclose(shares.sum(axis=1), [reference.shapley_value(range(4), i, 4) for i in range(4)])


def test_shares_name_the_variables_that_interact():
    data = il.datasets.full_adder(n_unrelated=2).drop(columns="carry_out")
    shares = il.decompose(data, exact=True).by_variable()
    assert shares.index[shares[4] > 0].tolist() == ["a", "b", "carry_in", "sum"]


def test_column_and_row_order_do_not_matter(table):
    frame = pd.DataFrame(table)
    shuffled = frame.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    before, after = (il.decompose(x, estimator="grassberger") for x in (frame, shuffled))
    assert_allclose(after.by_variable().sort_index(), before.by_variable(), atol=1e-12)


def test_weights_are_repeated_rows(table):
    rows, counts = np.unique(table, axis=0, return_counts=True)
    weighted = il.decompose(pd.DataFrame(rows).assign(n=counts), weights="n")
    assert weighted.n_rows == len(table)
    assert_allclose(weighted.by_variable(), il.decompose(table).by_variable(), atol=1e-12)


def test_the_default_estimator_is_grassberger(table):
    auto, named = (il.decompose(table, max_order=4, estimator=e) for e in ("auto", "grassberger"))
    assert_frame_equal(auto.to_frame(), named.to_frame())


def test_bits_scale_every_estimate(table):
    nats, bits = (il.decompose(table, exhaustive=False, rng=0, unit=u) for u in ("nats", "bits"))
    estimates = nats.to_frame().select_dtypes(float).columns
    assert_allclose(bits.to_frame()[estimates] * np.log(2), nats.to_frame()[estimates])
    assert_allclose(bits.by_variable() * np.log(2), nats.by_variable())


def test_a_target_vector_is_like_its_column(table):
    by_name = il.decompose(table, target=6).to_frame()
    assert_frame_equal(il.decompose(table[:, :6], target=table[:, 6]).to_frame(), by_name)


def test_a_profile_cannot_be_changed_through_its_tables(table):
    profile = il.decompose(table)
    frame = profile.to_frame()
    frame.iloc[0, 0] = 99
    assert profile.to_frame().iloc[0, 0] != 99
    with pytest.raises(AttributeError):
        profile.unit = "bits"


def test_a_profile_becomes_strict_json(table):
    content = json.loads(json.dumps(il.decompose(table[:100]).to_dict(), allow_nan=False))
    assert content["orders"][-1]["local_difference"] is None
    assert content["orders"][0]["resolved"] is True
    assert content["by_variable"][0]["shares"][-1] is None


def test_seventy_binary_columns_do_not_overflow():
    data = np.vstack([np.zeros(70), np.eye(70)[[0, 35, 69]]])
    profile = il.decompose(data, exact=True, exhaustive=False, rng=0)
    assert profile.to_frame().index[-1] == 70
    assert il.entropy(data, exact=True) == pytest.approx(np.log(4))


BITS = np.random.default_rng(0).integers(2, size=(50, 4))
NAMED = pd.DataFrame(BITS, columns=["age", "sex", "smoker", "outcome"])
WIDE = np.random.default_rng(0).integers(2, size=(50, 150))


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.empty((0, 3)), {}, "empty: 0 rows"),
        (pd.DataFrame(), {}, "empty"),
        (BITS[:, :1], {}, "1 column to analyse.*at least 2"),
        (BITS[:, 0], {}, "1 column"),
        (NAMED[["age"]], {"target": "age"}, "0 columns"),
        (NAMED, {"target": "Outcom"}, "Unknown target column 'Outcom'. Did you mean 'outcome'"),
        (BITS, {"target": [0, 1]}, "2 values but the table has 50 rows"),
        (BITS, {"target": np.linspace(0, 1, 50)}, "target looks continuous"),
        (BITS, {"target": [None] * 50}, "no target value"),
        (NAMED, {"target": NAMED["sex"][::-1]}, "another order"),
        (NAMED, {"target": "sex", "weights": "sex"}, "already has a role"),
        (BITS, {"weights": [1] * 49 + [-1]}, "negative.*position 49"),
        (BITS, {"weights": [np.nan] * 50, "exact": True}, "missing or infinite"),
        (BITS, {"weights": [0] * 50}, "all 0"),
        (BITS, {"weights": [0.02] * 50}, "whole row counts.*exact=True"),
        (BITS, {"weights": ["a"] * 50}, "must be numbers"),
        (BITS, {"max_order": 5}, "Order 5 needs 5 variables.*to 4 or less"),
        (BITS, {"max_order": 4, "target": 0}, "to 3 or less"),
        (BITS, {"max_order": 1}, "at least 2"),
        (BITS, {"max_order": 2.5}, "whole number"),
        (WIDE, {"max_order": 10, "exhaustive": True}, r"10\^12 subsets.*to 7 or less"),
        (WIDE[:, :50], {"exhaustive": True}, "too many to count"),
        (BITS, {"estimator": "grasberger"}, "Did you mean 'grassberger'"),
        (BITS, {"estimator": "grassberger", "exact": True}, "exact distribution"),
        (BITS, {"unit": "dits"}, "Unknown unit"),
        (BITS, {"n_jobs": 0}, "n_jobs"),
        (BITS, {"rng": -1}, "rng"),
        (BITS, {"n_resamples": 99}, "n_resamples=0"),
        (np.zeros((2, 3, 4)), {}, r"shape \(2, 3, 4\)"),
        ([[0, 1], [0]], {}, "differ in length"),
        ("data.csv", {}, "read_table"),
        (NAMED.rename(columns={"sex": "age"}), {}, "named 'age'"),
        (NAMED.assign(age=np.linspace(0, 1, 50)), {}, "continuous: 'age'"),
        (NAMED.assign(age=[[1]] * 50), {}, "containers"),
        (np.full((9, 3), np.nan), {}, "3 empty columns"),
    ],
)
def test_bad_input_names_the_cause(data, options, message):
    with pytest.raises(il.InputError, match=message):
        il.decompose(data, **options)
