"""The GPU's kernels beside naive references. `conftest.py` says where they run."""

import json
import math
import os
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from numpy.lib import NumpyVersion
from numpy.testing import assert_allclose, assert_array_equal

triton = pytest.importorskip("triton", reason="Triton is not installed; it is for Linux only")

from infolevels._core.runner import INLINE
from infolevels._gpu import layout, scores, slabs
from infolevels._gpu.layout import Layout, first_rank
from infolevels._kernels.subsets import binomials, subsets_at
from infolevels.data.rows import Rows
from infolevels.estimators.counting.coded_table import CodedTable
from infolevels.estimators.counting.formulas import GRASSBERGER, TAPERED
from infolevels.estimators.counting.tensors import TensorCounter
from infolevels.estimators.scores import SCORES
from tests.kernels.test_interactions import naive_bound

BY_NAME = {score.name: score for score in SCORES}


def counter_for(device, alphabets, *, n_rows=150, n_classes=1, gaps=0.0, formula=TAPERED, most=1):
    """Each variable often copies the one before, and a row is counted up to `most` times."""
    rng, n = np.random.default_rng(0), len(alphabets)
    n_states = np.array([*alphabets, *[n_classes] * (n_classes > 1)])
    codes = rng.integers(n_states[:, None], size=(len(n_states), n_rows))
    codes = np.where(rng.random(codes.shape) < 0.3, np.roll(codes, 1, 0) % n_states[:, None], codes)
    codes[rng.random(codes.shape) < gaps] = -1
    rows = Rows(codes.astype(np.int8), rng.integers(1, most + 1, n_rows))
    return TensorCounter(CodedTable(rows, n_states, n, n_classes > 1, gaps > 0), formula, device)


def members_at(counter, ranks, order):
    variables = counter.variables
    return variables[subsets_at(np.array(ranks), order, binomials(len(variables), order))]


def entropy_within(counter, subset):
    """A function of some of its members, on the subset's complete rows; and those rows' share."""
    table, target = counter.table, [counter.table.n_variables] * counter.table.has_target
    complete = (table.rows.values[[*subset, *target]] >= 0).all(axis=0)
    codes, counts = table.rows.values[:, complete], table.rows.counts[complete]

    def joint(columns):
        cells = 16 ** np.arange(len(columns)) @ codes[columns]
        return counter.formula.entropy(np.bincount(cells, counts).astype(int))

    def entropy(members):
        return joint([*members, *target]) - (joint([*members]) if target else 0)

    return entropy, counts.sum() / table.rows.total


def naive_score_bound(counter, name, subset):
    (entropy, share), whole = entropy_within(counter, subset), set(subset)
    joint, without = entropy(whole), {one: entropy(whole - {one}) for one in whole}
    if name == "information":
        return share * (entropy([]) - joint)
    if counter.table.has_target:
        return share * (min(without.values()) - joint)
    if name == "connected":
        pairs = combinations(whole, 2)
        return share * min(
            without[a] + without[b] - entropy(whole - {a, b}) - joint for a, b in pairs
        )
    if name == "gain":
        return share * min(entropy([one]) + without[one] - joint for one in whole)
    sums = joint, sum(without.values()), sum(entropy([one]) for one in whole)
    summed = share * BY_NAME[name].weights(len(subset)) @ sums
    return abs(summed) if name == "o-information" else summed


def everything(leaders, ranks, floor=-math.inf):
    return [
        np.concatenate(parts) for parts in zip(*leaders.above(ranks, lambda: floor), strict=True)
    ]


@pytest.mark.parametrize(
    ("alphabets", "n_classes", "order"),
    [([3, 2, 5, 1, 2], 1, 3), ([2] * 4, 3, 3), ([15, 9, 2], 2, 2)],
)
def test_entropies_and_their_sums(device, alphabets, n_classes, order):
    counter = counter_for(device, alphabets, n_classes=n_classes, most=3)
    count, n = counter._counter(order, INLINE), len(alphabets)
    for size in range(1, order + 1):
        subsets = members_at(counter, range(math.comb(n, size)), size)
        expected = np.array([entropy_within(counter, s)[0](s) for s in subsets.tolist()])
        n_steps = counter.workload(size).n_steps  # The cut falls within a head.
        parts = [
            count(size, True, *steps)
            for steps in ((0, n_steps - 1), (n_steps - 1, n_steps))[size == 1 :]
        ]
        assert_allclose(np.concatenate([p.entropies for p in parts]), expected, rtol=0, atol=1e-12)
        sums = np.bincount(subsets.ravel(), expected.repeat(size))[counter.variables]
        assert_allclose(sum(part.sums for part in parts), sums, rtol=0, atol=1e-11)


