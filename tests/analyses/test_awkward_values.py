"""Tables whose values have misled other tools, with default settings unless said."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import infolevels as il
from benchmarks import known
from tests.tables import estimates

pytestmark = pytest.mark.usefixtures("short_pairwise_fit")

NOTHING = "No evidence of"


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_twenty_independent_bits(rng):
    profile = il.decompose(rng.integers(2, size=(1000, 20)), rng=0)
    frame = profile.to_frame()
    assert profile.headline.startswith(NOTHING)
    assert frame["resolved"].loc[:5].all()
    assert frame.loc[12:].select_dtypes(float).filter(regex="^(?!p_)").isna().all(axis=None)
    assert (frame["low"].dropna() <= 0).all()
    assert all(hint in profile.notes[-1] for hint in ("More rows", "--estimator neural", "--exact"))


@pytest.mark.parametrize("estimator", ["auto", "gaussian", "copula"])
@pytest.mark.parametrize("target", [None, "c"])
def test_a_duplicated_continuous_column(rng, estimator, target):
    table = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
    table["c"] = (-3 * table["a"]).astype(np.float32)
    profile = il.decompose(table, estimator=estimator, target=target)
    assert profile.to_frame()["local_difference"].isna().all()
    assert "'a', 'c' fix one another" in profile.headline
    with pytest.raises(il.UnresolvedError, match=r"'a', 'c'.*infinite"):
        il.total_correlation(table, estimator=estimator)


def test_a_column_that_is_the_sum_of_others(rng):
    table = pd.DataFrame(rng.normal(size=(300, 4)), columns=[*"abcd"]).eval("e = a + c")
    profile = il.decompose(table, estimator="gaussian")
    assert profile.to_frame()["local_difference"].notna().tolist() == [True, False, False, False]
    assert "'a', 'c', 'e' fix one another" in profile.notes[-1]


@pytest.mark.parametrize("estimator", ["auto", "gaussian", "copula"])
def test_more_columns_than_rows(rng, estimator):
    table = rng.normal(size=(30, 34))
    profile = il.decompose(table, estimator=estimator, rng=0, n_resamples=19, exhaustive=False)
    frame = profile.to_frame()
    assert frame["local_difference"].loc[30:].isna().all()
    assert not frame["resolved"].loc[8:].any()
    assert not (frame["low"][frame["resolved"]] > 0).any()
    assert "34 columns, 0, 1, 2 and 31 more, outnumber the rows" in profile.notes[-1]
    with pytest.raises(il.UnresolvedError):
        il.total_correlation(table, estimator=estimator)


def test_tied_counts_through_a_copula(rng):
    counts = rng.poisson(0.1, (3000, 4))
    assert abs(il.total_correlation(counts, estimator="copula", rng=0)) < 0.003


@pytest.mark.parametrize("estimator", ["auto", "gaussian", "copula"])
def test_location_and_scale(rng, estimator):
    table = rng.normal(10, 1, (500, 3))
    one, *scaled = (il.decompose(table * s, estimator=estimator, rng=0) for s in (1, 0.01, 1e200))
    assert one.headline.startswith(NOTHING)
    for other in scaled:
        assert_frame_equal(*(p.to_frame().drop(columns="mean_entropy") for p in (one, other)))


@pytest.mark.parametrize("target", [None, "y"])
@pytest.mark.parametrize("n_rows", [100, 2000])
def test_a_parabola_is_found(rng, target, n_rows):
    table = pd.DataFrame(rng.normal(size=(n_rows, 2)), columns=["x", "z"]).eval("y = x ** 2")
    profile = il.decompose(table, target=target, rng=0)
    assert profile.to_frame()["low"].iloc[0] > 0.05
    assert profile.treatments["y"].endswith("quantile bins")
    assert profile.by_variable().iloc[:, 0].idxmin() == "z"


@pytest.mark.parametrize("noise", [0, 0.01, 0.1])
@pytest.mark.parametrize("n_rows", [200, 2000])
@pytest.mark.parametrize("target", [None, "x", "y"])
def test_a_parabola_on_a_grid_is_not_a_time_series(rng, noise, n_rows, target):
    x = np.linspace(-1, 1, n_rows)
    table = pd.DataFrame({"x": x, "y": x**2 + rng.normal(0, noise, n_rows)})
    assert "shows from" in il.decompose(table, target=target, rng=0, n_resamples=39).headline


def test_seventy_bits_and_a_short_wide_table(rng):
    for shape in [(300, 70), (100, 40)]:
        profile = il.decompose(rng.integers(2, size=shape), max_order=3, rng=0, n_resamples=39)
        assert profile.headline.startswith(NOTHING)


@pytest.mark.parametrize("n_rows", [200, 201])
def test_a_test_against_a_constant(rng, n_rows):
    bits = rng.integers(2, size=(n_rows, 3))
    frame = il.decompose(bits, target=np.ones(n_rows)).to_frame()
    assert (frame["p_value"] == 1).all()
    assert (frame["p_beyond_pairs"].loc[2:] == 1).all()
    assert il.decompose(bits[:, :2] * [1, 0]).to_frame()["p_value"].tolist() == [1]
    assert il.mutual_information(bits, np.ones(n_rows), n_resamples=19).p_value == 1


def test_no_p_value_is_zero(rng):
    frame = il.decompose(il.datasets.parity(3, n_rows=5000, rng=0), rng=0).to_frame()
    assert frame.loc[3, ["p_value", "p_beyond_pairs"]].between(1e-300, 1e-20).all()


def test_shared_gaps_are_not_significant(rng):
    table = rng.integers(2, size=(2000, 5)).astype(float)
    table[rng.random(2000) < 0.5, :3] = np.nan
    assert il.decompose(table, rng=0).headline.startswith(NOTHING)


def test_independent_series(rng):
    table = known.switching(rng, (3000, 8), 0.02)
    careful, careless = (il.decompose(table, null=null, rng=0) for null in ("auto", "permute"))
    assert careful.headline.startswith(NOTHING)
    assert "shift in time" in careful.describe()
    assert careless.to_frame().loc[2, "low"] > 2 * abs(careful.to_frame().loc[2, "cumulative"])
    assert careful.by_variable()[3].sum() == pytest.approx(
        careful.to_frame().loc[3, "local_difference"]
    )
    with pytest.warns(il.ResultWarning, match="time order"):
        corrected = il.total_correlation(table[:, :5], rng=0)
    assert abs(corrected) < il.total_correlation(table[:, :5], null="permute") / 2


def test_random_walks_cannot_be_judged(rng):
    walks = rng.normal(size=(2000, 3)).cumsum(axis=0)
    profile = il.decompose(walks, rng=0)
    assert not profile.to_frame()["resolved"].any()
    assert "too few independent stretches" in profile.notes[-1]
    with pytest.raises(il.UnresolvedError, match="stretches"):
        il.total_correlation(walks)


@pytest.mark.parametrize("kind", ["labels", "blocks", "measurement"])
def test_rows_in_the_target_s_order(rng, kind):
    table = rng.integers(2, size=(1200, 4))
    target = table[:, 0] + (table[:, 1] ^ table[:, 2]) + rng.normal(0, 0.5, 1200)
    if kind != "measurement":
        target = (target > 1).astype(int)
    order = np.argsort(target, kind="stable")
    if kind == "blocks":
        order = order.reshape(2, -1, 30).swapaxes(0, 1).ravel()
    shuffled, ordered = (
        il.decompose(table[rows], target=target[rows], rng=0) for rows in (slice(None), order)
    )
    assert ordered.settings["null"] == "permute"
    assert ordered.headline == shuffled.headline
    assert_frame_equal(ordered.by_variable(), shuffled.by_variable())


def test_a_mixed_table_says_how_each_column_was_treated(rng):
    table = pd.DataFrame(
        {
            "dose": rng.exponential(size=700),
            "age": rng.normal(45, 15, 700).round(),
            "code": rng.integers(40, size=700),
            "site": rng.choice([*"abc"], 700),
        }
    )
    treatments = estimates(table).treatments
    assert [*treatments.values()] == ["3 quantile bins"] * 2 + ["discrete"] * 2
    overridden = estimates(table, bins={"dose": 5}, discrete="age", continuous=["code"]).treatments
    assert [*overridden.values()] == ["5 quantile bins", "discrete", "3 quantile bins", "discrete"]


def test_bins_are_quantiles_and_keep_ties_together(rng):
    values = rng.normal(size=1000)
    with pytest.warns(il.ResultWarning, match="Cut into"):
        assert il.entropy(values, bins=8, estimator="plugin") == pytest.approx(np.log(8))
    with pytest.warns(il.ResultWarning, match="Cut into 2"):
        assert il.entropy(values.clip(min=1.5), bins=4) < 0.3
    with pytest.raises(il.InputError, match='estimator="gaussian"'):
        il.entropy(values)


def test_an_order_with_no_interval_is_unresolved(rng):
    table = np.column_stack([rng.normal(size=(600, 3)), np.arange(600) == 5])
    profile = il.decompose(table, estimator="gaussian", rng=0)
    assert not profile.to_frame()["resolved"].any()
    assert "leave a column constant" in profile.notes[-1]


def test_a_designed_table_is_called_balanced(rng):
    table = rng.permutation(np.tile(known.patterns(8, 2), (3, 1)))
    profile = il.decompose(table, rng=0)
    assert profile.first_order is None
    assert any("a balanced design" in note for note in profile.notes)


def test_the_o_information_of_one_pair_is_not_significant(rng):
    tables = rng.normal(size=(20, 600, 4))
    tables[..., 1] += tables[..., 0]
    found = [il.o_information(t, estimator="gaussian", n_resamples=39, rng=0) for t in tables]
    assert sum(value.p_value < 0.05 for value in found) <= 2


def test_the_questionnaire(shared, short_fits):
    profile = il.decompose(il.read_table(shared / "tables/bfi.csv"), rng=0, n_resamples=39)
    assert "rownames" not in profile.treatments
    assert profile.treatments["age"].endswith("bins")
    assert profile.headline.startswith("Dependence shows from order 2")
    assert set(profile.by_variable()[2].nsmallest(3).index) & {"gender", "education"}


def test_the_brain_regions(shared):
    profile = il.decompose(il.read_table(shared / "signals/fmri_timeseries.csv"), rng=0)
    assert profile.settings["null"] == "shift"
    assert profile.headline.startswith("Dependence shows from order 2")
