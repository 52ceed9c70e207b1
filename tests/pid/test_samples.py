"""Bias, p-values and unresolved pairs, on samples."""

import numpy as np
import pandas as pd
import pytest
from scipy import signal, special

import infolevels as il
from infolevels.analyses.analysis import Analysis, Requirements
from infolevels.analyses.pid.residual_tests import SYNERGY, _f_tests, _pearson_ratios, _Tester
from infolevels.analyses.pid.residuals import RowResiduals, table_products
from infolevels.inference.units import independent_units
from tests.pid.oracles import ATOMS


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def frame(table, target, **options):
    return il.pid(table, target=target, rng=0, **options).to_frame()


def called(table, target, **options):
    return frame(table, target, **options).query("p_value < 0.05")["variables"].tolist()


def flipped(bits, chance, rng):
    return bits ^ (rng.random(bits.shape) < chance)


def series(rng, *shape):
    return signal.lfilter([0.1**0.5], [1, -0.95], rng.normal(size=shape), axis=0)


@pytest.mark.parametrize("measure", ["broja", "imin", "mmi"])
def test_unrelated_sources_lose_their_bias(measure, rng):
    tables = rng.integers(4, size=(5, 400, 9))
    means = {
        estimator: pd.concat(
            frame(table, 8, measure=measure, estimator=estimator, null="permute")
            for table in tables
        )[ATOMS].mean()
        for estimator in ("auto", "plugin")
    }
    assert means["plugin"]["synergy"] > 0.03
    assert means["auto"].abs().max() < 0.004


def test_series_lose_the_bias_of_their_memory(rng):
    tables = (series(rng, 1500, 6 * 9) > 0).astype(int).reshape(1500, 6, 9).swapaxes(0, 1)
    as_series, as_rows = (
        np.mean([frame(table, 8, null=null)["information"] for table in tables])
        for null in ("auto", "permute")
    )
    assert abs(as_series) < as_rows / 3


@pytest.mark.parametrize("estimator", ["auto", "plugin", "chao-shen"])
def test_atoms_add_up_to_the_mutual_informations(estimator, rng):
    table = pd.DataFrame(rng.integers(3, size=(600, 2)), columns=["a", "b"])
    table["y"] = (table["a"] + table["b"] + rng.integers(2, size=600)) // 2
    shared, first, second, synergy = frame(table, "y", estimator=estimator).loc[1, ATOMS]
    expected = [
        il.mutual_information(table[[*names, "y"]], "y", estimator=estimator)
        for names in ("a", "b", "ab")
    ]
    assert [shared + first, shared + second, shared + first + second + synergy] == pytest.approx(
        expected
    )


def test_one_informative_source_gives_uniform_p_values(rng):
    """A test against independence would call every one of these."""
    p_values = []
    for _ in range(60):
        sources = rng.integers(2, size=(300, 2))
        found = frame(sources, flipped(sources[:, 0], 0.2, rng), null="permute")
        assert found.loc[1, "p_information"] < 1e-6
        p_values.append(found.loc[1, "p_value"])
    assert np.quantile(p_values, [0.1, 0.5, 0.9]) == pytest.approx([0.1, 0.5, 0.9], abs=0.12)


def test_a_planted_pair_is_the_only_one_called_and_pays_for_the_search(rng):
    sources = rng.integers(2, size=(600, 20))
    target = flipped(sources[:, 3] ^ sources[:, 7], 0.3, rng)
    assert called(sources, target) == [(3, 7)]
    alone = frame(sources, target, sources=[3, 7]).loc[1, "p_value"]
    assert frame(sources, target).loc[1, "p_value"] / alone == pytest.approx(190)


def test_the_null_is_the_measure_s_own(rng):
    """Sources that tell of different features have synergy by MMI, and none by BROJA."""
    sources = rng.integers(2, size=(1000, 2))
    target = flipped(sources, 0.1, rng) @ [2, 1]
    assert not called(sources, target)
    assert called(sources, target, measure="mmi")


def test_synergy_that_binning_makes_is_not_claimed(rng):
    source = rng.normal(size=5000)
    copy, target = source + 0.3 * rng.normal(size=(2, 5000))
    table = pd.DataFrame({"a": source, "b": copy, "y": target})
    assert called(table.apply(pd.qcut, q=4, labels=False), "y")
    assert not called(table, "y", bins=4)
    assert called(table.assign(y=target + 3 * (copy - source)), "y", bins=4)


def test_a_continuous_covariate_is_allowed_for_within_its_steps(rng):
    age = rng.normal(size=4000)
    table = (rng.random((4000, 3)) < special.expit(3 * age)[:, None]).astype(int)
    assert called(table, 2, given=pd.qcut(age, 3, labels=False))
    assert not (frame(table, 2, given=age)[["p_value", "p_information"]] < 0.05).any(axis=None)


def test_slow_residuals_are_no_synergy(rng):
    """The quick source hides the target's memory, so shifted targets understate chance."""
    sources = np.column_stack([rng.normal(size=1500), series(rng, 1500, 8)])
    target = 3 * sources[:, 0] + series(rng, 1500)
    options = {"estimator": "gaussian", "n_resamples": 39}
    assert called(sources, target, null="permute", **options)
    assert not called(sources, target, **options)
    assert (0, 1) in called(sources, target + 3 * sources[:, 1], **options)


