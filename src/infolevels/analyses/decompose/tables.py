"""Lay gains out as the tables of a profile."""

import math
from collections.abc import Hashable
from typing import TypeAlias

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats
from infolevels.analyses.decompose.evidence import Evidence
from infolevels.estimators.base import Engine
from infolevels.estimators.gains import standard_error
from infolevels.estimators.identities import first_order, local_differences, mean_entropies
from infolevels.estimators.plan import Plan

# The orders, the variables' shares and the mean entropies.
Tables: TypeAlias = tuple[pd.DataFrame, pd.DataFrame, pd.Series]
EVIDENCE_COLUMNS = [
    "low", "high", "p_value", "null_low", "null_high", "pairwise_expected", "p_beyond_pairs",
]  # fmt: skip


def estimate_tables(
    gains: Floats,
    sampling_error: Floats,
    *,
    names: list[Hashable],
    base_entropy: float,
    has_target: bool,
    top: int,
    scale: float,
) -> Tables:
    """From any estimator's gains, as [variable, order]. Orders past those, up to `top`, are NaN."""
    n, mean = len(names), gains.mean(axis=0)
    listed = pd.RangeIndex(first_order(has_target), top + 1, name="order")
    computed = listed[: mean.size]
    differences = local_differences(mean, n, has_target)
    entropies = pd.Series(scale * mean_entropies(mean, base_entropy, has_target))
    entropies = entropies.reindex(pd.RangeIndex(top + 1, name="order")).rename("mean_entropy")

    estimates = {
        "local_difference": differences,
        "cumulative": np.cumsum(differences),
        "conditional_mi": mean,
        "sampling_error": sampling_error,
    }
    orders = scale * pd.DataFrame(estimates, index=computed).reindex(listed)
    orders.insert(3, "mean_entropy", entropies)
    orders[EVIDENCE_COLUMNS] = np.nan
    shares = pd.DataFrame(
        scale / n * local_differences(gains, n, has_target),
        index=pd.Index(names, name="variable", tupleize_cols=False),
        columns=computed,
    ).reindex(columns=listed)
    shares.loc[:, orders["local_difference"].isna()] = np.nan
    return orders, shares, entropies


def counted_tables(
    engine: Engine, plan: Plan, evidence: Evidence, *, names: list[Hashable], top: int,
    n_shown: int, scale: float,
) -> Tables:  # fmt: skip
    """Only the first `n_shown` orders get numbers."""
    n, has_target, gains = engine.n_variables, engine.has_target, evidence.gains
    orders, shares, entropies = estimate_tables(
        gains.by_variable[:, :n_shown],
        standard_error(local_differences(gains.deviations[:, :n_shown], n, has_target)),
        names=names,
        base_entropy=engine.base_entropy(),
        has_target=has_target,
        top=top,
        scale=scale,
    )
    columns = {name: scale * values for name, values in evidence.amounts.items()}
    if evidence.dependence is not None:
        columns["p_value"] = evidence.dependence.p_values()
    if evidence.beyond_pairs is not None:
        columns["p_beyond_pairs"] = np.append(np.nan, evidence.beyond_pairs.p_values())
        if evidence.target_by_group:  # The model draws it row by row, which can claim too much.
            columns["p_beyond_pairs"] = np.maximum(columns["p_beyond_pairs"], columns["p_value"])
    has_number = orders["cumulative"].notna()
    for name, values in columns.items():
        orders[name] = pd.Series(values, orders.index[: len(values)]).where(has_number)

    orders["resolved"] = (np.arange(len(orders)) < evidence.n_resolved) & has_number
    kernels = [plan.kernel(order) for order in orders.index]
    orders["sampled"] = [kernel == "sampled" for kernel in kernels]
    orders["n_subsets"] = [_n_subsets(n, order, plan) for order in orders.index]
    orders["kernel"] = kernels
    return orders, shares, entropies


def _n_subsets(n_variables: int, order: int, plan: Plan) -> int:
    if order <= plan.exhaustive:
        return math.comb(n_variables, order)
    return plan.n_rounds * n_variables if order <= plan.top else 0
