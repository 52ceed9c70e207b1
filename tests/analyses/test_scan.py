"""The default scan, against the lower-order model of the whole table."""

import gc
import pickle
import weakref
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats

import infolevels as il
from benchmarks import cohorts, known, scan_cases
from benchmarks.scan import hits_and_lost, likelihood_ratio_p_value
from benchmarks.scan_cases import NULL_CASES, PAIRS, PLANTED_CASES
from infolevels._core import workload
from infolevels.analyses.scan import against_model
from infolevels.data.prepare import prepare
from infolevels.estimators import budgets
from infolevels.inference.locking import is_locked


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def no_calibration(monkeypatch):
    monkeypatch.setattr(budgets, "n_calibration_tests", lambda charge: 0)


def called(hits, level=0.05):
    return hits.to_frame().query("p_value < @level")["variables"].tolist()


@pytest.mark.parametrize("case", NULL_CASES, ids=lambda case: case.name)
def test_what_lower_orders_explain_is_not_called(case, rng, no_calibration):
    """Against their own margins, groups of most of these tables have p-values far under this."""
    assert not called(il.scan(case.draw(rng), top=3, rng=rng, **case.options), 0.002)


@pytest.mark.parametrize("case", PLANTED_CASES, ids=lambda case: case.name)
def test_a_planted_group_leads(case, rng, no_calibration):
    assert called(il.scan(case.draw(rng), top=3, rng=rng, **case.options))[0] == case.planted


@pytest.mark.parametrize("is_binary", [True, False])
def test_single_p_values_are_uniform_or_above_under_linkage(rng, is_binary):
    genotypes = np.hstack([cohorts.linked(rng, (1500, 3), 8, 0.3) for _ in range(8)])
    trait = genotypes[:, 4] + rng.logistic(size=1500)
    hits = il.scan(genotypes, order=2, target=trait > 1 if is_binary else trait, top=276, rng=0)
    p_values = hits.to_frame()["p_single"]
    assert stats.kstest(p_values, "uniform", alternative="greater").statistic < 0.1
    assert 0.02 < np.mean(p_values < 0.1) < 0.15


@pytest.mark.parametrize("covariate", ["population", "age"])
def test_p_single_is_the_likelihood_ratio_test(rng, covariate, no_calibration):
    ratios = []
    for effect in (0.25, 0.35, 0.45):
        genotypes, populations = cohorts.structured(
            rng, (4000, 12), 0.15 if covariate != "age" else 1e-6
        )
        given = populations if covariate == "population" else rng.normal(size=4000)
        status = cohorts.cases(rng, 1.8 * given - 1.4 + effect * cohorts.pair_effect(genotypes))
        found = il.scan(genotypes, order=2, target=status, given=given, top=66, rng=0).to_frame()
        ours = found["p_single"][found["variables"] == (0, 1)].item()
        ratios.append(ours / likelihood_ratio_p_value(status, given, genotypes[:, :2]))
        assert_allclose(found["p_value"], np.minimum(1, 66 * found["p_single"]))
    assert_allclose(np.log10(ratios), 0, atol=0.5)


def test_the_screen_loses_no_hit(no_calibration):
    n_hits, n_lost = hits_and_lost(np.random.default_rng(1), n_snps=70)
    assert (n_hits > 3, n_lost) == (True, 0)


