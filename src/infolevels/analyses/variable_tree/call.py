"""`variable_tree`: from a table to a hierarchy of its variables."""

from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from infolevels._core import limits
from infolevels._core.arrays import Floats
from infolevels._core.errors import UnresolvedError
from infolevels._core.keywords import with_options
from infolevels._core.options import whole_number
from infolevels._core.phrases import counted
from infolevels.analyses.analysis import ONLY_PAIRS, Analysis, Requirements
from infolevels.analyses.options import SubsetOptions
from infolevels.analyses.scan.exhaustive import Exhaustive
from infolevels.analyses.variable_tree.growing import Grower, HalfTrees
from infolevels.analyses.variable_tree.summary import tree_headline
from infolevels.analyses.variable_tree.tree import VariableTree
from infolevels.data.dataset import MIN_ROWS, Dataset
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.estimators import budgets
from infolevels.estimators.base import Estimator
from infolevels.estimators.scores import CONNECTED
from infolevels.hierarchies.ensemble.call import ensemble
from infolevels.inference.g_test import has_g_test
from infolevels.inference.resampler import TOO_FEW_UNITS


@with_options
def variable_tree(
    data: object, *, max_order: int | None = None, **options: Unpack[SubsetOptions]
) -> VariableTree:
    """Cluster the variables, so that groups that depend on each other merge early.

    A purely higher-order group becomes one node with a child for each variable, and whatever shows
    no dependence meets only at the root. The search is made again on `n_resamples` random halves of
    the rows, 50 by default, to give each node's support.

    Parameters
    ----------
    data
        A DataFrame, array or sparse matrix with one row per sample, or a `Covariance`.
    max_order
        The largest group looked for. By default 3, or up to 5 if those have few subsets.

    Returns
    -------
    VariableTree
        The most central of the trees, with the support of its nodes.

    References
    ----------
    Ward, "Hierarchical Grouping to Optimize an Objective Function", for the linkage. Schneidman,
    Still, Berry and Bialek, "Network Information and Connected Correlations", for larger groups.

    Examples
    --------
    >>> import pandas as pd
    >>> from infolevels.datasets import parity
    >>> table = pd.concat([parity(3, n_rows=500, rng=seed) for seed in (0, 1)], axis=1)
    >>> nested = variable_tree(table.set_axis([*"abcxyz"], axis=1), rng=0).hierarchy.to_nested()
    >>> sorted(map(sorted, nested))
    [[['a'], ['b'], ['c']], [['x'], ['y'], ['z']]]
    """
    requirements = Requirements(
        identity=("tree", max_order), columns_at_once=3, adjust=_in_canonical_order
    )
    analysis = Analysis(data, None, options, requirements)
    estimator, resampler = analysis.estimator, analysis.resampler
    if not analysis.exact and (resampler.memory.is_too_long or estimator.rows.total < MIN_ROWS):
        cause = TOO_FEW_UNITS if resampler.memory.is_too_long else f"It needs {MIN_ROWS} rows."
        raise UnresolvedError(f"The tree is unresolved. {cause}")
    scans = _scans(estimator, max_order)
    n_trees = budgets.TREE_HALVES if analysis.n_resamples is None else analysis.n_resamples
    n_trees = 0 if analysis.exact else n_trees
    grower = Grower(analysis, scans)
    whole, resampled = grower.grow(), grower.grow_on_halves(n_trees)
    center, statistics = _central(whole, resampled, options)

    notes = analysis.notes(used_device=grower.is_on_device)
    if estimator.sees_only_pairs:
        notes.append(ONLY_PAIRS)
    if not grower.found_any:
        notes.append(f"No dependence was found up to order {2 + len(scans)}.")
    if n_pairs := grower.n_unresolved_pairs:
        notes.append(f"The rows are too few for the patterns of {counted(n_pairs, 'pair')}.")
    if not analysis.exact:
        notes += resampler.design.notes
    fields = analysis.result_fields({"max_order": 2 + len(scans), "n_resamples": n_trees}, notes)
    fields["_usage"] = fields["_usage"].sort_index(key=lambda names: names.map(str))
    return VariableTree(
        hierarchy=center,
        _statistics=statistics,
        _headline=tree_headline(statistics, found_dependence=grower.found_any),
        **fields,
    )


def _in_canonical_order(dataset: Dataset, _: object) -> Dataset:
    """So that the order of the table's columns cannot break any tie."""
    limits.TREE_VARIABLES.check("The table", len(dataset.columns))
    columns = sorted(dataset.columns, key=lambda column: (column.codes.tobytes(), str(column.name)))
    return replace(dataset, columns=tuple(columns))


def _scans(estimator: Estimator, max_order: int | None) -> list[Exhaustive]:
    """One for each order from 3."""
    top = budgets.MAX_DEFAULT_TREE_ORDER
    if max_order is not None:
        top = whole_number("max_order", max_order, minimum=2)
    if not has_g_test(estimator, CONNECTED):
        return []
    scans = []
    for order in range(3, min(top, estimator.n_variables) + 1):
        if max_order is None and estimator.score_refusal(CONNECTED, order):
            break
        scan = Exhaustive(estimator, CONNECTED, order)
        if max_order is None and order > 3 and scan.charge > budgets.TREE_SCAN:
            break
        scans.append(scan)
    return scans


def _central(
    whole: Hierarchy, resampled: list[HalfTrees], options: SubsetOptions
) -> tuple[Hierarchy, pd.DataFrame]:
    """The centre, labelled with its nodes' support, and their statistics."""
    center, statistics = whole, whole.nodes()
    if resampled:
        trees = [whole, *(half.rescored for half in resampled)]
        compared = ensemble(
            trees, unit=options["unit"], n_jobs=options["n_jobs"], progress=options["progress"]
        )
        center, statistics = trees[compared.center_index], compared.node_statistics()
    members = [center.members(node) for node in range(center.n_nodes)]
    support: Floats = np.full(center.n_nodes, np.nan)
    if resampled:
        searched = [half.searched for half in resampled]
        clades = [{frozenset(t.members(node)) for node in range(t.n_nodes)} for t in searched]
        support = np.array([np.mean([frozenset(m) in held for held in clades]) for m in members])
        labels = np.where(
            center.tree.is_leaf, np.array(None), [f"{share:.2f}" for share in support]
        )
        center = replace(
            center, tree=replace(center.tree, marks={**center.tree.marks, "label": labels})
        )
    statistics = statistics.drop(
        columns=["label", "first_element", "name", "support", "transfer_support"], errors="ignore"
    )
    statistics.insert(0, "variables", [tuple(names) for names in members])
    statistics.insert(1, "support", support)
    return center, statistics
