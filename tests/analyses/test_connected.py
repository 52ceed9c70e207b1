import dit
import numpy as np
import pytest
from dit.profiles import ConnectedInformations
from numpy.testing import assert_allclose

import infolevels as il
from benchmarks import known
from tests.reference.orders import connected_information


@pytest.mark.parametrize(("n_columns", "n_states"), [(3, 2), (4, 2), (3, 3)])
def test_agrees_with_dit(n_columns, n_states):
    source = known.dirichlet(np.random.default_rng(0), n_columns, n_states, 1)
    peer = dit.Distribution(["".join(map(str, r)) for r in source.patterns], source.probabilities)
    theirs = ConnectedInformations(peer).profile
    ours = il.connected_information(
        source.patterns, weights=source.probabilities, exact=True, unit="bits"
    )
    assert_allclose(ours, [theirs[order] for order in ours.index], atol=1e-3)


def test_the_top_order_agrees_with_proportional_fitting():
    rng = np.random.default_rng(0)
    table = known.dirichlet(rng, 4, 3, 5).draw(rng, 3000)
    ours = il.connected_information(table, estimator="plugin")
    assert ours[4] == pytest.approx(connected_information(table), abs=1e-7)
    assert ours.sum() == pytest.approx(il.total_correlation(table, estimator="plugin"))


@pytest.mark.parametrize(
    ("table", "bits"),
    [
        (il.datasets.parity(5), [0, 0, 0, 1]),
        (np.tile([[0], [1]], 6), [5, 0, 0, 0, 0]),
        (il.datasets.gate("and"), [0.811278, 0]),
        (il.datasets.reed_solomon(5, 2), [0, 3 * np.log2(5), 0, 0]),
    ],
)
def test_nothing_spills_upward(table, bits):
    assert_allclose(il.connected_information(table, exact=True, unit="bits"), bits, atol=1e-5)


def test_samples_of_a_pairwise_model_show_nothing_above_pairs():
    rng = np.random.default_rng(0)
    table = known.ising(rng, 7, 0.2).draw(rng, 2000)
    assert il.connected_information(table, estimator="plugin").loc[3:].sum() > 0.02
    assert abs(il.connected_information(table, rng=0).loc[3:].sum()) < 0.012


def test_too_few_rows_or_too_many_states():
    coins = np.random.default_rng(0).integers(2, size=(300, 22))
    with pytest.warns(il.ResultWarning) as caught:
        assert il.connected_information(coins[:, :9], rng=0).count() == 1
    assert "seen only once" in str(caught[0].message)
    assert "Orders from 3 are unresolved" in str(caught[-1].message)
    with pytest.raises(il.InputError, match="joint states"):
        il.connected_information(coins)


def test_given_a_covariate_it_is_the_mean_over_the_strata():
    """Where the covariate is 1, two bits are a copy, and elsewhere three are a parity."""
    parity = il.datasets.parity(3).to_numpy()
    table = np.vstack([parity, parity, parity, parity[:, [0, 0, 1]]])
    found = il.connected_information(table, given=np.arange(16) // 12, exact=True, unit="bits")
    np.testing.assert_allclose(found, [0.25, 0.75], atol=1e-6)


def test_a_common_cause_that_is_given_leaves_nothing():
    rng = np.random.default_rng(0)
    cause = rng.integers(3, size=5000)
    table = rng.random((5000, 4)) < 0.1 + 0.4 * cause[:, None]
    assert il.connected_information(table, rng=0)[2] > 0.2
    assert il.connected_information(table, given=cause, rng=0).abs().max() < 0.003
