"""Whether two conditions or groups differ."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import infolevels as il
from benchmarks import known
from benchmarks.contrast import regions, tuned, xor
from infolevels.inference.two_samples import mean_difference


def subjects(draw, n, seed=0):
    rng = np.random.default_rng(seed)
    return [draw(rng) for _ in range(n)]


@pytest.mark.parametrize("paired", [False, True])
def test_one_quantity_has_scipy_s_interval_and_exact_permutation_test(paired):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 7, 1)) + np.array([0, 1])[:, None, None]
    found = mean_difference(a, b, paired=paired, other_error=0, n_permutations=9999, rng=rng)
    by_t = stats.ttest_rel(b, a) if paired else stats.ttest_ind(b, a, equal_var=False)
    np.testing.assert_allclose([found.low, found.high], by_t.confidence_interval())
    exact = stats.permutation_test(
        (a.ravel(), b.ravel()),
        lambda x, y, axis: np.mean(x, axis) - np.mean(y, axis),
        permutation_type="samples" if paired else "independent",
    )
    assert found.p_value[0] == pytest.approx(exact.pvalue, abs=1e-12 if paired else 0.002)


@pytest.mark.parametrize("sizes", [(3, 4), (6, 18)])
def test_many_quantities_share_the_level_though_the_spreads_differ(sizes):
    rng, options = np.random.default_rng(1), {"paired": False, "other_error": 0}
    draws = (
        (3 * rng.normal(size=(sizes[0], 8)), rng.normal(size=(sizes[1], 8))) for _ in range(400)
    )
    least = [
        mean_difference(*d, **options, n_permutations=199, rng=rng).p_value.min() for d in draws
    ]
    assert 0.01 < np.mean(np.less(least, 0.05)) < 0.1


@pytest.fixture(scope="module")
def planted():
    a, b = subjects(xor(300, 0.3), 6), subjects(xor(300, 0.1), 7, 1)
    return a, il.contrast(a, b, max_order=3, names=("noisy", "clean"), unit="bits", rng=0)


def test_a_difference_is_found_at_its_order_and_in_its_variables(planted):
    a, found = planted
    frame, by_subject = found.to_frame(), found.by_subject()
    assert frame.columns.tolist() == ["a", "b", "difference", "low", "high", "p_value"]
    assert (frame["p_value"] < 0.05).to_dict() == {2: False, 3: True}
    np.testing.assert_allclose(frame["difference"], frame["b"] - frame["a"])
    np.testing.assert_allclose(by_subject.loc["clean"].mean(), frame["b"])
    own = il.decompose(a[4], max_order=3, n_resamples=0, unit="bits").to_frame()
    np.testing.assert_allclose(by_subject.loc[("noisy", 4)], own["local_difference"])
    parts = found.by_variable()["difference"].groupby("order").sum()
    np.testing.assert_allclose(parts, frame["difference"])
    assert found.headline.startswith("Dependence is higher in clean than in noisy at order 3")


def test_it_shows_itself_in_every_form(planted, tmp_path):
    _, found = planted
    stored = json.loads(json.dumps(found.to_dict(), allow_nan=False))
    assert (len(stored["by_subject"]), len(stored["by_variable"])) == (13, 10)
    assert "6 and 7 subjects" in repr(found)
    found.save_report(tmp_path / "report.html")
    assert "Each subject&#39;s values" in (tmp_path / "report.html").read_text("utf-8")


def test_dependence_that_moves_shows_by_variable_alone():
    a = subjects(
        lambda rng: np.c_[
            known.markov_chain(rng, (200, 1), 2).repeat(2, 1), rng.integers(2, size=(200, 2))
        ],
        16,
    )
    found = il.contrast(a[:8], [table[:, ::-1] for table in a[8:]], max_order=2, rng=0)
    assert found.headline.startswith("No evidence that dependence differs")
    assert (found.by_variable()["p_value"] < 0.001).all()
    assert "It does for variables" in found.headline


def test_length_makes_no_difference_even_to_a_biased_estimator():
    short, long = subjects(xor(60, 0.5), 10), subjects(xor(240, 0.5), 10, 1)
    row = (
        il.contrast(short, long, "total correlation", estimator="plugin", rng=0).to_frame().iloc[0]
    )
    assert abs(row["difference"]) < 0.04 < 0.2 < row["b"]


@pytest.mark.parametrize("estimator", ["auto", "gaussian"])
def test_autocorrelation_makes_no_difference(estimator):
    fast, slow = subjects(regions(150, 0, 0), 8), subjects(regions(150, 0.85, 0), 8, 1)
    options = {"estimator": estimator, "max_order": 2, "rng": 0}
    assert il.contrast(fast, slow, **options).to_frame()["p_value"][2] > 0.05
    assert il.contrast(fast, slow, null="permute", **options).to_frame()["p_value"][2] < 0.01


def test_pairing_finds_what_the_subjects_spread_hides():
    rng, strengths = np.random.default_rng(2), np.linspace(0.1, 0.8, 8)
    a, b = (
        {s: regions(1000, 0, r + step)(rng) for s, r in enumerate(strengths)} for step in (0, 0.08)
    )
    b = dict(reversed(b.items())) | {"extra": b[0]}
    options = {"measure": "total_correlation", "estimator": "gaussian", "null": "permute", "rng": 0}
    paired = il.contrast(a, b, paired=True, **options)
    assert paired.to_frame()["p_value"].item() < 0.01
    assert paired.notes[0] == "Left out 1 subject with no pair: 'extra'."
    assert il.contrast(a, b, **options).to_frame()["p_value"].item() > 0.3
    assert len(paired.plot().axes[0].lines) == 2 + 8


def test_with_one_table_a_side_the_jackknife_has_the_true_spread():
    a, b = subjects(xor(600, 0.15), 20), subjects(xor(1000, 0.15), 20, 1)
    options = {"measure": "total_correlation", "null": "permute", "n_resamples": 0, "rng": 0}
    rows = pd.concat(il.contrast(*pair, **options).to_frame() for pair in zip(a, b, strict=True))
    stated = (rows["high"] - rows["low"]).mean() / 4.05
    assert stated == pytest.approx(rows["difference"].std(), rel=0.3)


def test_trials_are_the_units_and_can_be_paired():
    rng = np.random.default_rng(3)
    a, b = (
        pd.DataFrame(xor(600, noise)(rng)).assign(trial=np.arange(600) // 20)
        for noise in (0.1, 0.3)
    )
    options = {"groups": "trial", "max_order": 3, "rng": 0}
    found = il.contrast(a, b, **options)
    assert found.settings["units"] == "trials"
    assert found.to_frame()["high"][3] < 0
    same = [il.contrast(a, a[::-1], paired=p, **options).to_frame().loc[3] for p in (True, False)]
    assert same[0]["high"] - same[0]["low"] < 0.2 * (same[1]["high"] - same[1]["low"])


def test_every_subject_keeps_the_same_variables():
    tables = [pd.DataFrame(table, columns=[*"vwxyz"]) for table in subjects(xor(200, 0.1), 6)]
    tables = [table.assign(age=20 + at, scan=range(200)) for at, table in enumerate(tables)]
    tables[0]["v"], tables[1] = 0, tables[1].iloc[:, ::-1]
    found = il.contrast(tables[:3], tables[3:], max_order=3, rng=0)
    assert list(found.treatments) == [*"vwxyz"]
    assert np.ptp(found.by_subject()[3]) < 0.04
    assert any("Student's t" in note for note in found.notes)


def test_a_balanced_design_stays_balanced_in_its_windows():
    def draw(rng, n_each):
        stimulus = rng.permutation(np.repeat(np.arange(8), n_each))
        return pd.DataFrame({"x": 9 * stimulus + rng.normal(size=len(stimulus)), "y": stimulus})

    a, b = subjects(lambda rng: draw(rng, 5), 4), subjects(lambda rng: draw(rng, 20), 4, 1)
    found = il.contrast(a, b, "mutual_information", target="y", estimator="gaussian", rng=0)
    assert abs(found.to_frame()["difference"].item()) < 0.005


def test_classes_in_series_are_contrasted_by_order():
    a, b = subjects(tuned(120, 0.3), 4), subjects(tuned(120, 2), 4, 1)
    found = il.contrast(a, b, target="y", estimator="copula", null="shift", rng=0)
    assert (found.to_frame()["low"] > 0).all()


def test_a_series_does_not_differ_from_itself():
    (table,) = subjects(regions(300, 0.6, 0.3, 3), 1)
    options = {"paired": True, "estimator": "gaussian", "max_order": 2, "rng": 0}
    assert il.contrast(table, table, **options).to_frame()["p_value"][2] > 0.05


def test_clocks_and_names_of_subjects_are_no_variables():
    a, b = (pd.DataFrame(table) for table in subjects(xor(300, 0.1), 2))
    extras = {"trial": np.arange(300) // 10, "time": (np.arange(300) % 10 / 3).round(1)}
    a, b = (t.assign(**extras, id=np.arange(300) // 50 + at) for t, at in ((a, 0), (b, 6)))
    found = il.contrast(a, b, groups="trial", max_order=2, rng=0)
    assert list(found.treatments) == [*range(5)]


def test_covariance_matrices_can_be_subjects():
    a, b = subjects(regions(100, 0, 0.2), 5), subjects(regions(150, 0, 0.6), 5, 1)
    sides = ([il.Covariance(np.cov(t.T), len(t)) for t in side] for side in (a, b))
    found = il.contrast(*sides, "o-information", rng=0)
    own = il.o_information(b[2], estimator="gaussian")
    assert found.by_subject().loc[("b", 2)].item() == pytest.approx(own)
    assert found.headline.startswith("The O-information is higher in b")


def test_transfer_is_contrasted_within_each_subject():
    def draw(rng, noise):
        source = rng.integers(2, size=100)
        return pd.DataFrame({"x": source, "y": np.roll(source, 1) ^ (rng.random(100) < noise)})

    a, b = subjects(lambda rng: draw(rng, 0.5), 5), subjects(lambda rng: draw(rng, 0), 5, 1)
    found = il.contrast(a, b, target="y", lag=1, rng=0)
    assert found.n_rows == 990
    assert found.headline.startswith("Transfer to the target is higher in b")
    assert found.to_frame()["b"][1] == pytest.approx(np.log(2), abs=0.02)


def test_too_few_rows_give_no_number():
    tables = subjects(lambda rng: rng.integers(20, size=(30, 3)).astype(str), 4)
    found = il.contrast(tables[:2], tables[2:], rng=0)
    assert found.headline.startswith("The data cannot tell")
    assert found.to_frame().isna().all(axis=None)
    assert found.to_dict()["differences"][0]["difference"] is None


TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)), columns=[*"xyz"])
TWO = [TABLE, TABLE[::-1] ** 3]


@pytest.mark.parametrize(
    ("a", "b", "options", "message"),
    [
        (TWO, TABLE, {}, "one table, or each at least two"),
        ([], [], {}, "one table, or each at least two"),
        (TWO, [*TWO, TABLE], {"paired": True}, "same subjects"),
        (TABLE, TABLE[:30], {"paired": True}, "row by row"),
        (TWO, [TABLE, TABLE[["x", "y"]]], {}, "subject 1 of 'b' has 'z'"),
        (TWO, [TABLE, TABLE[:5]], {}, "only 5 usable rows in subject 1 of 'b'"),
        (TWO, [TABLE, TABLE.assign(x=1)], {"estimator": "gaussian"}, "subject 1 of 'b': A Gaus"),
        (TWO, TWO, {"target": np.ones(40)}, "must name a column"),
        (TWO, TWO, {"measure": "correlation"}, "Did you mean 'total_correlation'"),
        (TWO, TWO, {"measure": "mutual_information"}, "needs a target"),
        ([t.assign(z=0) for t in TWO], [t.assign(z=1) for t in TWO], {"given": "z"}, "regress"),
        (TWO, TWO, {"null": "trials"}, "permutes its units"),
        (TWO, TWO, {"names": ("x", "x")}, "two different names"),
        (TABLE, TABLE, {"exact": True}, "no noise"),
    ],
)
def test_what_cannot_be_contrasted_is_refused(a, b, options, message):
    with pytest.raises(il.InputError, match=message):
        il.contrast(a, b, **options)