@pytest.mark.parametrize("n_classes", [1, 2])
def test_gains_among_gaps(device, n_classes):
    counter = counter_for(device, [3, 2, 3, 2], n_classes=n_classes, gaps=0.1)
    expected = []
    for order in range(2 - (n_classes > 1), 4):
        gains = [[] for _ in range(4)]
        for subset in map(set, combinations(range(4), order)):
            h = entropy_within(counter, subset)[0]
            for a in subset:
                rest = subset - {a}
                shared = [h(subset - {b}) - h(rest - {b}) for b in rest] if n_classes == 1 else [0]
                gains[a] += [h(rest) - h(subset) + more for more in shared]
        expected.append(np.mean(gains, axis=1))
    assert_allclose(counter.mean_gains(3, INLINE), np.transpose(expected), rtol=0, atol=1e-12)


@pytest.mark.filterwarnings("ignore:invalid value")  # From the interpreter's NumPy.
def test_a_pair_with_no_complete_row_has_no_gain(device):
    counter = counter_for(device, [2] * 3, gaps=0.01)
    counter.table.rows.values[0, :70] = counter.table.rows.values[2, 70:] = -1
    assert np.isnan(counter.mean_gains(2, INLINE)[:, 0]).tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("name", "order", "n_classes", "gaps"),
    [
        ("information", 3, 2, 0.05),
        ("gain", 3, 3, 0),
        ("connected", 2, 2, 0),
        ("connected", 3, 1, 0.05),
        ("connected", 2, 1, 0),
        ("gain", 3, 1, 0),
        ("gain", 2, 1, 0.05),
        ("o-information", 3, 1, 0),
        ("dual-total-correlation", 2, 1, 0),
    ],
)
def test_bounds_on_scores(device, name, order, n_classes, gaps):
    counter = counter_for(device, [3, 2, 3, 3, 2], n_classes=n_classes, gaps=gaps, n_rows=250)
    ranks = range(math.comb(5, order))
    subsets = members_at(counter, ranks, order).tolist()
    expected = np.array([naive_score_bound(counter, name, subset) for subset in subsets])
    floor = np.sort(expected)[1] - 1e-12
    kept, bounds = everything(counter.leaders(BY_NAME[name], order), ranks, floor)
    assert_array_equal(kept, np.flatnonzero(expected >= floor))
    assert_allclose(bounds, expected[kept], rtol=0, atol=1e-12)


def test_float32_loses_no_subset_that_just_reaches_the_floor(device, monkeypatch):
    """With counts past the listed excesses. Each subset is alone, so no other brings it along."""
    counter = counter_for(device, [2] * 6, n_rows=40, most=1200, formula=GRASSBERGER)
    monkeypatch.setattr(slabs, "choose_tiling", lambda *_, **__: slabs.Tiling(32, 32, 4, 3))
    leaders, subsets = (
        counter.leaders(BY_NAME["total-correlation"], 2),
        members_at(counter, range(6), 2),
    )
    for rank, subset in enumerate(subsets.tolist()):
        floor = naive_score_bound(counter, "total-correlation", subset) - 1e-13
        assert everything(leaders, range(rank, rank + 1), floor)[0].tolist() == [rank]


def test_among_gaps_an_unresolved_subset_passes_any_floor(device):
    counter = counter_for(device, [2, 2, 2, 7], n_rows=60, n_classes=2, gaps=0.02)
    counter.table.rows.values[0, 10:] = -1
    kept, bounds = everything(counter.leaders(BY_NAME["gain"], 2), range(6), floor=10.0)
    assert {*map(frozenset, members_at(counter, kept, 2).tolist())} == {
        frozenset(pair) for pair in combinations(range(4), 2) if pair != (1, 2)
    }
    assert np.isinf(bounds).all()


@pytest.mark.parametrize(("order", "n_variables"), [(2, 300), (3, 100)])
def test_far_tiles_in_several_batches(device, order, n_variables, monkeypatch):
    """The ranks span two bands of seconds, or two heads, each of which is a launch."""
    monkeypatch.setattr(layout, "BATCH_BYTES", 1)
    if device == "cpu:0":  # An H100 has the widest tiles.
        monkeypatch.setattr(slabs, "_is_hopper", lambda _: True)
    counter = counter_for(device, [3] * n_variables, n_rows=100)
    end = math.comb(n_variables, order)
    middle = math.comb(n_variables - 1, 3) if order == 3 else math.comb(n_variables - 33, 2)
    leaders = counter.leaders(BY_NAME["gain"], order)
    ranks = range(middle - 50, end if order == 2 else middle + 300)
    shape = counter.layout(order)
    assert (shape.n_heads, shape.band) == ((1, 100) if order == 3 else (0, 32))
    kept, bounds = everything(leaders, ranks, floor=-1.0)
    assert_array_equal(kept, ranks)
    some = np.linspace(0, len(ranks) - 1, 60).astype(int)
    subsets = members_at(counter, kept[some], order).tolist()
    expected = [naive_score_bound(counter, "gain", subset) for subset in subsets]
    assert_allclose(bounds[some], expected, rtol=0, atol=1e-12)


