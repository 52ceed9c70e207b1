"""An estimator and a file format that the package knows nothing of, each one small module."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import infolevels as il
import tests.toy_estimator  # noqa: F401
from benchmarks import known
from infolevels.estimators.base import Estimator
from infolevels.estimators.scores import SCORES
from tests.tables import dependent_table, estimates, estimator_for, with_gaps
from tests.toy_format import write_toy

TOY = {"estimator": "toy", "n_resamples": 39, "rng": 0}


@pytest.fixture
def table(tmp_path):
    """One unrelated bit, and an exclusive or with 10% noise."""
    rng = np.random.default_rng(0)
    rows = known.with_xor(rng, rng.integers(2, size=(800, 1)), 0.1)
    write_toy(pd.DataFrame(rows, columns=[*"uabc"]), tmp_path / "table.toy")
    return il.read_table(tmp_path / "table.toy")


XOR_NATS = np.log(2) + 0.1 * np.log(0.1) + 0.9 * np.log(0.9)
# The same formula, through the kernels.
BUILT_IN = TOY | {"estimator": "miller-madow"}


def test_a_profile(table):
    toy, built_in = (il.decompose(table, **options) for options in (TOY, BUILT_IN))
    orders = toy.to_frame()
    assert (toy.higher_order, toy.carriers) == (3, ("a", "b", "c"))
    assert 0 < orders.loc[3, "low"] < orders.loc[3, "local_difference"] < orders.loc[3, "high"]
    assert orders.loc[3, "local_difference"] == pytest.approx(XOR_NATS / 3, abs=0.02)
    evidence = ["local_difference", "low", "high", "p_value"]
    assert_allclose(orders[evidence], built_in.to_frame()[evidence], rtol=0, atol=1e-9)


def test_a_scan(table):
    hits = il.scan(table, **TOY).to_frame()
    assert hits.query("p_value < 0.05")["variables"].tolist() == [("a", "b", "c")]
    assert hits.loc[1, "score"] == pytest.approx(XOR_NATS, abs=0.06)


def test_a_plain_measure(table):
    toy, built_in = (il.total_correlation(table, **options) for options in (TOY, BUILT_IN))
    assert 0 < toy.low < toy < toy.high
    assert toy.p_value == 0.025
    assert [toy, toy.low, toy.high] == pytest.approx([built_in, built_in.low, built_in.high])


def test_a_tree(table):
    tree = il.variable_tree(table.assign(v=table["u"]), **TOY | {"n_resamples": 3})
    assert {"u", "v"} in map(set, tree.to_frame()["variables"])


@pytest.mark.parametrize("gaps", [0, 0.1])
@pytest.mark.parametrize(
    "options", [{}, {"target": 0}, {"given": 0}, {"exhaustive": False, "max_order": 3}]
)
def test_the_plain_ways_give_what_the_kernels_give(monkeypatch, gaps, options):
    monkeypatch.setattr("infolevels.estimators.budgets.MAX_CHAINS", 1)
    rng = np.random.default_rng(0)
    table = with_gaps(rng, dependent_table(rng, 300, [2, 3, 2, 2]), gaps)
    plain, quick = (
        estimates(table, estimator=e, rng=0, **options) for e in ("toy", "miller-madow")
    )
    assert_allclose(plain.by_variable(), quick.by_variable(), rtol=0, atol=1e-10)
    assert_allclose(plain.mean_entropies(), quick.mean_entropies(), rtol=0, atol=1e-10)


@pytest.mark.parametrize("name", ["tapered", "gaussian"])
@pytest.mark.parametrize("target", [None, 4])
def test_quick_scores_are_those_of_the_estimators_own_entropies(name, target):
    table = dependent_table(np.random.default_rng(0), 500, [2, 3, 2, 2, 3])
    estimator, subsets = estimator_for(table, name, target), np.array([[0, 1, 2], [0, 2, 3]])
    entropies = Estimator.subset_entropies(estimator, estimator.with_target(subsets))
    for score in (s for s in SCORES if not s.is_fitted):
        expected = score.of(entropies, estimator.has_target)
        assert_allclose(estimator.scores(score, subsets)[0], expected, rtol=0, atol=1e-10)
