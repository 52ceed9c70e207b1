"""Designed tables are not series in time, though series may be recorded on a design."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import signal

from infolevels.data.prepare import prepare
from infolevels.inference.time_order import find_time_order


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def factorial(*levels):
    return np.array(list(itertools.product(*map(range, levels))))


def is_in_time_order(table, **options):
    return find_time_order(prepare(table, **options)) is not None


def drifts(rng, shape):
    return signal.lfilter([1], [1, -0.8], rng.normal(size=shape), axis=0)


BASE = factorial(2, 2, 2, 2, 2)
DESIGNS = {
    "two levels": factorial(*[2] * 7),
    "mixed levels": factorial(3, 3, 4, 2, 2),
    "fraction": np.c_[BASE, BASE[:, :3].sum(axis=1) % 2, BASE[:, 1:].sum(axis=1) % 2],
}
LAYOUTS = {
    "replicated": lambda rows: np.tile(rows, (4, 1)),
    "with repeats": lambda rows: np.tile(rows.repeat(3, axis=0), (3, 1)),
    "cut short": lambda rows: np.tile(rows, (4, 1))[: 7 * len(rows) // 2],
}


@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("design", DESIGNS)
def test_enumerations(rng, design, layout, missing):
    rows = LAYOUTS[layout](DESIGNS[design])
    rows = rows[rng.random(len(rows)) >= missing]
    response = rows[:, 0] + rows[:, 2] + rng.normal(size=len(rows))
    rows = rng.permutation(np.c_[rows, rows[:, 0] * rows[:, 1]], axis=1)
    assert not is_in_time_order(rows)
    assert not is_in_time_order(rows, target=response > 1)
    assert not is_in_time_order(np.c_[rows, response])


def test_replicates_in_one_random_order(rng):
    assert not is_in_time_order(np.tile(rng.permutation(DESIGNS["two levels"]), (2, 1)))


def test_plackett_burman():
    rows = [np.roll([1, 1, 0, 1, 1, 1, 0, 0, 0, 1, 0], shift) for shift in range(11)] + [[0] * 11]
    assert not is_in_time_order(np.repeat(rows, 8, axis=0))


def test_responses_may_still_drift(rng):
    for rows in (np.tile(factorial(2, 2, 2), (40, 1)), rng.permutation(DESIGNS["two levels"])):
        assert is_in_time_order(np.c_[rows, drifts(rng, (len(rows), 2))])


def test_balanced_series_are_no_design(rng):
    for _ in range(20):
        series = drifts(rng, (400, 3))
        assert is_in_time_order(series > np.median(series, axis=0))
        phases = np.arange(400)[:, None] * rng.uniform(0.1, 1, 3)
        assert is_in_time_order(np.sin(phases) + 0.2 * rng.normal(size=(400, 3)) > 0)


@pytest.mark.parametrize("name", ["mux6", "monk1", "parity5+5", "tic_tac_toe", "led24"])
def test_public_tables(shared, name):
    table = pd.read_csv(shared / "tables" / f"{name}.tsv.gz", sep="\t")
    assert not is_in_time_order(table)
    assert not is_in_time_order(table, target="target")
