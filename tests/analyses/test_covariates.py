"""Several covariates, discrete and continuous."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import infolevels as il
from infolevels.data.dataset import take_rows
from infolevels.data.prepare import prepare


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def table(rng):
    bits = pd.DataFrame(rng.integers(2, size=(1000, 5)), columns=["a", "b", "c", "sex", "site"])
    return bits.assign(age=rng.normal(size=1000))


def estimates(table, **options):
    return il.decompose(table, n_resamples=0, rng=0, **options)


def test_the_ways_to_give_them_agree(table):
    names = ["sex", "site", "age"]
    expected, rest = estimates(table, given=names), table.drop(columns=names)
    for data, given in (
        (table, tuple(names)),
        (table, table.columns[3:]),
        (rest, table[names]),
        (rest, [table[name].to_numpy() for name in names]),
        (table.drop(columns="site"), ["sex", table["site"].tolist(), "age"]),
    ):
        assert_allclose(estimates(data, given=given).by_variable(), expected.by_variable())
    assert expected.settings["given"] == names
    assert "given 'sex', 'site', 'age'" in expected.describe()
    assert expected.columns().loc[names, "role"].eq("covariate").all()
    assert estimates(table, given=["sex"]).settings["given"] == "sex"


def test_labels_that_are_also_names_are_a_vector(table):
    labels = ["a", "b"] * 500
    assert [c.name for c in prepare(table, given=labels).covariates] == ["covariate"]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["sex", "sex"], "names each covariate once"),
        ([0, 1, 1], "3 values but the table has 1,000 rows"),
        (["sex", "agee"], "agee"),
        (["sex", np.zeros(3)], "3 values"),
        (np.r_[np.inf, np.linspace(0, 1, 999)], "infinite"),
        ([f"id{i}" for i in range(1000)], "labels that repeat"),
    ],
)
def test_refusals(table, given, message):
    with pytest.raises(il.InputError, match=message):
        prepare(table, given=given)


def test_covariates_follow_the_rows(table):
    table.loc[:9, "age"] = np.nan
    dataset = prepare(table, given=["sex", "age"])
    assert dataset.total == 990
    assert dataset.given.frequencies.max() < 1.3 * dataset.given.frequencies.min()
    sex, age = take_rows(dataset, np.arange(20)).covariates
    assert (sex.is_measurement, age.is_measurement) == (False, True)
    assert_allclose(age.states[age.codes], table["age"][10:30])


def test_whole_numbers(rng, table):
    ages, subjects = rng.normal(50, 15, 1000).round(), np.arange(1000) % 200
    for given, is_continuous in ((ages, True), (subjects, False), (np.arange(1000), True)):
        assert prepare(table, given=given).covariates[0].is_measurement == is_continuous


def test_each_covariate_counts(table):
    table["a"] = table["b"] = table["sex"] ^ table["site"]
    pair = table[["a", "b"]]
    assert il.total_correlation(pair, given=table["sex"]) > 0.6
    assert il.total_correlation(pair, given=table[["sex", "site"]]) == pytest.approx(0, abs=1e-9)


def test_a_covariate_that_makes_no_strata_is_named(rng, table):
    profile = estimates(table[["a", "b", "c"]], given=rng.normal(size=(1000, 8)))
    assert any("too few to divide by" in note for note in profile.notes)


def test_a_checkpoint_knows_a_continuous_covariate(table, tmp_path):
    options = {"given": "age", "estimator": "gaussian", "checkpoint": tmp_path / "run"}
    estimates(table, **options)
    with pytest.raises(il.InputError):
        estimates(table.assign(age=np.exp(table["age"])), **options)


def confounded(rng, kind, n_rows):
    (z, w), noise = rng.normal(size=(2, n_rows, 1)), rng.normal(size=(n_rows, 3))
    if kind == "curve":
        return 2 * np.sin(2 * z) + z**2 + noise, z
    if kind == "spread":
        return z + noise * np.exp(z / 2), z
    sex = rng.integers(2, size=(n_rows, 1))
    return z * w + w**2 + 2 * sex * z + noise, [z, w, sex]


@pytest.mark.parametrize("estimator", ["gaussian", "copula"])
@pytest.mark.parametrize("kind", ["curve", "spread", "three"])
def test_independence_given_them_reads_zero(rng, estimator, kind):
    found = [
        il.total_correlation(data, given=given, estimator=estimator, n_resamples=9, rng=rng)
        for data, given in (confounded(rng, kind, 500) for _ in range(30))
    ]
    assert abs(np.mean(found)) < 3 * np.std(found) / 30**0.5
    assert sum(one.p_value <= 0.1 for one in found) <= 8


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_degrees_of_freedom(rng, gaps):
    """The terms use up a quarter of these rows."""
    gains = []
    for _ in range(150):
        z = rng.normal(size=(40, 3))
        data = z.sum(axis=1, keepdims=True) + rng.normal(size=(40, 2))
        data[rng.random(40) < gaps, 0] = np.nan
        profile = estimates(data, given=z, estimator="gaussian")
        gains.append(profile.to_frame().loc[2, "conditional_mi"])
    assert abs(np.mean(gains)) < 3 * np.std(gains) / 150**0.5


@pytest.mark.parametrize("estimator", ["gaussian", "copula"])
def test_dependence_given_them_is_kept(rng, estimator):
    z = rng.normal(size=(4000, 1))
    data = z**2 + rng.multivariate_normal([0, 0], [[1, 0.6], [0.6, 1]], 4000)
    profile = estimates(data, given=z, estimator=estimator)
    assert profile.to_frame().loc[2, "local_difference"] == pytest.approx(0.223, abs=0.025)
    assert profile.columns().loc["covariate", "treatment"] == "regressed out"
    with pytest.raises(il.InputError, match="leave nothing of 2"):
        estimates(np.c_[data, 3 * z], given=z, estimator="gaussian")


@pytest.mark.parametrize("n_covariates", [1, 3])
def test_binned_columns_keep_nothing_of_their_continuous_covariates(n_covariates):
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(n_covariates, 1500))
    table = np.exp(causes.mean(axis=0)[:, None] + 0.3 * rng.normal(size=(1500, 3)))
    profile = il.decompose(table, given=list(causes), max_order=2, rng=0)
    assert profile.first_order is None
    assert abs(profile.to_frame().loc[2, "local_difference"]) < 0.01


def test_a_plain_measure_of_labels_is_tested_against_its_continuous_covariates():
    rng = np.random.default_rng(0)
    causes = rng.normal(size=(3, 2000))
    table = rng.logistic(size=(2000, 3)) < 5 * causes.sum(axis=0)[:, None]
    with pytest.warns(il.ResultWarning, match="in steps"):
        found = il.total_correlation(table, given=list(causes), n_resamples=39, rng=0)
    assert found.p_value > 0.05
    assert found.low <= 0
