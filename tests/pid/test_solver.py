"""The atoms of known distributions, and the kernels against their naive versions."""

import numpy as np
import pytest
from scipy import special, stats

import infolevels as il
from infolevels._kernels import pair_tables, union_information
from tests.pid import oracles
from tests.pid.oracles import ATOMS, as_table, random_distribution

AND = 1.5 - 0.75 * np.log2(3)  # What one input of AND tells.


def decomposed(joint, **options):
    return il.pid(as_table(joint), target="y", weights="p", exact=True, unit="bits", **options)


def atoms(result):
    return result.to_frame()[ATOMS].to_numpy()[0]


@pytest.mark.parametrize(
    ("gate", "measure", "expected"),
    [
        ("redundant", "broja", [1, 0, 0, 0]),
        ("unique", "broja", [0, 1, 1, 0]),
        ("unique", "imin", [1, 0, 0, 1]),
        ("xor", "broja", [0, 0, 0, 1]),
        ("and", "broja", [AND, 0, 0, 0.5]),
        ("and", "mmi", [AND, 0, 0, 0.5]),
        ("red-xor", "auto", [1, 0, 0, 1]),
        ("xor-and", "auto", [0.5, 0, 0, 1]),
    ],
)
def test_gates(gate, measure, expected):
    found = il.pid(il.datasets.gate(gate), target="y", measure=measure, exact=True, unit="bits")
    assert atoms(found) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("shape", [(2, 2, 3), (3, 3, 3), (2, 5, 4), (7, 4, 5)])
@pytest.mark.parametrize("empty_share", [0, 0.5, 0.8])
def test_broja_is_the_cone_program(shape, empty_share):
    joint = random_distribution(shape, empty_share, np.random.default_rng(sum(shape)))
    found = decomposed(joint)
    assert atoms(found) == pytest.approx(oracles.cone_program(joint), abs=1e-5)
    assert found.duality_gap < 2e-8


def test_the_bracket_holds_the_closed_form_for_a_binary_target():
    """Even where it is wide, and where probabilities span many orders of magnitude."""
    joints = np.random.default_rng(0).dirichlet(np.full(24, 0.1), 100).reshape(-1, 4, 3, 2)
    unions = np.array([oracles.roc_hull(joint)[:3].sum() for joint in joints]) * np.log(2)
    entropies = special.entr(joints.sum(axis=(1, 2))).sum(axis=1) - unions
    for tolerance in (1e-2, 1e-8):
        low, high = (brackets := np.empty((100, 2))).T
        space = union_information.scratch(4, 3, 2)
        union_information.bracket_by_newton(
            joints.sum(2), joints.sum(1), tolerance, *space, brackets
        )
        assert (low - 1e-11 <= entropies).all() and (entropies <= high + 1e-11).all()
        assert tolerance / 100 < (high - low).max() <= tolerance


def test_a_solver_that_stops_early_says_so(monkeypatch):
    solve = union_information.bracket_by_newton
    monkeypatch.setattr(
        union_information, "bracket_by_newton", lambda a, b, _, *rest: solve(a, b, 1e-2, *rest)
    )
    found = decomposed(random_distribution((3, 3, 3), 0, np.random.default_rng(0)))
    assert "stopped early" in found.notes[0]


def test_i_min_and_mmi_follow_their_definitions():
    joint = random_distribution((3, 3, 3), 0.5, np.random.default_rng(0))
    classes, margins = joint.sum(axis=(0, 1)), [joint.sum(1), joint.sum(0)]
    i_min = sum(
        share * min(stats.entropy(m[:, y], m.sum(1), base=2) for m in margins)
        for y, share in enumerate(classes)
    )
    mmi = min(map(oracles.information, margins))
    assert i_min < mmi - 0.01
    assert atoms(decomposed(joint, measure="imin"))[0] == pytest.approx(i_min)
    assert atoms(decomposed(joint, measure="mmi"))[0] == pytest.approx(mmi)


def test_pairs_are_counted_as_a_loop_counts_them():
    rng = np.random.default_rng(0)
    codes = np.vstack([rng.integers(-1, 3, (3, 200)), rng.integers(2, size=200)]).astype(np.int8)
    pairs, parts, counts = np.array([[0, 1], [2, 0]]), *rng.integers(4, size=(2, 200))
    found, expected = np.zeros((2, 2, 4, 3, 3, 2))
    pair_tables.count_pairs(codes, pairs, parts, counts, found)
    for table, pair in zip(expected, pairs, strict=True):
        own = (codes[pair] >= 0).all(axis=0)
        np.add.at(table, (parts[own], *codes[[*pair, -1]][:, own]), counts[own])
    assert np.array_equal(found, expected)


@pytest.mark.parametrize(
    ("rows", "columns"), [([1, 9], [5, 5]), ([3, 0, 40], [20, 21, 2]), ([300, 200], [150, 350])]
)
def test_the_mean_of_g_is_the_hypergeometric_one(rows, columns):
    n, counts, found = sum(rows), np.arange(sum(rows) + 1), np.empty(1)
    expected = sum(
        2 * stats.hypergeom.pmf(counts, n, a, b) @ special.rel_entr(counts, a * b / n)
        for a in filter(None, rows)
        for b in columns
    )
    pair_tables.mean_g(np.array([rows], float), np.array([columns], float), found)
    assert found[0] == pytest.approx(expected, rel=0.01 if n > 100 else 1e-9)
