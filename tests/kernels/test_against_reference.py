"""Every kernel path against the naive definitions."""

import math
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose

import infolevels as il
from infolevels._core import runner, workload
from infolevels._kernels import activity, histograms
from infolevels._kernels.subsets import advance, binomials, subset_at
from infolevels.estimators import budgets
from infolevels.estimators.counting import lattice, pivots, sorting, tables
from infolevels.estimators.counting.chains import ChainCounter
from infolevels.estimators.counting.counters import Counters
from infolevels.estimators.counting.refinement import Refiner
from tests.reference.orders import Reference, nsb
from tests.tables import dependent_table, estimates, estimator_for, with_gaps

TOLERANCE = {"rtol": 0, "atol": 1e-9}
SUMS_OVER_CELLS = ["plugin", "tapered", "grassberger", "miller-madow"]
ROW_COUNTS = [7, 63, 64, 65, 129, 191, 300]


def allow_only(kernel, monkeypatch):
    if kernel == "margins":
        kernel = "lattice"
        monkeypatch.setattr("infolevels._kernels.margins.MAX_UNCOMPILED_VALUES", 500)
    else:
        monkeypatch.setattr(lattice, "MAX_MARGIN_CELLS", 1)
    if kernel != "refinement":
        monkeypatch.setattr(Counters, "_refining", lambda self, order: 1.0)
    if kernel != "packed":
        monkeypatch.setattr(pivots, "MAX_STORED_BYTES", 0)
    for name, module in {"lattice": lattice, "sorting": sorting}.items():
        if kernel != name:
            monkeypatch.setattr(module, "MAX_CELLS", 0)
    if kernel == "refinement":
        monkeypatch.setattr(tables, "MAX_CELLS", 0)
    if kernel == "packed":  # Among gaps, it leaves single variables to `tables`.
        monkeypatch.setattr(Counters, "_tabulating", lambda self, top: float(top > 1))


@pytest.fixture(params=["packed", "lattice", "margins", "sorting", "refinement"])
def kernel(request, monkeypatch):
    allow_only(request.param, monkeypatch)
    return request.param.replace("margins", "lattice")


@pytest.fixture(autouse=True)
def tiny_chunks(monkeypatch):
    """Chunks then start in the middle of every walk."""
    monkeypatch.setattr(workload.Workload, "chunk_size", lambda self: 3)
    monkeypatch.setattr(budgets, "MAX_PROBE_CHAINS", 1)  # Not under test, and slow uncompiled.


def random_case(seed):
    rng = np.random.default_rng(seed)
    alphabets = [2] * 6 if seed % 4 == 0 else rng.choice([2, 2, 3, 4, 9], rng.integers(3, 6))
    table = dependent_table(rng, ROW_COUNTS[seed % len(ROW_COUNTS)], alphabets)
    weights = np.append([1] * 4, rng.integers(0, 5, len(table) - 4)) if seed % 3 == 0 else None
    return rng, table, weights


def check(profile, reference, n_columns, has_target):
    variables = range(n_columns - has_target)
    target = n_columns - 1 if has_target else None
    shares = reference.shares(variables, target)
    assert_allclose(profile.by_variable(), shares, **TOLERANCE)
    assert_allclose(profile.to_frame()["local_difference"], np.sum(shares, axis=0), **TOLERANCE)


