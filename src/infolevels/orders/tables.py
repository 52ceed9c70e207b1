"""Lay gains out as the tables of a profile."""

import math
from collections.abc import Hashable

import numpy as np
import pandas as pd

from infolevels.orders.engine import Engine
from infolevels.orders.gains import Gains, standard_error
from infolevels.orders.identities import local_differences, mean_entropies
from infolevels.orders.plan import Plan


def profile_tables(
    engine: Engine, plan: Plan, gains: Gains, *, top: int, highest_resolved: int, scale: float
) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    """The orders, the variables' shares and the mean entropies, with NaN past `plan.top`."""
    n, directed = engine.n_variables, engine.directed
    listed = pd.RangeIndex(engine.first_order, top + 1, name="order")
    computed = listed[: gains.mean.size]
    differences = local_differences(gains.mean, n, directed)
    entropies = pd.Series(scale * mean_entropies(gains.mean, engine.base_entropy, directed))
    entropies = entropies.reindex(pd.RangeIndex(top + 1, name="order")).rename("mean_entropy")

    estimates = {
        "local_difference": differences,
        "cumulative": np.cumsum(differences),
        "conditional_mi": gains.mean,
        "sampling_error": standard_error(local_differences(gains.deviations, n, directed)),
    }
    orders = scale * pd.DataFrame(estimates, index=computed).reindex(listed)
    orders.insert(3, "mean_entropy", entropies)
    orders["resolved"] = (listed <= highest_resolved) & orders["cumulative"].notna()
    kernels = [plan.kernel(order) if order <= plan.top else "none" for order in listed]
    orders["sampled"] = [kernel == "sampled" for kernel in kernels]
    orders["n_subsets"] = [_n_subsets(n, order, plan) for order in listed]
    orders["kernel"] = kernels

    shares = pd.DataFrame(
        scale / n * local_differences(gains.by_variable, n, directed),
        index=_variable_index(engine.samples.names),
        columns=computed,
    ).reindex(columns=listed)
    shares.loc[:, orders["local_difference"].isna()] = np.nan
    return orders, shares, entropies


def _n_subsets(n_variables: int, order: int, plan: Plan) -> int:
    if order <= plan.exhaustive:
        return math.comb(n_variables, order)
    return plan.n_rounds * n_variables if order <= plan.top else 0


def _variable_index(names: list[Hashable]) -> pd.Index:
    return pd.Index(names, name="variable", tupleize_cols=False)
