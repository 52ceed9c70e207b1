import numpy as np
import pytest
from scipy import stats

import infolevels as il
from infolevels.estimators.counting.formulas import GRASSBERGER, TAPERED
from infolevels.estimators.counting.unseen import hidden_per_singleton
from tests.tables import estimates

INDEPENDENT = {
    "dense": (lambda rng: rng.integers(2, size=(1000, 14)), 7),
    "sparse": (lambda rng: rng.random((3000, 14)) < 0.04, 7),
    "four states": (lambda rng: rng.integers(4, size=(3000, 9)), 4),
    "wide": (lambda rng: rng.integers(2, size=(400, 24)), 5),
    "gaps": (lambda rng: np.where(rng.random((2000, 8)) < 0.2, None, rng.choice(3, (2000, 8))), 3),
}


@pytest.mark.parametrize("case", INDEPENDENT)
@pytest.mark.parametrize("has_target", [False, True])
def test_noise_reads_as_noise_wherever_it_is_resolved(case, has_target):
    draw, at_least = INDEPENDENT[case]
    rng = np.random.default_rng(0)
    highest = []
    for _ in range(5):
        frame = estimates(draw(rng), target=0 if has_target else None).to_frame()
        resolved = frame[frame["resolved"]]
        assert resolved.index[-1] >= at_least - has_target
        highest.append(resolved["local_difference"].iloc[-1])
    assert abs(np.mean(highest)) < 0.02


def test_unresolved_orders_have_no_numbers_unless_an_estimator_is_named():
    coins = np.random.default_rng(0).integers(2, size=(300, 13))
    auto = estimates(coins)
    frame, named = auto.to_frame(), estimates(coins, estimator="plugin").to_frame()
    unresolved = frame.index[~frame["resolved"]]
    assert unresolved.tolist() == list(range(unresolved[0], 14))
    assert frame.loc[unresolved].select_dtypes(float).isna().all(axis=None)
    assert auto.by_variable()[unresolved].isna().all(axis=None)
    assert auto.mean_entropies()[unresolved].isna().all()
    assert named["resolved"].equals(frame["resolved"])
    assert named.loc[13, "local_difference"] > 0.2


@pytest.mark.parametrize("target", [None, 0])
def test_nothing_is_resolved_when_every_pair_is_new(target):
    table = np.random.default_rng(0).integers(150, size=(200, 4))
    profile = estimates(table, target=target)
    assert not profile.to_frame()["resolved"].any()
    assert profile.to_frame()["local_difference"].isna().all()


def test_a_truth_table_is_pointed_to_exact():
    profile = estimates(il.datasets.gate("xor"), target="y")
    assert not profile.to_frame()["resolved"].any()
    assert "exact=True" in profile.notes[-1]


def test_one_rare_row_does_not_unresolve_a_small_table():
    profile = estimates([[0, 0], [0, 1], [1, 0], [1, 1]], weights=[50, 1, 20, 29])
    assert profile.to_frame()["resolved"].all()


def test_columns_that_never_overlap_are_unresolved():
    table = np.random.default_rng(0).integers(2, size=(1000, 3)).astype(float)
    table[:500, 0] = table[500:, 1] = np.nan
    profile = estimates(table, estimator="plugin")
    assert not profile.to_frame()["resolved"].any()
    assert profile.by_variable().isna().all(axis=None)
    assert "try without 0, 1" in profile.notes[-1]


@pytest.mark.parametrize("p", [0.5, 0.2])
@pytest.mark.parametrize("estimator", [GRASSBERGER, TAPERED])
def test_grassberger_is_unbiased_for_a_fixed_number_of_rows(p, estimator):
    terms = estimator.entropy_terms(61)
    expected = stats.binom.pmf(np.arange(62), 61, p) @ (terms + terms[::-1])
    assert expected == pytest.approx(stats.entropy([p, 1 - p]), abs=1e-6)


@pytest.mark.parametrize("n_cells", [500, 2000, 10_000])
def test_hidden_entropy_is_what_the_default_misses(n_cells):
    counts = np.arange(1001)
    cells = n_cells * stats.binom.pmf(counts, 1000, 1 / n_cells)
    missed = np.log(n_cells) - cells @ TAPERED.entropy_terms(1000)
    hidden = cells[1] / 1000 * hidden_per_singleton(cells[1], 2 * cells[2], 3 * cells[3])
    assert hidden == pytest.approx(missed, rel=0.02)


@pytest.mark.parametrize("alpha", [0.2, 1, 5])
def test_hidden_entropy_of_uneven_patterns(alpha):
    shares, counts = np.random.default_rng(0).dirichlet([alpha] * 500), np.arange(1001)
    cells = stats.binom.pmf(counts[:, None], 1000, shares).sum(axis=1)
    missed = stats.entropy(shares) - cells @ TAPERED.entropy_terms(1000)
    hidden = cells[1] / 1000 * hidden_per_singleton(cells[1], 2 * cells[2], 3 * cells[3])
    assert hidden == pytest.approx(missed, rel=0.15)


@pytest.mark.parametrize("position", [0, 77, 200])
@pytest.mark.parametrize("has_target", [False, True])
def test_one_column_of_rare_states_is_never_overlooked(position, has_target):
    rng = np.random.default_rng(0)
    table = np.insert(rng.integers(2, size=(20_000, 200)), position, rng.choice(60_000, 20_000), 1)
    profile = estimates(table, target=rng.choice(2, 20_000) if has_target else None, max_order=2)
    assert not profile.to_frame()["resolved"].any()
    assert f"(--drop) {position} would help" in profile.notes[-1]


@pytest.mark.parametrize(("shape", "rate"), [((200, 2000), 0.01), ((1000, 1000), 0.002)])
def test_wide_and_sparse_noise_is_unresolved(shape, rate):
    for seed in range(4):
        table = np.random.default_rng(seed).random(shape) < rate
        assert not estimates(table, max_order=2).to_frame()["resolved"].any()
