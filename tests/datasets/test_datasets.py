import pytest

import infolevels as il
from infolevels import datasets

MAKERS = [
    lambda **options: datasets.parity(4, **options),
    lambda **options: datasets.reed_solomon(4, 2, **options),
    lambda **options: datasets.gate("red-xor", **options),
    lambda **options: datasets.full_adder(n_unrelated=1, **options),
]


@pytest.mark.parametrize("make", MAKERS)
def test_samples_follow_the_exact_distribution(make):
    exact = make().value_counts(normalize=True).sort_index()
    sampled = make(n_rows=20_000, rng=0).value_counts(normalize=True).sort_index()
    assert sampled.index.equals(exact.index)
    assert (sampled - exact).abs().max() < 0.01


@pytest.mark.parametrize("make", MAKERS)
def test_samples_follow_the_seed(make):
    assert make(n_rows=50, rng=1).equals(make(n_rows=50, rng=1))
    assert not make(n_rows=50, rng=1).equals(make(n_rows=50, rng=2))


def test_the_adder_adds_except_for_its_noise():
    table = datasets.full_adder(n_rows=20_000, noise=0.1, rng=0)
    right = table["a"] + table["b"] + table["carry_in"] == 2 * table["carry_out"] + table["sum"]
    assert right.mean() == pytest.approx(0.9**2, abs=0.01)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: datasets.parity(1), "at least 2"),
        (lambda: datasets.parity(40), "n_rows"),
        (lambda: datasets.parity(3, n_rows=0), "n_rows"),
        (lambda: datasets.reed_solomon(7, 3, q=8), "prime, such as 11"),
        (lambda: datasets.reed_solomon(7, 3, q=5), "at least 7"),
        (lambda: datasets.reed_solomon(3, 4), "at least 4"),
        (lambda: datasets.gate("XOR"), "Did you mean 'xor'"),
        (lambda: datasets.full_adder(noise=0.1), "n_rows"),
    ],
)
def test_bad_requests(call, message):
    with pytest.raises(il.InputError, match=message):
        call()
