"""Every subset's entropy from bitmaps, with each choice of pivots, and by sorting."""

import math
import os
import subprocess
import sys
from dataclasses import replace
from itertools import combinations, product

import numba
import numpy as np
import pytest
from llvmlite import binding as llvm
from numpy.testing import assert_allclose, assert_array_equal

from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._kernels import bit_scores, nibble_tables
from infolevels._kernels.bitmaps import sort_rows
from infolevels._kernels.popcount import count_tile, counts_by_nibbles
from infolevels._kernels.stretches import add_counts, copy_counts, shift_counts
from infolevels._kernels.subsets import binomials, place_runs
from infolevels.data.rows import Rows
from infolevels.estimators.counting import sorting
from infolevels.estimators.counting.alphabets import largest_product
from infolevels.estimators.counting.coded_table import CodedTable
from infolevels.estimators.counting.counters import Counters
from infolevels.estimators.counting.formulas import PLUGIN, TAPERED
from infolevels.estimators.counting.packed import PackedCounter
from infolevels.estimators.counting.pivots import Planner

RUNNER = Runner(1, lambda *_: None)
# The alphabets, the rows, the share of cells that are active, the classes and the order.
CASES = {
    "bits": ([2] * 7, 130, 0.5, 1, 5),
    "several bands": ([2] * 75, 200, 0.5, 1, 3),
    "coins with a target": ([2] * 13, 1500, 0.3, 3, 3),
    "constants": ([2] * 11 + [1] * 100, 700, 0.2, 1, 3),
    "sparse": ([2] * 14, 3000, 0.03, 2, 4),
    "several strips": ([2, 3, 2, 2, 3], 70_001, 0.99, 2, 3),
    "mixed": ([3, 2, 5, 1, 2, 4, 3, 1], 257, 0.6, 3, 4),
    "wider than a band": ([2, 45, 3, 37, 2], 900, 0.9, 1, 3),
    "pairs": ([3] * 40, 64, 0.6, 4, 2),
    "singles": ([3, 1, 2], 63, 0.6, 2, 1),
}


def entropy(codes, counts):
    masses = np.bincount(np.ravel_multi_index(codes, codes.max(axis=1) + 1), counts)
    shares = masses[masses > 0] / masses.sum()
    return -shares @ np.log(shares)


def entropy_or_targets(codes, counts, subset, n):
    alone = entropy(codes[subset], counts)
    return entropy(codes[[*subset, n]], counts) - alone if len(codes) > n else alone


