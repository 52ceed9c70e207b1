"""`variable_tree`: from a table to a hierarchy of its variables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from infolevels._core import limits
from infolevels._core.arrays import Floats
from infolevels._core.errors import UnresolvedError
from infolevels._core.options import Seed, Unit, whole_number
from infolevels._core.phrases import counted
from infolevels.analyses.analysis import Request
from infolevels.analyses.backends import Backend
from infolevels.analyses.decompose.notes import ONLY_PAIRS, TOO_FEW_UNITS
from infolevels.analyses.scan.exhaustive import Exhaustive
from infolevels.analyses.variable_tree.growing import N_SCRAMBLES, Grower, tree_seconds
from infolevels.analyses.variable_tree.summary import tree_headline
from infolevels.analyses.variable_tree.tree import VariableTree
from infolevels.data.binning import Bins
from infolevels.data.dataset import MIN_ROWS
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.estimators.scorers import Scorer
from infolevels.estimators.scores import CONNECTED, TOTAL
from infolevels.hierarchies.ensemble.call import ensemble

N_TREES = 50
# Unasked, orders from 4 to this one are scanned if that takes this many predicted seconds.
MAX_UNASKED_ORDER, SCAN_SECONDS = 5, 5.0


def variable_tree(
    data: object,
    *,
    max_order: int | None = None,
    estimator: str = "auto",
    exact: bool = False,
    weights: object = None,
    groups: object = None,
    null: str = "auto",
    bins: Bins = None,
    discrete: object = (),
    continuous: object = (),
    n_resamples: int | None = None,
    unit: Unit = "nats",
    n_jobs: int | None = None,
    rng: Seed = None,
    progress: bool = True,
) -> VariableTree:
    """Cluster the variables, so that groups that depend on each other merge early.

    A purely higher-order group becomes one node with a child for each variable, and whatever shows
    no dependence meets only at the root. `max_order` is the largest group looked for: by default 3,
    or up to 5 if that is quick. `n_resamples` trees, 50 by default, are grown on random halves of
    the rows. The other options are those of `decompose`.

    >>> import pandas as pd
    >>> from infolevels.datasets import parity
    >>> table = pd.concat([parity(3, n_rows=500, rng=seed) for seed in (0, 1)], axis=1)
    >>> nested = variable_tree(table.set_axis([*"abcxyz"], axis=1), rng=0).hierarchy.to_nested()
    >>> sorted(map(sorted, nested))
    [[['a'], ['b'], ['c']], [['x'], ['y'], ['z']]]
    """
    request = Request(
        data, None, estimator, exact, weights, groups, None, null, bins, discrete, continuous,
        None, n_resamples, unit, n_jobs, rng, progress,
    ).checked()  # fmt: skip
    backend = _prepare(request)
    resampler = request.resampler(backend, _prepare)
    if not request.exact and (resampler.design.too_short or backend.rows.total < MIN_ROWS):
        cause = TOO_FEW_UNITS if resampler.design.too_short else f"It needs {MIN_ROWS} rows."
        raise UnresolvedError(f"The tree is unresolved. {cause}")
    pairs, connected = Exhaustive(backend.scorer(TOTAL), 2), backend.scorer(CONNECTED)
    scans = [] if backend.is_gaussian else _scans(connected, max_order)
    n_trees = 0 if request.exact else N_TREES if n_resamples is None else n_resamples
    seconds = sum(scan.seconds for scan in scans) + (n_trees + N_SCRAMBLES) * tree_seconds(pairs)
    with request.workers.running(seconds) as runner:
        grower = Grower(backend.dataset.names, pairs, scans, resampler, runner, exact=request.exact)
        whole, resampled = grower.grow(backend.rows), grower.grow_on_halves(n_trees)

    center, statistics = _central(whole, resampled, request)
    notes = [*backend.dataset.notes, *backend.notes, *[ONLY_PAIRS] * backend.is_gaussian]
    if not grower.found_any:
        notes.append(f"No dependence was found up to order {2 + len(scans)}.")
    if n_pairs := grower.n_unresolved_pairs:
        notes.append(f"The rows are too few for the patterns of {counted(n_pairs, 'pair')}.")
    return VariableTree(
        hierarchy=center,
        _statistics=statistics,
        target=None,
        _usage=backend.usage().sort_index(key=lambda names: names.map(str)),
        _headline=tree_headline(statistics, found_dependence=bool(grower.found_any)),
        n_rows=request.n_rows(backend.dataset),
        unit=unit,
        settings={
            "max_order": 2 + len(scans),
            "estimator_used": backend.name,
            "exact": bool(request.exact),
            "n_resamples": n_trees,
            "seed": request.seed,
        },
        notes=(*notes, *resampler.design.notes * (not request.exact)),
    )


def _prepare(request: Request) -> Backend:
    """The columns go in an order of their own, so that the table's cannot break any tie."""
    dataset = request.dataset(min_columns=2)
    limits.TREE_VARIABLES.check("The table", len(dataset.columns))
    columns = sorted(dataset.columns, key=lambda column: (column.codes.tobytes(), str(column.name)))
    return request.backend(replace(dataset, columns=tuple(columns)), most_columns_at_once=3)


def _scans(scorer: Scorer, max_order: int | None) -> list[Exhaustive]:
    top = (
        MAX_UNASKED_ORDER if max_order is None else whole_number("max_order", max_order, minimum=2)
    )
    scans = []
    for order in range(3, min(top, scorer.n_variables) + 1):
        if max_order is None and not scorer.can_count(order):
            break
        scan = Exhaustive(scorer, order)
        if max_order is None and order > 3 and scan.seconds > SCAN_SECONDS:
            break
        scans.append(scan)
    return scans


def _central(
    whole: Hierarchy, resampled: list[Hierarchy], request: Request
) -> tuple[Hierarchy, pd.DataFrame]:
    """The centre, labelled with its nodes' support, and their statistics."""
    center, statistics = whole, whole.nodes()
    if resampled:
        trees = [whole, *resampled]
        group = ensemble(trees, unit=request.unit, n_jobs=request.n_jobs, progress=request.progress)
        center, statistics = trees[group.center_index], group.node_statistics()
    members = [center.members(node) for node in range(center.n_nodes)]
    support: Floats = np.full(center.n_nodes, np.nan)
    if resampled:
        clades = [{frozenset(t.members(node)) for node in range(t.n_nodes)} for t in resampled]
        support = np.array([np.mean([frozenset(m) in held for held in clades]) for m in members])
        labels = np.where(
            center.tree.is_leaf, np.array(None), [f"{share:.2f}" for share in support]
        )
        center = replace(
            center, tree=replace(center.tree, marks={**center.tree.marks, "label": labels})
        )
    statistics = statistics.drop(columns=["label", "first_element"])
    statistics.insert(0, "variables", [tuple(names) for names in members])
    statistics.insert(1, "support", support)
    return center, statistics
