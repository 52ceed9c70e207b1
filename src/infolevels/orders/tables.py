"""Lay gains out as the tables of a profile."""

import math
from collections.abc import Hashable
from typing import TypeAlias

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats
from infolevels.orders.engine import Engine
from infolevels.orders.gains import Gains, standard_error
from infolevels.orders.identities import first_order, local_differences, mean_entropies
from infolevels.orders.plan import Plan

# The orders, the variables' shares and the mean entropies.
Tables: TypeAlias = tuple[pd.DataFrame, pd.DataFrame, pd.Series]


def estimate_tables(
    gains: Floats,
    sampling_error: Floats,
    *,
    names: list[Hashable],
    base_entropy: float,
    directed: bool,
    top: int,
    scale: float,
) -> Tables:
    """From any estimator's gains, as [variable, order]. Orders past those, up to `top`, are NaN."""
    n, mean = len(names), gains.mean(axis=0)
    listed = pd.RangeIndex(first_order(directed), top + 1, name="order")
    computed = listed[: mean.size]
    differences = local_differences(mean, n, directed)
    entropies = pd.Series(scale * mean_entropies(mean, base_entropy, directed))
    entropies = entropies.reindex(pd.RangeIndex(top + 1, name="order")).rename("mean_entropy")

    estimates = {
        "local_difference": differences,
        "cumulative": np.cumsum(differences),
        "conditional_mi": mean,
        "sampling_error": sampling_error,
    }
    orders = scale * pd.DataFrame(estimates, index=computed).reindex(listed)
    orders.insert(3, "mean_entropy", entropies)
    shares = pd.DataFrame(
        scale / n * local_differences(gains, n, directed),
        index=pd.Index(names, name="variable", tupleize_cols=False),
        columns=computed,
    ).reindex(columns=listed)
    shares.loc[:, orders["local_difference"].isna()] = np.nan
    return orders, shares, entropies


def counted_tables(
    engine: Engine, plan: Plan, gains: Gains, *, top: int, highest_resolved: int, scale: float
) -> Tables:
    n, directed = engine.n_variables, engine.directed
    orders, shares, entropies = estimate_tables(
        gains.by_variable,
        standard_error(local_differences(gains.deviations, n, directed)),
        names=engine.samples.names,
        base_entropy=engine.base_entropy,
        directed=directed,
        top=top,
        scale=scale,
    )
    orders["resolved"] = (orders.index <= highest_resolved) & orders["cumulative"].notna()
    kernels = [plan.kernel(order) if order <= plan.top else "none" for order in orders.index]
    orders["sampled"] = [kernel == "sampled" for kernel in kernels]
    orders["n_subsets"] = [_n_subsets(n, order, plan) for order in orders.index]
    orders["kernel"] = kernels
    return orders, shares, entropies


def _n_subsets(n_variables: int, order: int, plan: Plan) -> int:
    if order <= plan.exhaustive:
        return math.comb(n_variables, order)
    return plan.n_rounds * n_variables if order <= plan.top else 0
