"""The kinds of table on which the default intervals and claims are checked."""

from collections.abc import Callable
from functools import partial

import numpy as np

from benchmarks import known
from benchmarks.known import Case, Distribution

TRIALS = {"groups": np.repeat(np.arange(40), 50)}

INDEPENDENT = [
    Case("Fair bits, 200 × 8", lambda r: r.integers(2, size=(200, 8))),
    Case("Fair bits, 1,000 × 14", lambda r: r.integers(2, size=(1000, 14))),
    Case("Fair bits, 100,000 × 10", lambda r: r.integers(2, size=(100_000, 10)), 50),
    Case("Sparse (4%), 3,000 × 12", lambda r: r.random((3000, 12)) < 0.04),
    Case("Four states, 3,000 × 8", lambda r: r.integers(4, size=(3000, 8))),
    Case("Twelve skewed states, 2,000 × 5", lambda r: r.geometric(0.3, (2000, 5)).clip(max=12)),
    Case("Switching at 5%, 3,000 × 10", lambda r: known.switching(r, (3000, 10), 0.05)),
    Case("Switching at 1%, 3,000 × 10", lambda r: known.switching(r, (3000, 10), 0.01)),
    Case("15% gaps, 1,000 × 7", lambda r: known.with_gaps(r, r.integers(3, size=(1000, 7)), 0.15)),
    Case(
        "40 switching trials, 2,000 × 8", lambda r: known.switching(r, (2000, 8), 0.1), 200, TRIALS
    ),
    Case(
        "100 short trials, 2,000 × 12",
        lambda r: known.switching(r, (2000, 12), 0.1),
        options={"groups": np.arange(2000) // 20},
    ),
    Case("Continuous, 1,000 × 6", lambda r: r.normal(size=(1000, 6))),
    Case("AR(0.8), 250 × 12", lambda r: known.autoregressive(r, (250, 12), 0.8)),
    Case(
        "AR(0.8), 500 × 8, Gaussian",
        lambda r: known.autoregressive(r, (500, 8), 0.8),
        options={"estimator": "gaussian"},
    ),
    Case(
        "Switching target, 3,000 × 8",
        lambda r: known.switching(r, (3000, 8), 0.05),
        options={"target": 0},
    ),
    Case("Poisson counts, 200 × 4", lambda r: known.poisson(r, (200, 4), 8, 0)),
    Case("Noise on drifts, 1,000 × 5", lambda r: known.drifting(r, (1000, 5), 0.5)),
    Case(
        "Noise on drifts, Gaussian",
        lambda r: known.drifting(r, (1000, 5), 0.5),
        options={"estimator": "gaussian"},
    ),
    Case("Noise on steep drifts, 1,000 × 5", lambda r: known.drifting(r, (1000, 5), 1)),
    Case("Narrow-band rhythms, 2,000 × 4", lambda r: known.rhythms(r, (2000, 4))),
    Case(
        "Slowly changing spreads, 2,000 × 4",
        lambda r: (
            r.normal(size=(2000, 4)) * np.exp(0.1 * known.autoregressive(r, (2000, 4), 0.995))
        ),
    ),
    Case(
        "Uneven gaps, 2,000 × 4",
        lambda r: known.with_uneven_gaps(r, r.integers(2, size=(2000, 4)), [1, 2], 0.7),
    ),
    Case(
        "Given a continuous cause, 2,000 × 4",
        lambda r: known.confounded(r, (2000, 5)),
        options={"given": 0},
    ),
]

# Each is a maker of distributions, and a maker of tables from one.
KNOWN: list[tuple[Callable[[np.random.Generator], Distribution], Case]] = [
    (
        lambda r: known.dirichlet(r, 4, 2, 1),
        Case("4 bits, Dirichlet(1), 300 rows", lambda r, d: d.draw(r, 300)),
    ),
    (
        lambda r: known.dirichlet(r, 8, 2, 0.5),
        Case("8 bits, Dirichlet(0.5), 2,000 rows", lambda r, d: d.draw(r, 2000)),
    ),
    (
        lambda r: known.dirichlet(r, 5, 3, 20),
        Case("5 trits, Dirichlet(20), 2,000 rows", lambda r, d: d.draw(r, 2000)),
    ),
    (
        lambda r: known.dirichlet(r, 5, 3, 1),
        Case("5 trits with a target, 1,000 rows", lambda r, d: d.draw(r, 1000), 200, {"target": 0}),
    ),
    (
        lambda r: known.ising(r, 15, 0.2),
        Case("15 spins, 2,000 rows", lambda r, d: d.draw(r, 2000)),
    ),
    (
        lambda r: known.dirichlet(r, 6, 2, 1),
        Case("6 bits, 10% gaps, 2,000 rows", lambda r, d: known.with_gaps(r, d.draw(r, 2000), 0.1)),
    ),
    (
        lambda r: known.dirichlet(r, 5, 2, 1),
        Case("5 bits in time, 5,000 rows", lambda r, d: known.held(r, d.draw(r, 5000), 0.2)),
    ),
    (
        lambda r: known.dirichlet(r, 7, 2, 0.5),
        Case(
            "7 bits, slowly, Dirichlet(0.5), 4,000 rows",
            lambda r, d: known.held(r, d.draw(r, 4000), 0.05),
        ),
    ),
    (
        lambda r: known.dirichlet(r, 5, 5, 0.1),
        Case("5 columns of five states, Dirichlet(0.1), 3,000 rows", lambda r, d: d.draw(r, 3000)),
    ),
    (
        lambda r: Distribution(known.patterns(2, 2), np.array([0.4, 0.1, 0.1, 0.4])),
        Case(
            "A pair, uneven gaps, 2,000 rows",
            lambda r, d: known.with_uneven_gaps(r, d.draw(r, 2000), [1], 0.8),
        ),
    ),
    (
        lambda r: known.dirichlet(r, 4, 2, 1),
        Case(
            "4 bits, uneven gaps, 5,000 rows",
            lambda r, d: known.with_uneven_gaps(r, d.draw(r, 5000), [1, 2], 0.7),
        ),
    ),
]

PAIRWISE = [
    Case("Ising, 2,000 × 10", lambda r: known.ising(r, 10, 0.3).draw(r, 2000)),
    Case("Ferromagnet, 5,000 × 8", lambda r: known.ising(r, 8, 0.1, 0.25).draw(r, 5000)),
    Case("Markov chain, 1,000 × 10", lambda r: known.markov_chain(r, (1000, 10), 2)),
    Case("Three-state chain, 3,000 × 6", lambda r: known.markov_chain(r, (3000, 6), 3)),
    Case("Duplicates, 1,000 × 10", lambda r: r.integers(2, size=(1000, 5)).repeat(2, axis=1)),
    Case(
        "Ising, 10% gaps, 2,000 × 7",
        lambda r: known.with_gaps(r, known.ising(r, 7, 0.5).draw(r, 2000), 0.1),
    ),
    Case(
        "Ising in time, 3,000 × 7",
        lambda r: known.held(r, known.ising(r, 7, 0.3).draw(r, 3000), 0.2),
    ),
    Case("Binned Gaussians, 3,000 × 4", lambda r: r.normal(size=(3000, 4)) @ r.normal(size=(4, 4))),
    Case(
        "Logistic target, 2,000 × 8",
        lambda r: known.with_logistic_target(r, known.markov_chain(r, (2000, 7), 2)),
        options={"target": 0},
    ),
    Case("z = x + y + 0.2 e, 2,000 × 3", lambda r: known.noisy_function(r, (2000, 3), np.add, 0.2)),
    Case(
        "The same, warped",
        lambda r: known.warped(known.noisy_function(r, (2000, 3), np.add, 0.2)),
    ),
    Case(
        "The same with z as the target, 20% gaps",
        lambda r: known.with_gaps(r, known.noisy_function(r, (2000, 3), np.add, 0.2), 0.2),
        options={"target": 2},
    ),
    Case(
        "Nearly singular Gaussians, 1,000 × 6", lambda r: known.nearly_singular(r, (1000, 6), 0.05)
    ),
    Case(
        "Nearly singular and warped",
        lambda r: known.warped(known.nearly_singular(r, (1000, 6), 0.05)),
    ),
    Case(
        "Dense Ising, strong fields, 5,000 × 12",
        lambda r: known.ising(r, 12, 0.5, 0, 1).draw(r, 5000),
    ),
    Case("Poisson counts, r = 0.4, 1,000 × 4", lambda r: known.poisson(r, (1000, 4), 8, 0.4)),
    Case(
        "Weak Ising in six groups, 1,200 × 6",
        lambda r: known.ising(r, 6, 0.1).draw(r, 1200),
        options={"groups": np.arange(1200) // 200},
    ),
]


CODES = [
    Case(
        f"{'Parity' if k == n - 1 else 'MDS'}({n},{k}), {n_rows:,} rows{suffix}",
        partial(known.code, n=n, k=k, n_rows=n_rows),
        options=options,
        orders=(k + 1 - len(options),) * 2,
    )
    for n, k, n_rows in [(5, 2, 1000), (7, 3, 20_000), (8, 7, 2000)]
    for suffix, options in [("", {}), (", with a target", {"target": 0})]
]

PAPER = [
    Case(
        f"{n}-parity" if k == n - 1 else f"MDS({n},{k})",
        partial(known.code, n=n, k=k, n_rows=100_000),
        20,
        orders=(k + 1, k + 1),
    )
    for n, k in [(5, 4), (10, 9), (15, 14), (20, 19), (7, 3), (7, 5), (11, 3), (11, 5)]
]

PLANTED = [
    Case(
        "XOR, 10% noise, among 60 bits, 1,000 rows",
        lambda r: known.with_xor(r, r.integers(2, size=(1000, 57)), 0.1),
        orders=(3, 3),
        carriers=range(57, 60),
    ),
    Case(
        "XOR, 25% noise, beside a six-bit chain, 3,000 rows in time",
        lambda r: known.held(r, known.with_xor(r, known.markov_chain(r, (3000, 6), 2), 0.25), 0.2),
        orders=(2, 3),
        carriers=range(6, 9),
    ),
    Case(
        "XOR whose columns each have a copy, 1,000 rows",
        lambda r: known.with_xor(r, np.empty((1000, 0), int), 0).repeat(2, axis=1),
        orders=(2, 3),
        carriers=range(6),
    ),
    Case(
        "XOR beside ten Ising spins, 1,000 rows",
        lambda r: known.with_xor(r, known.ising(r, 10, 0.3).draw(r, 1000), 0),
        orders=(2, 3),
        carriers=range(10, 13),
    ),
    Case(
        "z = xy + e among Gaussians, 1,000 × 6",
        lambda r: known.noisy_function(r, (1000, 6), np.multiply, 1),
        orders=(2, 3),
        carriers=[0, 1, 5],
    ),
    Case(
        "Poisson counts, mean 8, r = 0.4, 200 × 4",
        lambda r: known.poisson(r, (200, 4), 8, 0.4),
        orders=(2, None),
        carriers=range(4),
    ),
    Case(
        "Cells locked to a stimulus, 40 trials, 2,000 × 6",
        lambda r: known.locked(r, 40, 50, 6),
        options=TRIALS,
        orders=(2, 3),
        beyond_locking=False,
    ),
    Case(
        "The same beside an XOR, 2,000 × 9",
        lambda r: known.with_xor(r, known.locked(r, 40, 50, 6), 0.2),
        options=TRIALS,
        orders=(2, 3),
        beyond_locking=True,
    ),
]