def test_leaders_that_overflow_their_room_are_found_in_parts(device, monkeypatch):
    leaders = counter_for(device, [2] * 5).leaders(BY_NAME["total-correlation"], 2)
    whole = everything(leaders, range(10))
    monkeypatch.setattr(scores, "ROOM", 8)
    assert len(list(leaders.above(range(10), lambda: -1.0))) == 2
    assert_array_equal(everything(leaders, range(10), -1.0), whole)


@pytest.mark.parametrize(("order", "n_statistics", "gaps"), [(2, 2, 0.2), (3, 1, 0.1), (3, 2, 0)])
def test_bounds_on_interactions(device, order, n_statistics, gaps):
    rng = np.random.default_rng(0)
    codes, labels = rng.integers([[2], [3], [3], [3]], size=(4, 300)), rng.integers(3, size=300)
    codes[rng.random(codes.shape) < gaps] = -1
    moments = np.array([[-0.3, 0.8, -0.5], [0.2, 0.15, 0.25], [0.6, -0.1, -0.5], [0.1, 0.2, 0.2]])
    moments, skews = moments[: 2 * n_statistics], np.array([0.4, -0.2])[:n_statistics]
    has_plane = np.array([True, False, True, True]) & (gaps > 0)
    sizes = {"n_variables": 4, "n_states": 3, "n_rows": 300, "n_classes": 3}
    shape = Layout(order=order, has_gaps=gaps > 0, n_layers=len(moments), **sizes)
    uploaded = slabs.upload_codes(codes.__getitem__, 300, 3, has_plane, device)
    own = slabs.Slabs(shape, uploaded, np.arange(10, 300), labels[10:], np.asfortranarray(moments))
    ranks = np.arange(math.comb(4, order))
    kept, bounds = everything(scores.Leaders.by_interaction(own, skews), range(len(ranks)))
    codes[1] = codes[1].clip(0)
    expected = [
        naive_bound(codes[subset, 10:], moments.T[labels[10:]], skews, 3)
        for subset in subsets_at(ranks, order, binomials(4, order))
    ]
    assert_array_equal(kept, ranks)
    assert_allclose(bounds, expected, atol=1e-3)


@pytest.mark.parametrize(("order", "highest"), [(2, layout.MAX_VARIABLES - 1), (3, 20_000)])
def test_ranks_give_their_members_at_the_largest_sizes(device, order, highest):
    import torch

    from tests.gpu.probe import list_members

    choose = binomials(highest + 2, order)
    for first in 0, math.comb(highest, order) - 64:
        members = torch.zeros((3, 128), dtype=torch.int64, device=device)
        list_members[(1,)](members, first, 128, order)
        expected = subsets_at(np.arange(first, first + 128), order, choose)
        assert_array_equal(members[:order].T.cpu(), expected)


@pytest.mark.parametrize("order", [2, 3])
def test_steps_are_prefixes(order):
    subsets = subsets_at(np.arange(math.comb(9, order) + 1), order, binomials(10, order))
    n_steps = math.comb(8, order - 1)
    assert [first_rank(step, order) for step in range(n_steps + 1)] == [
        *np.flatnonzero(subsets[:, 0] == 0)
    ]


def test_the_kernels_compile_for_an_h100(tmp_path):
    env = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    command, root = [sys.executable, "-m", "tests.gpu.compiling", "90"], Path(__file__).parents[2]
    run = subprocess.run(command, env=env, cwd=root, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr[-3000:]
    kernels = [json.loads(line) for line in run.stdout.splitlines()]
    scoring = ["list_shares", "screen_interactions", "screen_scores"]
    assert sorted(k["name"] for k in kernels) == sorted(["gather", *2 * ["multiply"], *scoring])
    for kernel in kernels:
        assert kernel["shared_bytes"] <= 227 * 1024
        if kernel["name"] == "multiply":
            (instruction,) = kernel["products"]
            assert instruction.startswith("wgmma")
            assert instruction.endswith("s32.s8.s8")
            assert kernel["overlaps_loads"]
        # Older releases spread a table over several threads, which is slow but right.
        if kernel["name"] not in scoring or NumpyVersion(triton.__version__) >= "3.7.0":
            assert kernel["spilled_bytes"] <= 64, kernel
