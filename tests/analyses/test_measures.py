import math
import re

import dit
import numpy as np
import pytest
from dit import multivariate

import infolevels as il
from infolevels.estimators import budgets
from tests.reference.orders import Reference
from tests.tables import dependent_table, estimates


def random_distribution(seed):
    rng = np.random.default_rng(seed)
    rows = np.unique(dependent_table(rng, 60, rng.integers(2, 5, 3 + seed % 4)), axis=0)
    weights = rng.dirichlet(np.ones(len(rows)))
    return rows, weights, dit.Distribution(["".join(map(str, row)) for row in rows], weights)


@pytest.mark.parametrize("seed", range(8))
def test_measures_agree_with_dit(seed):
    rows, weights, peer = random_distribution(seed)
    n = rows.shape[1]
    options = {"weights": weights, "exact": True, "unit": "bits"}
    for k in range(1, n + 1):
        theirs = multivariate.cohesion(peer, k) / math.comb(n - 1, k - 1)
        assert il.cohesion(rows, k, **options) == pytest.approx(theirs, abs=1e-9)
    for name in ["entropy", "total_correlation", "dual_total_correlation", "o_information",
                 "s_information", "tse_complexity"]:  # fmt: skip
        theirs = getattr(multivariate, name)(peer)
        assert getattr(il, name)(rows, **options) == pytest.approx(theirs, abs=1e-9), name
    theirs = multivariate.coinformation(peer, [[0, 1], list(range(2, n))])
    ours = il.mutual_information(rows[:, :2], rows[:, 2:], **options)
    assert ours == pytest.approx(theirs, abs=1e-9)


@pytest.mark.parametrize("estimator", ["plugin", "grassberger"])
@pytest.mark.parametrize("target", [None, 7])
def test_cohesion_is_the_sum_of_the_differences_above_it(estimator, target):
    table = dependent_table(np.random.default_rng(0), 5001, [2, 2, 3, 2, 2, 2, 2, 3])
    options = {"target": target, "estimator": estimator}
    differences = estimates(table, **options).to_frame()["local_difference"]
    for k in range(1, 8):
        above = differences.loc[k + (target is None) :].sum()
        assert il.cohesion(table, k, **options) == pytest.approx(above, abs=1e-9)


def test_cohesion_of_many_columns_needs_no_orders_between():
    copies = np.tile([[0], [1]], 80)
    for k in (2, 78):
        assert il.cohesion(copies, k, exact=True, unit="bits") == pytest.approx(80 / k - 1)


def test_a_sampled_measure_states_its_error(monkeypatch):
    monkeypatch.setattr(budgets, "MAX_CHAINS", 2000)
    table = dependent_table(np.random.default_rng(0), 500, [2] * 10)
    with pytest.warns(il.ResultWarning, match="sampled") as caught:
        sampled = il.tse_complexity(table, exact=True, exhaustive=False, rng=0)
    error = float(re.search(r"error is (\S+)", str(caught[0].message))[1])
    exhaustive = il.tse_complexity(table, exact=True)
    assert 0 < abs(sampled - exhaustive) < 4 * error < 0.1 * exhaustive


@pytest.mark.parametrize(
    "measure",
    [il.entropy, il.total_correlation, il.dual_total_correlation, il.o_information,
     il.s_information, il.tse_complexity],
)  # fmt: skip
def test_twenty_coins_are_unresolved_rather_than_dependent(measure):
    coins = np.random.default_rng(0).integers(2, size=(1000, 20))
    with pytest.raises(il.UnresolvedError, match="too few"):
        measure(coins)


def test_a_named_estimator_gives_its_number_regardless():
    coins = np.random.default_rng(0).integers(2, size=(1000, 20))
    assert il.total_correlation(coins, estimator="plugin", unit="bits") == pytest.approx(
        10, abs=0.1
    )
    assert il.total_correlation(coins[:, :6]) == pytest.approx(0, abs=0.03)
    assert il.entropy(np.arange(100), estimator="plugin") == pytest.approx(math.log(100))


def test_gaps_cost_their_rows_and_say_so():
    rows = [[0, 0], [1, 1], [0, 1], [None, 1], [1, 1]] * 10
    with pytest.warns(il.ResultWarning, match="10 rows with missing cells, and used 40"):
        value = il.entropy(rows, estimator="plugin")
    assert value == pytest.approx(Reference(rows).entropy([0, 1]))


def test_constants_have_no_information():
    varying = np.arange(101) % 3
    assert il.entropy(np.ones(101)) == 0
    assert il.total_correlation(np.column_stack([varying, np.ones(101)])) == 0
    assert il.mutual_information(varying, np.ones(101)) == 0


def test_bad_requests():
    coins = np.random.default_rng(0).integers(2, size=(100, 60))
    with pytest.raises(il.InputError, match="from 1 to 60"):
        il.cohesion(coins, 61)
    with pytest.raises(il.InputError, match="at least 1"):
        il.cohesion(coins, 0)
    with pytest.raises(il.InputError, match="too many subsets"):
        il.tse_complexity(coins, estimator="plugin", exhaustive=True)
    with pytest.raises(il.InputError, match="Unknown option 'target'"):
        il.total_correlation(coins, target=0)
    with pytest.raises(il.UnresolvedError, match="at least 20"):
        il.entropy([0, 1] * 5)
    with pytest.raises(il.InputError, match="needs a target"):
        il.mutual_information(coins, None)
