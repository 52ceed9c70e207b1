"""Predicted seconds choose kernels and chunks, and have no say in any result."""

import pkgutil
import re
from functools import partial
from importlib import import_module

import numpy as np
import pytest

import infolevels as il
from infolevels.estimators import budgets
from infolevels.estimators.counting import lattice
from tests.pinned.test_results import differences
from tests.tables import dependent_table, with_gaps

PACKAGES = ["_core", "data", "estimators", "inference", "analyses", "hierarchies"]
COST = re.compile(
    r"SECONDS_(PER|TO)_.*|.*_(CHUNK|SAVED)_SECONDS|WORDS_PER_SEGMENT|CELLS_PAST_BOUNDS"
)
COSTS = [
    (module, name)
    for package in PACKAGES
    for found in pkgutil.walk_packages(
        import_module(f"infolevels.{package}").__path__, f"infolevels.{package}."
    )
    for module in [import_module(found.name)]
    for name in vars(module)
    if COST.fullmatch(name)
]

RNG = np.random.default_rng(0)
BITS, TRITS = dependent_table(RNG, 200, [2] * 10), dependent_table(RNG, 200, [3] * 5)
# Some of their pairs and triples are unresolved.
MANY_STATES = np.column_stack([BITS[:, :3], RNG.integers(12, size=(200, 2))])
CALLS = {
    "profile": partial(il.decompose, BITS),
    "gaps": partial(il.decompose, with_gaps(RNG, TRITS, 0.1), target=0, max_order=2),
    "gaussian": partial(il.decompose, RNG.normal(size=(99, 13)), estimator="gaussian"),
    "measure": lambda **options: [il.tse_complexity(BITS[:, :5], n_resamples=3, **options).high],
    "scan": partial(il.scan, BITS, target=0, top=3, score="connected"),
    "interactions": partial(il.scan, BITS, target=0, top=3, n_resamples=0),
    "unresolved": partial(il.scan, MANY_STATES, order=2, top=2, score="connected", n_resamples=0),
    "beam": partial(il.scan, BITS, order=5, search="beam", score="connected", top=3, n_resamples=0),
    "tree": partial(il.variable_tree, MANY_STATES, n_resamples=0),
    "compare": partial(
        il.compare, *map(partial(il.random_hierarchy, rng=RNG), (30, 30)), n_permutations=9
    ),
}
# To save time, the calls that read the costs of these modules. Other modules' get every call.
READERS = {
    "hierarchies": ["compare", "tree"],
    "gaussian": ["gaussian"],
    "scan.screening": ["interactions"],
    "tables": ["gaps"],
    "lattice": ["profile", "measure"],
    "chains": ["profile"],
    "refinement": ["profile", "gaps", "measure"],
    "pivots": ["profile", "scan", "beam", "tree"],
    "scoring": ["scan", "unresolved", "beam", "tree"],
}
# So small that these tables reach them, and each number of draws lies between its limits.
SMALL_BUDGETS = {
    "EVERY_SUBSET": 1.5e4, "SAMPLED_SUBSETS": 3e5, "MIN_ROUNDS": 2, "PROBE": 2e4, "RESAMPLE": 5e3,
    "SURROGATES": 7e5, "MIN_SURROGATES": 2, "MIN_SPLITS": 3, "PAIRWISE_FIT": 7e5,
    "MIN_FIT_SWEEPS": 2, "SCAN_SURROGATES": 5e6, "BEAM_SEEDS": 3e3, "TREE_SCAN": 1e5,
    "TREE_SURROGATES": 3, "MIN_SURVIVORS": 20, "CLEARLY_NULL": 1,
}  # fmt: skip


def results(names=CALLS):
    lattice._workload.cache_clear()
    found = {name: CALLS[name](rng=0, n_jobs=1) for name in names}
    return {name: r if isinstance(r, list) else r.to_dict() for name, r in found.items()}


@pytest.fixture(scope="module")
def usual():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in SMALL_BUDGETS.items():
            patch.setattr(budgets, name, value)
        yield results()
    lattice._workload.cache_clear()


def scale(monkeypatch, module, name, factor):
    cost = getattr(module, name)
    scaled = {k: factor * v for k, v in cost.items()} if isinstance(cost, dict) else factor * cost
    monkeypatch.setattr(module, name, scaled)


def kernels(found):
    return {
        row["kernel"] for result in found.values() if "orders" in result for row in result["orders"]
    }


def test_the_budgets_bind(usual):
    assert {"sampled", "lattice", "tables", "schur"} <= kernels(usual)
    for name in ("gaussian", "scan"):
        assert 2 < usual[name]["settings"]["n_surrogates"] < 199
    assert len(COSTS) > 50


@pytest.mark.parametrize(("module", "name"), COSTS, ids=lambda x: getattr(x, "__name__", x))
def test_doubling_a_cost_changes_no_result(usual, monkeypatch, module, name):
    scale(monkeypatch, module, name, 2)
    readers = (names for part, names in READERS.items() if part in module.__name__)
    found = results(next(readers, CALLS))
    assert not list(differences(found, {name: usual[name] for name in found}, tolerance=1e-10))


@pytest.mark.parametrize(
    ("slowed", "taking_over"),
    [
        (["lattice", "refinement", "sorting", "scoring", "chains"], "packed"),
        (["lattice", "pivots", "tables"], "refinement"),
    ],
)
def test_nor_do_costs_that_choose_other_kernels(usual, monkeypatch, slowed, taking_over):
    for module, name in COSTS:
        if module.__name__.rpartition(".")[2] in slowed:
            scale(monkeypatch, module, name, 1000)
    found = results()
    assert taking_over in kernels(found) - kernels(usual)
    assert not list(differences(found, usual, tolerance=1e-10))
