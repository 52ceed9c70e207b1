"""The published values, and closed forms."""

import math

import pytest
from numpy.testing import assert_allclose

import infolevels as il
from infolevels.datasets import gate, parity, reed_solomon
from tests.tables import estimates


def differences(data, **options):
    return estimates(data, **options).to_frame()["local_difference"].to_numpy()


def test_table_2_ground_truth():
    assert_allclose(differences(parity(5), exact=True), [0, 0, 0, 0.693], atol=5e-4)
    mds = differences(reed_solomon(7, 3), exact=True)
    assert_allclose(mds, [0, 0, 3.405, 2.043, 1.362, 0.973], atol=5e-4)


def test_table_2_from_samples():
    samples = parity(5, n_rows=100_000, rng=0)
    assert_allclose(differences(samples), [0, 0, 0, 0.693], atol=2e-3)
    samples = reed_solomon(7, 3, n_rows=100_000, rng=0)
    assert_allclose(differences(samples), [0, 0, 3.405, 2.043, 1.362, 0.973], atol=5e-3)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("redundant", [1, 0]),
        ("unique", [1, 1]),
        ("xor", [0, 1]),
        ("and", [0.311, 0.5]),
        ("red-xor", [1, 1]),  # Printed as 1.5, 1.5, which exceeds the gate's whole 2 bits.
        ("xor-and", [0.5, 1]),
        ("redundant3", [1, 0, 0]),
        ("xor3", [0, 0, 1]),
        ("and3", [0.1379, 0.1556, 0.25]),
        ("sum3", [0.311, 0.5, 1]),
        ("copy3", [1, 1, 1]),
    ],
)
def test_tables_6_and_7(name, expected):
    assert_allclose(
        differences(gate(name), target="y", exact=True, unit="bits"), expected, atol=5e-4
    )
    samples = gate(name, n_rows=50_000, rng=1)
    assert_allclose(differences(samples, target="y", unit="bits"), expected, atol=0.015)


@pytest.mark.parametrize(("n", "k", "q"), [(4, 2, 5), (7, 5, 7), (11, 3, 11), (5, 1, 13)])
def test_mds_codes_have_their_closed_form(n, k, q):
    expected = [n * k * math.log(q) / (j * (j - 1)) if j > k else 0 for j in range(2, n + 1)]
    assert_allclose(differences(reed_solomon(n, k, q=q), exact=True), expected, atol=1e-9)


def test_lower_orders_of_a_parity_are_exactly_zero():
    assert differences(parity(13), exact=True)[:-1].tolist() == [0] * 11


def test_retina(shared):
    retina = il.read_table(shared / "spikes/bint_fishmovie32_100.mat", variable_axis=1)
    profile = estimates(retina, max_order=4)
    assert retina.shape == (283_041, 160)
    assert 160 * profile.mean_entropies()[1] == pytest.approx(22.94, abs=0.005)
    frame = profile.to_frame()
    assert frame["kernel"].tolist() == ["packed"] * 3
    assert frame.loc[4, "n_subsets"] == 26_294_360
    assert frame["resolved"].all()