@pytest.mark.parametrize("seed", range(14))
@pytest.mark.parametrize("has_target", [False, True])
def test_exhaustive_paths(kernel, seed, has_target):
    estimator = SUMS_OVER_CELLS[seed // 4]
    _, table, weights = random_case(seed)
    n = table.shape[1]
    reference = Reference(table.tolist(), weights, estimator)
    profile = estimates(
        table, target=n - 1 if has_target else None, weights=weights, estimator=estimator
    )
    frame = profile.to_frame()
    assert set(frame["kernel"]) == {kernel}
    check(profile, reference, n, has_target)
    if has_target:
        expected = reference.directed_differences(range(n - 1), n - 1)
        assert_allclose(profile.mean_entropies()[0], reference.entropy([n - 1]), **TOLERANCE)
    else:
        expected = reference.local_differences(range(n))
        means = [reference.mean_entropy(range(n), k) for k in range(n + 1)]
        assert_allclose(profile.mean_entropies(), means, **TOLERANCE)
        assert_allclose(frame["conditional_mi"], -np.diff(means, 2), **TOLERANCE)
    assert_allclose(frame["local_difference"], expected, **TOLERANCE)
    assert_allclose(frame["cumulative"], np.cumsum(expected), **TOLERANCE)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("has_target", [False, True])
def test_probabilities(seed, has_target):
    rng, table, _ = random_case(seed)
    weights = rng.random(len(table)) ** 8 * 10.0 ** rng.integers(-30, 30)
    n = table.shape[1]
    profile = estimates(table, target=n - 1 if has_target else None, weights=weights, exact=True)
    check(profile, Reference(table.tolist(), weights), n, has_target)


@pytest.mark.parametrize("seed", range(1, 13))
@pytest.mark.parametrize("kernel", ["packed", "tables", "refinement"])
@pytest.mark.parametrize("has_target", [False, True])
def test_gaps(seed, kernel, has_target, monkeypatch):
    allow_only(kernel, monkeypatch)
    # Weights repeat a row's gaps, which makes them look predicted.
    monkeypatch.setattr("infolevels.analyses.analysis.evened", lambda dataset, **_: dataset)
    estimator = SUMS_OVER_CELLS[(seed - 1) // 3]
    rng, table, weights = random_case(seed)
    table, n = with_gaps(rng, table, 0.15), table.shape[1]
    profile = estimates(
        table, target=n - 1 if has_target else None, weights=weights, estimator=estimator
    )
    assert set(profile.to_frame()["kernel"]) == {
        "refinement" if kernel == "tables" and None not in table else kernel
    }
    check(profile, Reference(table.tolist(), weights, estimator), n, has_target)


@pytest.mark.parametrize("estimator", ["chao-shen", "nsb"])
@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize("target", [None, 3])
def test_estimators_of_whole_histograms(estimator, gaps, target):
    rng = np.random.default_rng(0)
    table = with_gaps(rng, dependent_table(rng, 90, [2, 9, 4, 3]), gaps)
    table = table[[row[3] is not None for row in table]]
    shares = Reference(table.tolist(), None, estimator).shares(range(4 - bool(target)), target)
    assert_allclose(
        estimates(table, target=target, estimator=estimator).by_variable(), shares, atol=2e-6
    )


@pytest.mark.parametrize(
    "counts", [[1] * 40, [1] * 40 + [2], [500, 500], [99_999, 1], [3, 1, 7] * 3000]
)
def test_nsb_at_the_extremes(counts):
    ours = histograms.histogram_entropy(histograms.NSB, np.array(counts), math.log(20_000))
    assert ours == pytest.approx(nsb(counts, 20_000), abs=2e-4)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("estimator", ["plugin", "tapered"])
@pytest.mark.parametrize(
    ("gaps", "kernel"),
    [(0, "tables"), (0, "refinement"), (0, "window"), (0.1, "tables"), (0.1, "refinement")],
)
def test_sampled_chains(seed, estimator, gaps, kernel, monkeypatch):
    chain_by(kernel, monkeypatch)
    rng, table, weights = random_case(seed)
    table = with_gaps(rng, table, gaps)
    counting = estimator_for(table, estimator, weights=weights)
    chains = counting.chains(7, table.shape[1], rng)
    gains = counting.chain_gains(chains, runner.Runner(1, lambda *_: None))
    reference = Reference(table.tolist(), weights, estimator)
    expected = [
        [reference.conditional_mi(chain[0], chain[k], chain[1:k]) for k in range(1, len(chain))]
        for chain in chains
    ]
    assert_allclose(gains, expected, **TOLERANCE)


def chain_by(kernel, monkeypatch):
    for name, own in [("_tabulating", "tables"), ("_sliding", "window")]:
        seconds = 1e-12 if kernel == own else math.inf
        monkeypatch.setattr(ChainCounter, name, lambda *_, seconds=seconds: seconds)
    monkeypatch.setattr(Refiner, "chain_seconds", lambda *_: 1e-3)
    most_cells = 2**20 if kernel == "margins" else 1
    monkeypatch.setattr("infolevels.estimators.counting.chains.MAX_MARGIN_CELLS", most_cells)


@pytest.mark.parametrize(("other", "gaps"), [("tables", 0), ("tables", 0.05), ("margins", 0)])
def test_each_kernel_sees_the_rare_patterns_that_refinement_does(other, gaps, monkeypatch):
    rng = np.random.default_rng(0)
    table = with_gaps(rng, dependent_table(rng, 2100, [9, 16, 2, 12, 3]), gaps)
    counting = estimator_for(table, "tapered")
    chains, found = counting.chains(5, 5, rng), []
    for kernel in (other, "refinement"):
        chain_by(kernel, monkeypatch)
        counter = ChainCounter(counting.counters.refiner, bool(gaps))
        assert (counter._by_subset is not None) == (kernel == "margins")
        found.append(np.vstack(counter.gains_and_rare_shares(chains, runner.INLINE, "")))
    assert found[0][-4:, -1].all()
    assert_allclose(*found, **TOLERANCE)


def test_activity_is_the_same_compiled_or_not(monkeypatch):
    codes = np.random.default_rng(0).integers(-1, 3, size=(9, 2100), dtype=np.int8)
    plain = activity.count_active(codes, 8)
    monkeypatch.setattr(activity, "MAX_UNCOMPILED_VALUES", 0)
    for found, expected in zip(activity.count_active(codes, 8), plain, strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


@pytest.mark.parametrize("n_classes", [0, 1, 3])
@pytest.mark.parametrize(("active", "top"), [(0.03, 11), (0.03, 14), (0.7, 6), (0.4, 2)])
def test_a_sliding_window_agrees_with_refinement(n_classes, active, top, monkeypatch):
    rng = np.random.default_rng(top)
    table = dependent_table(rng, 700, [2, 4, 2, 3, 2, 2, 7] * 2) * (rng.random((700, 14)) < active)
    table[:, 4] = 0
    target = (table[:, 0] + rng.integers(2, size=700)) % n_classes if n_classes else None
    counting = estimator_for(table, "tapered", target=target, weights=rng.integers(1, 4, 700))
    # Two rounds and a part, in chunks that end anywhere.
    chains, found = counting.chains(33, top, rng), []
    for kernel in ("window", "refinement"):
        chain_by(kernel, monkeypatch)
        parts = np.split(chains, [1, 9])
        found.append(np.vstack([counting.chain_gains(part, runner.INLINE) for part in parts]))
    assert_allclose(*found, **TOLERANCE)


@pytest.mark.parametrize("density", [0.01, 0.5])
@pytest.mark.parametrize("kernel", ["packed", "refinement"])
def test_more_items_than_one_block(kernel, density, monkeypatch):
    allow_only(kernel, monkeypatch)
    table = np.random.default_rng(0).random((333, 19)) < density
    table[:19] |= np.eye(19, dtype=bool)
    reference = Reference(table.tolist())
    expected = [reference.mean_entropy(range(19), k) for k in range(4)]
    profile = estimates(table, max_order=3, estimator="plugin")
    assert_allclose(profile.mean_entropies(), expected, **TOLERANCE)


def test_constant_columns_count_in_an_exact_distribution(kernel):
    table = np.column_stack([np.zeros(8), il.datasets.parity(4), np.ones(8)])
    check(estimates(table, exact=True), Reference(table.tolist()), 6, has_target=False)


def test_bitmaps_hand_over_to_refinement_at_the_cap(monkeypatch):
    allow_only("packed", monkeypatch)
    monkeypatch.setattr(pivots, "MAX_STORED_BYTES", 5000)
    table = dependent_table(np.random.default_rng(0), 100, [3] * 6)
    profile = estimates(table, estimator="plugin")
    assert set(profile.to_frame()["kernel"]) == {"packed", "refinement"}
    check(profile, Reference(table.tolist()), 6, has_target=False)


@pytest.mark.parametrize("estimator", SUMS_OVER_CELLS)
def test_counts_past_the_table_of_terms(estimator, monkeypatch):
    allow_only("refinement", monkeypatch)
    rows, weights = [[0, 0], [0, 1], [1, 0], [1, 1]], [600_001, 3, 550_000, 700_003]
    profile = estimates(rows, weights=weights, estimator=estimator)
    assert set(profile.to_frame()["kernel"]) == {"refinement"}
    check(profile, Reference(rows, weights, estimator), 2, has_target=False)


def test_subsets_come_in_rank_order():
    expected = sorted(combinations(range(7), 3), key=lambda subset: subset[::-1])
    choose = binomials(7, 3)
    members = subset_at(0, 3, choose)
    for rank, subset in enumerate(expected):
        assert tuple(members) == tuple(subset_at(rank, 3, choose)) == subset
        advance(members)


def test_binomials_saturate_instead_of_overflowing():
    choose = binomials(200, 199)
    assert choose[199, 200] == 200
    assert choose[8, 200] == math.comb(200, 8)
    assert choose.min() == 0
