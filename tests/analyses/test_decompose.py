import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import infolevels as il
from infolevels._core import workload
from infolevels.estimators import budgets
from infolevels.estimators.counting.formulas import Formula
from tests.reference.orders import Reference
from tests.tables import dependent_table, estimates, with_gaps


@pytest.fixture
def table():
    return dependent_table(np.random.default_rng(0), 2000, [2, 3, 2, 2, 4, 2, 3])


@pytest.mark.parametrize(
    ("alphabets", "gaps", "options", "kernel"),
    [
        ([2] * 24, 0, {}, "packed"),
        ([2] * 24, 0, {"target": 3}, "packed"),
        ([40] * 8, 0, {}, "refinement"),
        ([40] * 14, 0, {}, "sorting"),
        ([3] * 8, 0.1, {}, "tables"),
        ([2] * 24, 0.05, {}, "packed"),
        ([2] * 10, 0, {"groups": np.arange(3001) % 9}, "lattice"),
        ([9] * 9, 0.1, {"estimator": "copula"}, "cholesky"),
        ([9] * 20, 0, {"estimator": "gaussian"}, "schur"),
        ([2] * 24, 0, {"exhaustive": False}, "sampled"),
    ],
)
def test_results_are_identical_for_any_n_jobs(
    short_fits, monkeypatch, alphabets, gaps, options, kernel
):
    monkeypatch.setattr(workload, "TYPICAL_CHUNK_SECONDS", 1e-4)
    monkeypatch.setattr(budgets, "MAX_CHAINS", 500)
    monkeypatch.setattr("infolevels.estimators.counting.counters.MIN_SAVED_SECONDS", 0.005)
    rng = np.random.default_rng(0)
    data = with_gaps(rng, dependent_table(rng, 3001, alphabets), gaps)
    options = {"max_order": 4, "estimator": "tapered", "rng": 1, "n_resamples": 9} | options
    one, five = (il.decompose(data, n_jobs=n_jobs, **options) for n_jobs in (1, 5))
    assert one.to_frame().loc[4, "kernel"] == kernel
    assert_frame_equal(one.to_frame(), five.to_frame(), check_exact=True)
    assert_frame_equal(one.by_variable(), five.by_variable(), check_exact=True)


@pytest.mark.parametrize("device", ["cpu", "cpu:0"])
def test_heavy_weights_take_no_memory_in_proportion(short_fits, monkeypatch, device):
    monkeypatch.delattr(Formula, "entropy_terms")
    rng = np.random.default_rng(0)
    table, weights = rng.integers(2, size=(20_000, 16)), rng.integers(1, 50_000, 20_000)
    options = {"weights": weights, "n_resamples": 0, "device": device}
    assert set(il.decompose(table, max_order=3, **options).to_frame()["kernel"]) == {"refinement"}
    assert len(il.scan(table, **options).to_frame()) == 20


def test_directed_shares_sum_to_shapley_values(table):
    table = table[:200, :5]
    reference = Reference(table.tolist())
    shares = estimates(table, target=4, estimator="plugin").by_variable()
    assert_allclose(shares.sum(axis=1), [reference.shapley_value(range(4), i, 4) for i in range(4)])


def test_shares_name_the_variables_that_interact():
    data = il.datasets.full_adder(n_unrelated=2).drop(columns="carry_out")
    shares = estimates(data, exact=True).by_variable()
    assert shares.index[shares[4] > 0].tolist() == ["a", "b", "carry_in", "sum"]


def test_column_and_row_order_do_not_matter(table):
    frame = pd.DataFrame(table)
    shuffled = frame.sample(frac=1, random_state=0).sample(frac=1, axis=1, random_state=0)
    before, after = (estimates(x, estimator="grassberger") for x in (frame, shuffled))
    assert_allclose(after.by_variable().sort_index(), before.by_variable(), atol=1e-12)


def test_weights_are_repeated_rows(table):
    rows, counts = np.unique(table, axis=0, return_counts=True)
    weighted = estimates(pd.DataFrame(rows).assign(n=counts), weights="n")
    assert weighted.n_rows == len(table)
    assert_allclose(weighted.by_variable(), estimates(table).by_variable(), atol=1e-12)


def test_the_default_estimator_is_tapered(table):
    auto, named = (estimates(table, max_order=4, estimator=e) for e in ("auto", "tapered"))
    assert_frame_equal(auto.to_frame(), named.to_frame())