def random_table(case, monkeypatch):
    alphabets, n_rows, activity, n_classes, order = CASES[case]
    rng, n, has_target = np.random.default_rng(0), len(alphabets), n_classes > 1
    monkeypatch.setattr(Workload, "chunk_size", lambda self: max(2, self.n_steps // 7))
    codes = [
        rng.integers(min(1, q - 1), q, n_rows) * (rng.random(n_rows) < activity) for q in alphabets
    ]
    codes = np.array(codes + [rng.integers(n_classes, size=n_rows)] * has_target, np.int8)
    counts = rng.integers(1, 4 if case in ("mixed", "sparse") else 2, n_rows)
    rows, n_states = Rows(codes, counts), np.array(alphabets + [n_classes] * has_target)
    return rng, CodedTable(rows, n_states, n, has_target, has_gaps=False), order


def check_counter(case, monkeypatch, *, moved_target=False):
    rng, table, order = random_table(case, monkeypatch)
    codes, counts = table.rows.values, table.rows.counts
    counter, n = PackedCounter(table, PLUGIN), table.n_variables
    if moved_target:
        counter = counter.for_moved_target(order, RUNNER)
        codes = np.vstack([codes[:n], rng.permutation(codes[n:], axis=1)])
        counter = counter.with_rows(Rows(codes, counts))

    walk, choose = counter.walk(order, RUNNER), binomials(n, order)
    found = np.full(choose[order, n], np.nan)
    for chunk in walk.workload.chunks():
        place_runs(*walk.count(*chunk)[1:], order, choose, found)
    subsets = walk.variables[sorted(combinations(range(n), order), key=lambda s: s[::-1])]
    checked = rng.permutation(len(subsets))[:1000]
    expected = [entropy_or_targets(codes, counts, subset, n) for subset in subsets[checked]]
    assert_allclose(found[checked], expected, rtol=0, atol=1e-12)
    *_, sums = counter.entropy_sums(order, RUNNER)
    assert_allclose(sums, np.bincount(subsets.ravel(), found.repeat(order)), rtol=1e-12, atol=1e-12)


def force_pivots(pivot_bits, monkeypatch):
    best = Planner._best_schedule

    def forced(planner, order):
        if order < 3:
            return best(planner, order)
        return (
            planner._with_pivots(order, pivot_bits)
            if pivot_bits
            else planner._without_pivots(order)
        )

    monkeypatch.setattr(Planner, "_best_schedule", forced)


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("pivot_bits", [0, 1, 3, 6])
def test_bitmaps(case, pivot_bits, monkeypatch):
    force_pivots(pivot_bits, monkeypatch)
    check_counter(case, monkeypatch)
    if CASES[case][3] > 1:
        check_counter(case, monkeypatch, moved_target=True)


@pytest.mark.parametrize("case", ["bits", "sparse", "mixed", "wider than a band", "pairs"])
@pytest.mark.parametrize("pivot_bits", [0, 4])
def test_bitmaps_among_gaps(case, pivot_bits, monkeypatch):
    """Refinement has its own reference. The second table has gaps in more columns."""
    force_pivots(pivot_bits, monkeypatch)
    rng, table, order = random_table(case, monkeypatch)
    counters = None
    for step in (4, 2):
        codes = table.rows.values.copy()
        gappy = codes[: table.n_variables : step]
        gappy[rng.random(gappy.shape) < 0.2] = -1
        rows = table.rows.with_values(codes)
        counters = counters or Counters(replace(table, rows=rows, has_gaps=True), TAPERED)
        found, expected = (
            counters.for_resample(rows).gains_among_gaps([kernel] * order, RUNNER)
            for kernel in ("packed", "refinement")
        )
        assert_allclose(found, expected, rtol=0, atol=1e-12, equal_nan=False)


@pytest.mark.parametrize("case", [case for case in CASES if CASES[case][0][:2] == [2, 2]])
@pytest.mark.parametrize("pivot_bits", [0, 3])
def test_bitmaps_scored_by_splits(case, pivot_bits, monkeypatch):
    monkeypatch.setattr(bit_scores, "MIN_CELLS", 0)
    test_bitmaps(case, pivot_bits, monkeypatch)


def test_a_pivot_with_more_cells_than_16_bits_hold():
    rng, n_states = np.random.default_rng(0), np.array([300, 300])
    codes, counts = rng.integers(300, size=(2, 500)).astype(np.int16), rng.integers(1, 3, 500)
    order, *_ = sort_rows(codes, n_states, counts, counts.sum(), np.arange(2), 1, 0)
    expected = np.lexsort(codes).repeat(counts[np.lexsort(codes)])
    assert_array_equal(order[order < 500], expected[codes[0, expected] > 0])


def test_stretches():
    """Their Python bodies are the reference."""

    def change(counts, size):
        copy_counts(counts, 101, counts, 3, size)
        add_counts(counts, 130, 1, -1, 50, size)
        add_counts(counts, 50, 50, 1, 7, size)
        shift_counts(counts, 170, 9, -5, size)

    compiled = numba.njit(change)
    for size in 0, 1, 8, 19:
        ours, plain = np.tile(np.arange(200, dtype=np.int32) ** 2, (2, 1))
        compiled(ours, size)
        change(plain, size)
        assert_array_equal(ours, plain)


def test_splits():
    for total in 5, 1000:
        terms = TAPERED.entropy_terms(total)
        own, count = np.tril_indices(min(total + 1, bit_scores.N_SPLITS))
        expected = terms[count] + terms[own - count]
        assert_array_equal(bit_scores.new_splits(terms)[own, count], expected)


def force_rows(monkeypatch):
    monkeypatch.setattr(Planner, "bitmap_seconds", lambda *_: math.inf)
    monkeypatch.delattr(PackedCounter, "_bitmaps")


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("pivot_bits", [0, 3])
def test_counting_by_rows(case, pivot_bits, monkeypatch):
    force_pivots(pivot_bits, monkeypatch)
    force_rows(monkeypatch)
    check_counter(case, monkeypatch)


@pytest.mark.parametrize("case", ["sparse", "mixed"])
def test_counting_by_rows_among_gaps(case, monkeypatch):
    force_rows(monkeypatch)
    test_bitmaps_among_gaps(case, 4, monkeypatch)


def test_rows_and_bitmaps_give_the_same_bits_for_each_step(monkeypatch):
    """So a run that began with the one can resume with the other."""
    force_pivots(3, monkeypatch)
    _, table, order = random_table("sparse", monkeypatch)
    by_bitmaps = PackedCounter(table, TAPERED).walk(order, RUNNER)
    expected = [by_bitmaps.count(*chunk).sums for chunk in by_bitmaps.workload.chunks()]
    force_rows(monkeypatch)
    by_rows = PackedCounter(table, TAPERED).walk(order, RUNNER)
    assert_array_equal([by_rows.count(*c).sums for c in by_rows.workload.chunks()], expected)


@pytest.mark.parametrize("kernel", ["packed", "tables"])
def test_a_subset_with_no_complete_row_has_no_gain(kernel):
    codes = np.array([[0, 1, -1, -1], [-1, -1, 0, 1], [0, 1, 1, 0]], np.int8)
    table = CodedTable(Rows(codes, np.ones(4, np.int64)), np.full(3, 2), 3, False, has_gaps=True)
    gains = Counters(table, PLUGIN).gains_among_gaps([kernel] * 2, RUNNER)
    assert_allclose(gains[:, 0], [np.nan, np.nan, np.log(2)])


@pytest.mark.parametrize("case", ["bits", "sparse", "mixed", "wider than a band", "singles"])
@pytest.mark.parametrize("n_tail", [1, 2, 5])
def test_sorting(case, n_tail, monkeypatch):
    _, table, order = random_table(case, monkeypatch)
    n, codes, counts = table.n_variables, table.rows.values, table.rows.counts
    counter, n_tail = sorting.SortingCounter(table, PLUGIN), min(n_tail, order)
    monkeypatch.setattr(counter, "_split", lambda _: sorting.Split(n_tail, work))
    monkeypatch.setattr(sorting, "MAX_CELLS", 3 * largest_product(table.variable_states, n_tail))
    subsets = np.array(list(combinations(range(n), order)))
    work, expected = Workload(len(subsets), 0.0), np.zeros(n)
    for subset in subsets:
        expected[subset] += entropy_or_targets(codes, counts, subset, n)
    assert_allclose(
        counter.entropy_sums(table.rows, order, RUNNER), expected, rtol=1e-12, atol=1e-12
    )


@pytest.mark.skipif(not counts_by_nibbles(), reason="only AVX2 counts by tables of nibbles")
@pytest.mark.parametrize("case", ["several bands", "wider than a band", "pairs"])
@pytest.mark.parametrize("pivot_bits", [0, 3])
def test_bitmaps_by_tables_of_nibbles(case, pivot_bits, monkeypatch):
    monkeypatch.setattr(nibble_tables, "MIN_BITS", 0)
    test_bitmaps(case, pivot_bits, monkeypatch)


@pytest.mark.skipif(
    not llvm.get_host_cpu_features().get("avx2"), reason="only AVX2 can look nibbles up"
)
def test_tables_of_nibbles_against_tiles():
    """Segments of every length modulo three, an empty one, and a whole strip of set bits."""

    @numba.njit
    def compiled(bits, masks, words, bounds, first_slot, slots, out, places, place):
        return nibble_tables.count_first_blocks(
            bits, masks, words, bounds, first_slot, slots, out, places, place
        )

    rng, strip = np.random.default_rng(0), nibble_tables.STRIP_WORDS
    places = np.empty(nibble_tables.PLACES_SHAPE, np.uint16)
    for n_blocks, low, high, n_taken in (8, 0, 32, 8), (7, 11, 30, 8), (6, 7, 11, 4), (8, 2, 5, 0):
        for bounds in [0, 0, 1, 3, 6, 40, strip], [0, strip]:
            bits = rng.integers(2**64, size=(n_blocks, 2 * strip, 8), dtype=np.uint64)
            masks = rng.integers(2**64, size=(4 * strip, 8), dtype=np.uint64)
            if (n := len(bounds) - 1) == 1:
                bits[:] = masks[:] = 2**64 - 1
            words = np.sort(rng.permutation(2 * strip)[:strip])
            lists = (*map(np.int32, (words, bounds, range(0, 2 * n + 1, 2), np.arange(2 * n) % 3)),)
            ours, plain = np.zeros((2, 3, 32, 64), np.int32)
            place = n_blocks, 0, n, low, high, low // 8, 0, 0
            assert compiled(bits, masks, *lists, ours, places, place) == n_taken
            for block, item in product(range(min(n_blocks, n_taken)), range(low, high)):
                tile, lane = divmod(item, 8)
                place = block, 0, n, lane, lane + 1, (tile - low // 8) * strip, 0, 8 * tile
                count_tile(bits, masks, *lists, plain, place)
            assert_array_equal(ours[..., : 8 * n_blocks], plain[..., : 8 * n_blocks])


@pytest.mark.parametrize("features", ["+avx2", "-avx2"])
def test_the_other_processors_popcount(features):
    """Only one of the two versions is compiled for this machine, and this runs both."""
    if not llvm.get_host_cpu_features().get("avx2"):
        pytest.skip("this processor runs only one of them")
    script = """if True:
        import numba, numpy as np
        from infolevels._kernels.popcount import count_tile
        compiled = numba.njit(lambda a, b, c, d, e, f, g, h: count_tile(a, b, c, d, e, f, g, h))
        rng = np.random.default_rng(0)
        bits, masks = rng.integers(2**64, size=(2, 2, 200, 8), dtype=np.uint64)
        bits[:, 100:] = masks[:, 100:] = 2**64 - 1  # The most that a byte of sums must hold.
        lists = range(200), [0, 0, 31, 63, 200], [0, 1, 2, 4, 5], [0, 1, 0, 1, 1]
        for low, high in (0, 8), (2, 4):
            ours, plain = np.zeros((2, 2, 8, 16), np.int32)
            for count, out in (compiled, ours), (count_tile, plain):
                count(bits, masks[0], *map(np.int32, lists), out, (1, 0, 4, low, high, 0, 0, 0))
            assert plain.any() and (ours == plain).all()
    """
    env = os.environ | {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features}
    subprocess.run([sys.executable, "-c", script], env=env, check=True)