@pytest.mark.parametrize(
    ("order", "has_target"), [(2, True), (3, True), (2, False), (3, False), (4, False)]
)
def test_a_screen_changes_no_leader(rng, monkeypatch, order, has_target, no_calibration):
    """One column is too wide for bitmaps, and some have enough gaps for a plane of their own."""
    n_columns = {2: 70, 3: 20, 4: 12}[order]
    table = rng.integers(np.arange(n_columns) % 2 + 2, size=(1500, n_columns))
    table[:, 5] = rng.integers(40, size=1500)
    planted = (0, 2, 6, 8)[:order]
    target = (table[:, planted].sum(axis=1) + (rng.random(1500) < 0.35)) % 2
    if not has_target:
        table[:, 0] = (target + table[:, 0]) % 2
    table = np.where(rng.random(table.shape) < np.arange(n_columns) % 3 * 0.02, np.nan, table)
    options = {"order": order, "target": target if has_target else None, "top": 2, "rng": 0}
    unscreened = il.scan(table, **options).to_frame()
    monkeypatch.setattr(budgets, "MIN_SURVIVORS", 40)
    monkeypatch.setattr(workload.Workload, "chunk_size", lambda self: 1 + self.n_steps // 5)
    screened = il.scan(table, n_jobs=2, **options).to_frame()
    assert screened.loc[1, "variables"] == planted
    assert_frame_equal(screened, unscreened)


def test_every_hit_is_listed_unless_top_says_otherwise(rng, monkeypatch, no_calibration):
    table = rng.integers(2, size=(300, 1)) ^ (rng.random((300, 12)) < 0.1)
    table = np.hstack([table, rng.integers(2, size=(300, 8))])
    every = [*combinations(range(12), 2)]
    assert sorted(called(il.scan(table, order=2, rng=0), 1e-3)) == every
    assert len(il.scan(table, order=2, top=5, rng=0).to_frame()) == 5
    monkeypatch.setattr(budgets, "MIN_SURVIVORS", 0)
    monkeypatch.setattr(budgets, "n_group_tests", lambda charge: 5)
    assert "More groups may stand out" in il.scan(table, order=2, rng=0).notes[-1]
    for score in ("auto", "connected"):
        hits = il.scan(table, order=2, top=3, max_p=0.02, score=score, rng=0)
        assert {*called(hits, 0.02)} == {*hits.to_frame()["variables"]} >= {*every}


def test_the_baseline_says_what_was_allowed_for(rng, no_calibration):
    table = pd.DataFrame(scan_cases.structured(rng)).rename(columns={1: "site"})
    found, given = (
        il.scan(table.drop(columns="site"), **PAIRS),
        il.scan(table, given="site", **PAIRS),
    )
    assert "main effects of all 40 columns" in found.baseline
    assert "population structure (1 principal component)" in found.baseline
    assert "the covariate 'site'" in given.baseline
    linked = il.scan(cohorts.linked(rng, (1000, 300)), order=2, target=rng.integers(2, size=1000))
    assert "population" not in given.baseline + linked.baseline
    cells = known.locked(rng, 20, 50, 3)
    assert "time in the trial" in il.scan(cells, groups=np.arange(1000) // 50).baseline
    assert il.scan(cells, order=2, null="permute").baseline == "independence"


def test_a_target_that_the_time_fixes_is_not_explained_away(rng):
    stimulus = np.tile(rng.integers(2, size=50), 20)
    first = rng.integers(2, size=1000)
    cells = np.column_stack([first, first ^ stimulus, rng.random(1000) < 0.2 + 0.5 * stimulus])
    assert called(il.scan(cells, order=2, target=stimulus, groups=np.arange(1000) // 50)) == [
        (0, 1)
    ]


def test_a_table_holds_the_counts_and_their_lower_orders(rng):
    frame = pd.DataFrame(cohorts.unlinked(rng, (2000, 3), 0.3), columns=[*"abc"])
    frame["y"] = np.where(cohorts.cases(rng, cohorts.pair_effect(frame.to_numpy())), "ill", "well")
    frame["a"] = frame["a"].mask(rng.random(2000) < 0.1)
    tables = [
        il.scan(frame, order=2, target="y", score=s, rng=0).table(1) for s in ("auto", "connected")
    ]
    for table in tables:
        assert table["observed"].to_dict() == frame.groupby([*"aby"]).size().to_dict()
        for margin in combinations("aby", 2):
            sums = table.groupby([*margin]).sum()
            assert_allclose(sums["expected"], sums["observed"], atol=0.5)
    assert_allclose(*tables, atol=1)


def test_a_table_of_a_measurement_holds_its_means(rng):
    genotypes = cohorts.unlinked(rng, (3000, 4), 0.4)
    trait = 100 + genotypes[:, 0] + (genotypes[:, 0] == genotypes[:, 1]) + rng.normal(size=3000)
    table = il.scan(genotypes, order=2, target=trait, rng=0).table(1)
    assert_allclose(table["observed"], pd.Series(trait).groupby([*genotypes.T[:2]]).mean())
    design = np.hstack([np.eye(3)[genotypes[:, 0]], np.eye(3)[genotypes[:, 1]]])
    additive = pd.Series(design @ np.linalg.lstsq(design, trait)[0]).groupby([*genotypes.T[:2]])
    assert_allclose(table["expected"], additive.mean(), atol=0.01)


def test_neighbours_of_an_untyped_cause_are_marked(rng):
    haplotypes = rng.choice(3, (2, 5000), p=[0.45, 0.1, 0.45])
    pair = np.array([[0, 0], [1, 0], [1, 1]])[haplotypes].sum(axis=0)
    others = cohorts.unlinked(rng, (5000, 2), 0.4)
    trait = 3 * (haplotypes == 1).any(axis=0) + cohorts.pair_effect(others) + rng.normal(size=5000)
    hits = il.scan(np.hstack([pair, others]), order=2, target=trait, rng=0)
    marks = hits.to_frame().set_index("variables")["linked"]
    assert marks[marks].index.tolist() == [(0, 1)]
    assert {*called(hits)} == {(0, 1), (2, 3)}
    assert "untyped variant" in hits.notes[-1]


def test_an_identity_hides_nothing_but_a_threshold_is_a_main_effect(rng):
    hits = il.scan(il.datasets.full_adder(n_rows=1000, n_unrelated=2, rng=0), target="sum", rng=0)
    assert called(hits) == [("a", "b", "carry_in")]
    assert "add up to 'sum'" in hits.notes[0]
    votes = rng.integers(2, size=(5000, 5))
    hits = il.scan(votes, target=votes.sum(axis=1) > 2, rng=0)
    assert not called(hits)
    assert "almost perfectly" in hits.notes[0]


def test_copies_hide_nothing(rng):
    table = known.with_xor(rng, np.empty((1000, 0), int), 0.2)
    assert called(il.scan(table[:, [0, 1, 2, 0, 1, 2]], rng=0))[0] == (0, 1, 2)


def test_weights_are_repeated_rows(rng):
    table = pd.DataFrame(known.with_xor(rng, rng.integers(2, size=(800, 2)), 0.4))
    counted = table.value_counts().reset_index()
    rows, weighted = il.scan(table, rng=0), il.scan(counted, weights="count", rng=0)
    assert_frame_equal(rows.to_frame(), weighted.to_frame(), atol=2e-4, rtol=0.05)


@pytest.mark.parametrize("search", ["beam", "anneal"])
def test_a_heuristic_search_is_tested_against_the_model_too(rng, search):
    table = scan_cases.structured(rng, effect=1, shape=(3000, 20))
    hits = il.scan(table, given=1, search=search, rng=0, **PAIRS)
    assert called(hits, 1e-3) == [(2, 3)]
    assert hits.describe().startswith("Not exhaustive")


def test_random_walks_get_no_p_values(rng):
    hits = il.scan(rng.normal(size=(500, 4)).cumsum(axis=0), rng=0)
    assert hits.to_frame()[["p_value", "p_single"]].isna().all(axis=None)
    assert "too few independent stretches" in hits.notes[-1]


def test_the_figures_show_the_tables(rng):
    hits = il.scan(scan_cases.structured(rng, 0.6, (3000, 30)), given=1, rng=0, **PAIRS)
    table = hits.table(1)["observed"].unstack()
    assert_allclose(hits.plot_table().axes[0].lines[0].get_ydata(), table[1] / table.sum(axis=1))
    sample, best, *_ = hits.plot_calibration().axes[0].lines
    assert abs(np.median(sample.get_ydata() - sample.get_xdata())) < 0.1
    assert best.get_ydata()[-1] == pytest.approx(-np.log10(hits.to_frame()["p_single"].iloc[-1]))
    assert hits.to_frame().loc[2, "score"] < hits.threshold < hits.to_frame().loc[1, "score"]


def test_a_result_holds_no_model_and_can_be_pickled(rng, monkeypatch):
    tables, notes_on_model = [], against_model.notes_on_model
    monkeypatch.setattr(
        against_model,
        "notes_on_model",
        lambda m: tables.append(weakref.ref(m.table)) or notes_on_model(m),
    )
    gc.disable()
    try:
        hits = il.scan(known.with_xor(rng, rng.integers(2, size=(300, 2)), 0), rng=0)
        assert tables[0]() is None
    finally:
        gc.enable()
    assert_frame_equal(pickle.loads(pickle.dumps(hits)).table(1), hits.table(1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: il.scan(t, max_p=0), "max_p"),
        (lambda t: il.scan(t, min_distance=5), "read_genotypes"),
        (lambda t: il.scan(t, score="interaction", exact=True), "does not go with exact"),
        (lambda t: il.scan(t).table(5), "4 groups listed"),
        (lambda t: il.scan(t, n_resamples=0).plot_calibration(), "of the default score"),
        (lambda t: il.scan(t, estimator="gaussian", n_resamples=0).table(1), "no table"),
    ],
)
def test_bad_requests(rng, call, message):
    with pytest.raises(il.InputError, match=message):
        call(rng.integers(2, size=(100, 4)))


@pytest.mark.parametrize(
    ("file", "answer"),
    [
        ("genotypes/triple_among_20", ("P1", "P2", "P3")),
        ("genotypes/pair_among_1000", ("P1", "P2")),
        ("genotypes/pair_missing_values", ("M0P0", "M0P1")),
        ("genotypes/pair_continuous_outcome", ("M0P0", "M0P1")),
        ("genotypes/pair_mixed_columns", ("M0P0", "M0P1")),
        ("tables/parity5+5", tuple(f"Bit {i}" for i in (2, 3, 4, 6, 8))),
    ],
)
def test_known_answers(shared, file, answer):
    table = il.read_table(shared / f"{file}.tsv.gz")
    hits = il.scan(table, order=len(answer), target=table.columns[-1], rng=0)
    assert hits.to_frame().query("p_value < 0.05")["variables"].tolist() == [answer]


def test_the_winning_lines_come_first(shared):
    hits = il.scan(il.read_table(shared / "tables/tic_tac_toe.tsv.gz"), target="target", rng=0)
    lines = pd.Series(["123", "456", "789", "147", "258", "369", "159", "357"])
    found = hits.to_frame()["variables"].iloc[:8].map("".join).str.replace("t", "")
    assert set(found) == set(lines)
    assert len(called(hits, 1e-6)) == 8


def test_the_stand_ins_of_one_pair_do_not_crowd_another_out_of_the_model(rng, no_calibration):
    blocks = [cohorts.linked(rng, (3000, size), switching=0.01) for size in (14, 14, 4, 4)]
    genotypes = np.hstack(blocks)
    log_odds = 2 * cohorts.pair_effect(genotypes, 7, 21) + cohorts.pair_effect(genotypes, 29, 33)
    hits = il.scan(genotypes, target=cohorts.cases(rng, log_odds), top=2, rng=0)
    assert "2 interactions among fewer than 3" in hits.baseline
    assert not called(hits, 0.01)


def test_an_interaction_that_a_change_of_scale_explains_is_only_noted(rng):
    genotypes = cohorts.unlinked(rng, (3000, 6), 0.3)
    trait = (8 + 2 * genotypes[:, 0] + 2 * genotypes[:, 1] + rng.normal(size=3000)) ** 3
    hits = il.scan(genotypes, order=2, target=trait, rng=0)
    assert not called(hits)
    assert hits.notes[0].startswith("The group 0, 1 interacts on the target's own scale")


def test_p_single_of_a_measurement_is_near_the_f_test(rng):
    genotypes = cohorts.unlinked(rng, (2000, 5), 0.3)
    trait = genotypes[:, 0] / 3 + cohorts.pair_effect(genotypes) / 3 + rng.normal(size=2000)
    one, other = np.eye(3)[genotypes[:, 0]], np.eye(3)[genotypes[:, 1]]
    designs = np.hstack([one, other]), (one[:, :, None] * other[:, None]).reshape(-1, 9)
    lower, full = (np.sum((trait - x @ np.linalg.lstsq(x, trait)[0]) ** 2) for x in designs)
    expected = stats.f.logsf((lower - full) / 4 / (full / 1991), 4, 1991)
    found = il.scan(genotypes, order=2, target=trait, rng=0).to_frame().loc[1, "p_single"]
    assert np.log(found) == pytest.approx(expected, rel=0.15)


def test_a_target_of_few_values_is_classes_unless_it_is_named_as_continuous(rng):
    frame = pd.DataFrame(rng.integers(2, size=(4000, 4)))
    frame["y"] = rng.binomial(3, 0.05 + 0.45 * (frame[0] + frame[1]))
    frame["y"] = np.where(rng.random(4000) < 0.3, 3 * (rng.random(4000) < 0.5), frame["y"])
    assert "taken as classes" in il.scan(frame, order=2, target="y", rng=0).notes[0]
    hits = il.scan(frame, order=2, target="y", continuous="y", rng=0)
    assert (called(hits), hits.table(1).columns[-1]) == ([], "n_rows")


def test_a_target_with_next_to_no_cases_is_noted(rng):
    hits = il.scan(rng.integers(3, size=(500, 4)), order=2, target=np.arange(500) == 7, rng=0)
    assert "in 1 row: too few" in hits.notes[-1]


def test_populations_that_mix_within_families_are_no_locking(rng):
    families, n_locked = np.arange(1200) // 4, 0
    for _ in range(30):
        dataset = prepare(scan_cases.structured(rng, shape=(1200, 10)), given=1, groups=families)
        n_locked += is_locked(dataset, dataset.times, families)
    assert n_locked <= 7  # Its two tests are at 5% each.
