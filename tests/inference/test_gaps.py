"""Gaps that other columns predict are evened out, and no others are touched."""

import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import infolevels as il
from infolevels.data.prepare import prepare
from infolevels.inference.gaps.evening import evened
from infolevels.inference.gaps.screening import _g_tests
from infolevels.inference.gaps.tallies import pair_tallier
from tests.tables import estimates

N = 40_000


def flipped(rng, bits, share=0.2):
    return bits ^ (rng.random(len(bits)) < share)


def copies(rng, n_rows=N):
    first = rng.integers(2, size=n_rows)
    return np.column_stack([first, flipped(rng, first), flipped(rng, first)])


def xor(rng):
    first, second = rng.integers(2, size=(2, N))
    return np.column_stack([first, second, flipped(rng, first ^ second, 0.1)])


def gaussians(rng):
    first = rng.normal(size=N)
    return np.column_stack([first, first + rng.normal(size=N)])


def hidden(rng, table, *rules):
    """Each rule is some columns, and each row's chance of lacking them."""
    gappy = table.astype(float)
    for columns, chances in rules:
        gappy[np.ix_(rng.random(len(table)) < chances, columns)] = np.nan
    return gappy


def uneven_pair(n_rows=3000, seed=0):
    table = copies(rng := np.random.default_rng(seed), n_rows)[:, :2]
    return pd.DataFrame(hidden(rng, table, ([1], 0.8 * table[:, 0])), columns=["x", "y"])


def even(table, **roles):
    dataset = prepare(table, **roles)
    return dataset, evened(dataset, null="auto", complete_rows=False)


GAUSSIAN = {"estimator": "gaussian"}
CASES = {
    "one column": (copies, lambda t: [([1], 0.8 * t[0])], {}),
    "two columns": (copies, lambda t: [([1], 0.7 * t[0]), ([2], 0.5 * t[0])], {}),
    "shared gaps": (copies, lambda t: [([1, 2], 0.8 * t[0])], {}),
    "dropping out": (copies, lambda t: [([1, 2], 0.5 * t[0]), ([2], 0.6 * t[1])], {}),
    "a predictor with gaps": (copies, lambda t: [([0], 0.3), ([1], 0.8 * t[0])], {}),
    "by the target": (copies, lambda t: [([1, 2], 0.8 * t[0])], {"target": 0}),
    "in the target": (copies, lambda t: [([1], 0.8 * t[0])], {"target": 1}),
    "in the covariate": (copies, lambda t: [([1], 0.8 * t[0])], {"given": 1}),
    "only jointly": (xor, lambda t: [([2], 0.8 * (t[0] ^ t[1]))], {}),
    "an XOR": (xor, lambda t: [([2], 0.8 * t[0])], {}),
    "smoothly": (gaussians, lambda t: [([1], special.expit(t[0]))], GAUSSIAN),
    "by a step": (gaussians, lambda t: [([1], 0.8 * (t[0] > 0.3))], GAUSSIAN),
}


@pytest.mark.filterwarnings("ignore::infolevels.ResultWarning")
@pytest.mark.parametrize("name", CASES)
def test_estimates_are_those_of_the_table_without_gaps(name):
    make, rules, options = CASES[name]
    table = make(rng := np.random.default_rng(0))
    gappy = hidden(rng, table, *rules(table.T))
    measure = il.mutual_information if "target" in options else il.total_correlation

    def found(data):
        profile = estimates(data, **options).to_frame()["local_difference"]
        return np.array([*profile, measure(data, n_resamples=0, **options)])

    truth = found(table)
    assert found(gappy) == pytest.approx(truth, rel=0.08, abs=0.003)
    assert found(gappy[~np.isnan(gappy).any(axis=1)]) != pytest.approx(truth, rel=0.08, abs=0.003)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_intervals_cover(is_weighted, intervals_only):
    truth, n_covered = np.log(2) + 0.8 * np.log(0.8) + 0.2 * np.log(0.2), 0
    for seed in range(30):
        table, weights = uneven_pair(2000, seed), None
        if is_weighted:
            table, weights = table.value_counts(dropna=False).reset_index(), "count"
        profile = il.decompose(table, weights=weights, rng=seed, n_resamples=19, n_jobs=1)
        low, high = profile.to_frame().loc[2, ["low", "high"]]
        n_covered += low <= truth <= high
        assert profile.n_rows == 2000
        assert not any("time order" in note for note in profile.notes)
    assert n_covered >= 25