def test_bits_scale_every_estimate(table):
    options = {"exhaustive": False, "rng": 0, "n_resamples": 9, "max_order": 3}
    nats, bits = (il.decompose(table, unit=unit, **options) for unit in ("nats", "bits"))
    scaled = bits.to_frame().select_dtypes(float) * np.log(2)
    scaled[["p_value", "p_beyond_pairs"]] /= np.log(2)
    assert_frame_equal(scaled, nats.to_frame().select_dtypes(float))
    assert_allclose(bits.by_variable() * np.log(2), nats.by_variable())


def test_a_target_vector_is_like_its_column(table):
    by_name = estimates(table, target=6).to_frame()
    assert_frame_equal(estimates(table[:, :6], target=table[:, 6]).to_frame(), by_name)


def test_a_profile_cannot_be_changed_through_its_tables(table):
    profile = estimates(table)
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
    profile = estimates(data, exact=True, exhaustive=False, rng=0)
    assert profile.to_frame().index[-1] == 70
    assert il.entropy(data, exact=True) == pytest.approx(np.log(4))


BITS = np.random.default_rng(0).integers(2, size=(50, 4))
NAMED = pd.DataFrame(BITS, columns=["age", "sex", "smoker", "outcome"])
REALS = np.random.default_rng(0).normal(size=(50, 3))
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
        (BITS, {"target": [0, 1, 1]}, "3 values but the table has 50 rows"),
        (NAMED, {"given": "sex", "target": "sex"}, "already has a role"),
        (BITS, {"null": "shfit"}, "Did you mean 'shift'"),
        (BITS, {"null": "trials"}, "needs groups="),
        (
            BITS,
            {"null": "trials", "groups": np.repeat(range(5), [7, 9, 10, 11, 13])},
            "same length",
        ),
        (BITS, {"null": "shift", "weights": [2] * 50}, "no order in time"),
        (BITS, {"null": "permute", "exact": True}, "no sampling noise"),
        (BITS, {"null": lambda data, rng: data[:40]}, "null function.*number of rows"),
        (BITS, {"null": lambda data, rng: data + data[::-1]}, "no new states"),
        (BITS, {"null": lambda data, rng: None}, "null function.*not NoneType"),
        (BITS, {"given": 0, "estimator": "neural"}, "given is for counting"),
        (REALS, {"bins": 1}, "at least 2"),
        (REALS, {"bins": {7: 3}}, "Unknown column to bin 7"),
        (REALS, {"bins": 3, "estimator": "copula"}, "bins is for counting"),
        (REALS * 1j, {}, "Complex numbers"),
        (NAMED, {"discrete": "Age"}, "Did you mean 'age'"),
        (NAMED, {"discrete": ["age"], "continuous": ["age"]}, "cannot be continuous"),
        (NAMED.assign(age=[*"abcde"] * 10), {"estimator": "gaussian"}, "hold labels: 'age'"),
        (NAMED.assign(age=[*"abcde"] * 10), {"bins": {"age": 2}}, "only numbers"),
        (np.where(REALS > 2, np.inf, REALS), {"estimator": "gaussian"}, "infinite values"),
        (il.Covariance([[1, 2], [2, 1]]), {}, "negative eigenvalue"),
        (il.Covariance([[1, 0.2], [0.3, 1]]), {}, "not symmetric"),
        (il.Covariance(REALS), {}, "is square"),
        (il.Covariance(np.eye(3), 50), {"estimator": "copula"}, "estimator does not apply"),
        (il.Covariance(np.eye(3), 50), {"target": BITS[:, 0]}, "target vector"),
        (np.cov(np.random.default_rng(0).normal(size=(30, 99))), {}, "--covariance"),
        (BITS, {"target": [None] * 50}, "no value in any row"),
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
        (WIDE, {"max_order": 10, "exhaustive": True}, "too many to count.*to 7 or less"),
        (WIDE[:, :50], {"exhaustive": True}, "too many to count"),
        (BITS, {"estimator": "grasberger"}, "Did you mean 'grassberger'"),
        (BITS, {"estimator": "grassberger", "exact": True}, "exact distribution"),
        (BITS, {"unit": "dits"}, "Unknown unit"),
        (BITS, {"n_jobs": 0}, "n_jobs"),
        (BITS, {"rng": -1}, "rng"),
        (BITS, {"n_resamples": -1}, "n_resamples must be"),
        (np.zeros((2, 3, 4)), {}, r"shape \(2, 3, 4\)"),
        ([[0, 1], [0]], {}, "differ in length"),
        ("data.csv", {}, "read_table"),
        (NAMED.rename(columns={"sex": "age"}), {}, "named 'age'"),
        (NAMED.assign(age=[[1]] * 50), {}, "containers"),
        (np.full((9, 3), np.nan), {}, "3 empty columns"),
    ],
)
def test_bad_input_names_the_cause(data, options, message):
    with pytest.raises(il.InputError, match=message):
        il.decompose(data, **options)