def test_trials_are_the_units(rng):
    trial = rng.permutation(np.arange(3000) // 100)
    stimulus, drive = (np.arange(30) % 2)[trial], 2 * rng.normal(size=(30, 6))[trial]
    sources = (rng.random((3000, 6)) < special.expit(drive)).astype(int)
    assert called(sources, stimulus)
    assert not called(sources, stimulus, groups=trial)
    sources[:, 1] = flipped(sources[:, 0] ^ stimulus, 0.2, rng)
    assert called(sources, stimulus, groups=trial) == [(0, 1)]


@pytest.mark.parametrize("n_states", [2, 3])
def test_residuals_from_tables_give_the_test_that_rows_do(n_states, rng):
    table = np.where(rng.random((500, 3)) < 0.1, np.nan, rng.integers(n_states, size=(500, 3)))
    encoding = Analysis(table, 2, {"given": rng.integers(2, size=500)}, Requirements()).encoding
    units = independent_units(len(encoding.rows.counts), rng)
    by_table = table_products(_Tester(encoding, units)._tables(SYNERGY, np.array([[0, 1]])))
    by_row = RowResiduals(encoding, units).products([1], 0)
    one, other = (_f_tests(p, _pearson_ratios(p), units) for p in (by_table, by_row))
    assert one == pytest.approx(other)


@pytest.mark.parametrize("estimator", ["gaussian", "copula"])
def test_gaussian_sources_get_mmi(estimator, rng):
    sources = rng.normal(size=(4000, 3))
    target = sources @ [2, 1, 0] + rng.normal(size=4000)
    sources[rng.random(4000) < 0.1 * (estimator == "copula"), 1] = np.nan
    found = il.pid(sources, target=target, estimator=estimator, n_resamples=39, rng=0)
    first, second, joint = np.log([6 / 2, 6 / 5, 6]) / 2
    table = found.to_frame()
    assert found.measure == "mmi" and table["variables"][table["p_value"] < 0.05].tolist() == [
        (0, 1)
    ]
    expected = [second, first - second, 0, joint - first]
    assert table.loc[1, ATOMS].tolist() == pytest.approx(expected, abs=0.03)


def test_a_covariance_matrix_gives_the_closed_form():
    covariance = pd.DataFrame([[1, 0, 2], [0, 1, 1], [2, 1, 6]], list("aby"), list("aby"))
    first, second, joint = np.log([6 / 2, 6 / 5, 6]) / 2
    for n_rows in (None, 10**5):
        found = frame(il.Covariance(covariance, n_rows=n_rows), "y", n_resamples=0)
        expected = [second, first - second, 0, joint - first]
        assert found.loc[1, ATOMS].tolist() == pytest.approx(expected, abs=1e-4)


def test_a_noise_reference_is_synergistic_about_classes(rng):
    """The second source tells nothing alone, but cancels the first one's noise."""
    classes, noise = rng.integers(3, size=300), rng.normal(size=300)
    sources = np.column_stack([classes + 2 * noise, noise + 0.2 * rng.normal(size=300)])
    found = frame(sources, pd.Categorical(classes), estimator="gaussian", n_resamples=39).loc[1]
    assert found["p_value"] < 0.05 and abs(found["redundancy"]) < 0.02
    assert 0.3 < found["synergy"] < found["information"] < np.log(3)


def test_a_covariate_divides_the_rows():
    """XOR in one stratum and its negation in the other leave nothing when pooled."""
    table = il.datasets.gate("xor3", n_rows=800, rng=0)
    assert not called(table, "y", sources=["x1", "x2"])
    for estimator in ("auto", "gaussian"):
        found = frame(table, "y", given="x3", estimator=estimator, unit="bits", n_resamples=0)
        assert found.loc[1, "synergy"] == pytest.approx(1, abs=0.03)


def test_weights_stand_for_rows():
    table = il.datasets.gate("xor-and", n_rows=400, rng=0)
    counted = table.value_counts().reset_index()
    listed, weighted = frame(table, "y"), frame(counted, "y", weights="count")
    assert weighted.loc[1, ATOMS].tolist() == pytest.approx(
        listed.loc[1, ATOMS].tolist(), abs=0.005
    )
    assert np.log(weighted["p_value"][1]) == pytest.approx(np.log(listed["p_value"][1]))


def test_each_pair_uses_its_own_complete_rows(rng):
    table = il.datasets.gate("and", n_rows=900, rng=1).assign(c=rng.integers(2, size=900))
    table = table.mask((rng.random(table.shape) < 0.2) & (table.columns != "y"))
    found = frame(table, "y", estimator="plugin").loc[1]
    complete = table.drop(columns="c").dropna()
    assert found["n_rows"] == len(complete)
    expected = frame(complete, "y", exact=True).loc[1, ATOMS]
    assert found[ATOMS].tolist() == pytest.approx(expected.tolist())


def test_pairs_with_too_many_patterns_are_withheld(rng):
    table = il.datasets.gate("xor", n_rows=400, rng=1)
    table["label"] = rng.integers(120, size=400).astype(str)
    found = il.pid(table, target="y", rng=0)
    assert found.to_frame()["synergy"].isna().tolist() == [False, True, True]
    assert any(note.startswith("No estimate for 2 pairs of 3") for note in found.notes)
    assert frame(table, "y", estimator="plugin")["synergy"].notna().all()


def test_programs_that_are_too_large_are_left_out(rng):
    found = il.pid(rng.integers(300, size=(900, 3)).astype(str), target=2, estimator="plugin")
    assert found.to_frame().loc[1, "n_rows"] == 900
    assert found.headline.startswith("The data cannot tell")
    assert any("too many patterns" in note for note in found.notes)


def test_random_walks_resolve_nothing(rng):
    found = il.pid(rng.normal(size=(500, 4)).cumsum(axis=0), target=3, rng=0)
    assert found.to_frame()[[*ATOMS, "p_value"]].isna().all(axis=None)


def test_threads_change_nothing(rng):
    table = (series(rng, 600, 12) + series(rng, 600, 1) > 0).astype(int)
    pd.testing.assert_frame_equal(frame(table, 0, n_jobs=1), frame(table, 0, n_jobs=2))