def test_the_note_names_the_columns_and_the_seed_does_not_matter():
    first, second = (estimates(uneven_pair(), rng=seed) for seed in (0, 1))
    assert first.notes[0].startswith("The gaps in 'y' depend on 'x'")
    assert first.to_frame().equals(second.to_frame())


@pytest.mark.parametrize("kind", ["scattered", "coinciding", "bursts"])
def test_gaps_that_nothing_predicts_are_left_alone(kind):
    def switching(rng):
        return np.cumsum(rng.random((2000, 4)) < 0.02, axis=0) % 2

    n_changed = 0
    for rng in np.random.default_rng(0).spawn(30):
        if kind == "bursts":
            table = np.where(switching(rng), np.nan, switching(rng))
        else:
            sets = [[0], [1], [2]] if kind == "scattered" else [[0, 1]]
            table = hidden(rng, copies(rng, 1000), *((columns, 0.3) for columns in sets))
        before, after = even(table)
        n_changed += after is not before
    assert n_changed <= 1


@pytest.mark.parametrize("share", [1, 0.995])
def test_a_skip_pattern_costs_no_values(share):
    table = copies(rng := np.random.default_rng(0), 10_000)
    before, after = even(hidden(rng, table, ([1], share * table[:, 0])))
    assert (after.codes() == before.codes()).all()
    assert "describe mainly the other rows" in after.notes[-1]


def test_a_mostly_missing_predictor_costs_only_its_own_rows():
    table = hidden(rng := np.random.default_rng(0), copies(rng), ([0], 0.9))
    _, after = even(hidden(rng, table, ([1], 0.8 * (table[:, 0] == 1))))
    assert 0.07 * N < after.columns[1].n_gaps < 0.09 * N


def test_small_tables_keep_their_columns():
    for rng in np.random.default_rng(0).spawn(40):
        table = gaussians(rng)[:200]
        gappy = hidden(rng, table, ([1], special.expit(2 * table[:, 0])))
        assert len(estimates(gappy, **GAUSSIAN).by_variable()) == 2


def test_a_users_null_gets_the_table_as_it_was():
    def null(table, rng):
        return table.assign(x=rng.permutation(table["x"]))

    with pytest.warns(il.ResultWarning) as caught:
        il.total_correlation(uneven_pair(), null=null, n_resamples=5, rng=0)
    assert "could not be evened out" in str(caught[0].message)


def test_a_checkpoint_resumes_on_the_same_values(tmp_path):
    first, second = (
        il.decompose(uneven_pair(), n_resamples=5, checkpoint=tmp_path / "run.npz")
        for _ in range(2)
    )
    assert first.to_frame().equals(second.to_frame())


def test_children_without_an_education_cost_the_adults_nothing(shared):
    before, after = even(il.read_table(shared / "tables/bfi.csv"))
    assert (after.codes() == before.codes()).all()
    assert after.notes[-1].startswith("The gaps in 'education' depend on 'age'")


@pytest.mark.parametrize(("n_products", "most_count"), [(0, 1), (np.inf, 1), (np.inf, 3)])
def test_pairs_of_classes_are_tallied_as_by_hand(n_products, most_count):
    rng, sizes = np.random.default_rng(0), np.array([3, 64, 1, 6, 2])
    labels = rng.integers(-1, sizes, size=(700, 5)).T.astype(np.int8, order="C")
    counts, chosen = rng.integers(most_count, size=700) + 1, rng.random(700) < 0.4
    members = np.array([c == k for c, q in zip(labels, sizes, strict=True) for k in range(q)])
    found = pair_tallier(labels, sizes, counts, n_products)[0](chosen)
    expected = (members * counts * chosen) @ members.T
    np.testing.assert_array_equal(np.triu(found), np.triu(expected))


@pytest.mark.parametrize("scale", [1, 10**4], ids=["looked up", "computed"])
def test_the_screens_statistic_is_scipys(scale):
    missing, present = scale * np.random.default_rng(0).integers(5, 50, size=(2, 5, 5))
    statistics, freedom = _g_tests(missing + present, np.array([2, 3]))(missing)
    table = [each[:2, 2:].ravel() for each in (missing, present)]
    expected = stats.chi2_contingency(table, lambda_="log-likelihood")
    assert (statistics[0, 1], freedom[0, 1]) == pytest.approx((expected.statistic, expected.dof))
