"""Lay gains out as the tables of a profile."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.decompose.evidence import ProfileEvidence
from infolevels.estimators.gains import standard_error, without_rounding
from infolevels.estimators.identities import (
    first_order,
    local_differences,
    mean_entropies,
    o_informations,
)
from infolevels.estimators.plan import Plan
from infolevels.inference.order_tests.claims import Claims
from infolevels.inference.significance import LEVEL

EVIDENCE_COLUMNS = [
    "low", "high", "p_value", "null_low", "null_high", "pairwise_expected", "p_beyond_pairs",
]  # fmt: skip


class Tables(NamedTuple):
    orders: pd.DataFrame
    shares: pd.DataFrame  # variables × orders
    mean_entropies: pd.Series


def estimate_tables(
    analysis: Analysis, gains: Floats, sampling_error: Floats, *, base_entropy: float, top: int
) -> Tables:
    """From any estimator's gains, as [variable, order]. Orders past those, up to `top`, are NaN."""
    names, has_target = analysis.dataset.names, analysis.dataset.target is not None
    n, mean, scale = len(names), gains.mean(axis=0), analysis.scale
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
    balances = without_rounding(o_informations(mean, has_target))
    orders["o_information"] = scale * pd.Series(balances, computed)
    orders[["o_information_low", "o_information_high"]] = np.nan
    shares = pd.DataFrame(
        scale / n * local_differences(gains, n, has_target),
        index=pd.Index(names, name="variable", tupleize_cols=False),
        columns=computed,
    ).reindex(columns=listed)
    shares.loc[:, orders["local_difference"].isna()] = np.nan
    return Tables(orders, shares, entropies)


def tables_with_evidence(
    analysis: Analysis, plan: Plan, evidence: ProfileEvidence, *, top: int
) -> Tables:
    estimator, gains = analysis.estimator, evidence.gains
    n, shown = estimator.n_variables, slice(None)
    if analysis.withholds_unresolved:
        shown = slice(evidence.n_resolved)
    deviations = local_differences(gains.deviations[:, shown], n, estimator.has_target)
    tables = estimate_tables(
        analysis,
        gains.by_variable[:, shown],
        standard_error(deviations),
        base_entropy=estimator.base_entropy(),
        top=top,
    )
    orders, has_number = tables.orders, tables.orders["cumulative"].notna()
    amounts = {name: analysis.scale * values for name, values in evidence.amounts.items()}
    for name, values in amounts.items():
        orders[name] = pd.Series(values, orders.index[: len(values)]).where(has_number)

    # For each order from 1, how many subsets it had and what counted them.
    methods = [(math.comb(n, order), kernel) for order, kernel in enumerate(gains.kernels, 1)]
    methods += [(plan.n_rounds * n, "sampled")] * (plan.top - plan.counted)
    methods += [(0, "none")] * (top - plan.top)
    n_subsets, kernels = zip(*methods[estimator.first_order - 1 :], strict=True)
    orders["resolved"] = (np.arange(len(orders)) < evidence.n_resolved) & has_number
    orders["sampled"] = [kernel == "sampled" for kernel in kernels]
    orders["n_subsets"], orders["kernel"] = list(n_subsets), list(kernels)
    return tables


def add_p_values(orders: pd.DataFrame, claims: Claims, *, null_is_independence: bool) -> None:
    """An order may be tested though it is unresolved."""
    orders["p_value"] = [claims.dependence.at(order) for order in orders.index]
    orders["p_beyond_pairs"] = [claims.beyond_pairs.at(order) for order in orders.index]
    if null_is_independence:  # Where the test does not reject, the interval is extended to 0.
        orders["low"] = orders["low"].mask(orders["p_value"] >= LEVEL, orders["low"].clip(upper=0))
