"""A profile's answer, in a sentence."""

import math

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats
from infolevels.analyses.decompose.evidence import ProfileEvidence
from infolevels.inference.significance import LEVEL, NullTest

N_LEADING = 3
NEGLIGIBLE = 1e-9
# Unless dependence is established first, the test of pairs is a second chance at a false alarm.
STRICT_LEVEL = 0.01
NEURAL_STANDARD_ERRORS = 3
SHARE_STANDARD_ERRORS = 2
CANNOT_TELL = "The data cannot tell: no order is resolved."
BALANCED = " The rows are more balanced than random samples, which can hide the lowest orders."


def leading(shares: pd.Series) -> list[str] | None:
    """The names with the largest shares, or None if a tie would look like a ranking."""
    ranked = shares.sort_values(ascending=False, kind="stable")
    if len(ranked) > 1 and math.isclose(ranked.iloc[0], ranked.iloc[-1], rel_tol=1e-9):
        return None
    # Shares under a quarter of the largest are likely to be noise.
    return [str(name) for name in ranked.index[(ranked > 0) & (ranked >= ranked.iloc[0] / 4)]]


def tested_headline(
    orders: pd.DataFrame,
    shares: pd.DataFrame,
    evidence: ProfileEvidence,
    *,
    sees_only_pairs: bool,
) -> str:
    """Its p-values allow for having looked at every resolved order."""
    resolved = orders.index[orders["resolved"]]
    if resolved.empty:
        return CANNOT_TELL
    subject, null = _subject(orders), evidence.null
    if null == "trials":
        subject += " beyond trial locking"
    reach = f"orders up to {resolved[-1]} are resolved"
    if len(resolved) == 1:
        reach = f"order {resolved[0]} is resolved"
    if evidence.dependence is None:
        return f"No test was run, so small values may be noise; {reach}."

    found = _first_significant(evidence.dependence, resolved, LEVEL)
    level = STRICT_LEVEL if found is None else LEVEL
    beyond = _first_significant(evidence.beyond_pairs, resolved[1:], level)
    # The pairwise model's rows are independent, so for other rows its test cannot stand alone.
    if null != "permute" and found is None:
        beyond = None
    # A designed table, such as a full factorial, has less dependence than chance would give it.
    balanced = _first_significant(evidence.dependence.negated(), resolved, STRICT_LEVEL)
    caveat = BALANCED if balanced is not None and null == "permute" else ""
    if not (onsets := [onset for onset in (found, beyond) if onset is not None]):
        if not evidence.dependence.can_reject():
            return "The data cannot tell: too few groups or surrogates for any p under 0.05."
        return f"No evidence of {subject}; {reach}.{caveat}"

    lower = lower_orders(orders)
    if sees_only_pairs:
        verdict = "a Gaussian model sees only pairs"
    elif beyond is not None:
        verdict = f"{lower} do not explain order {beyond[0]} (p = {beyond[1]:.2g})"
    elif evidence.beyond_pairs is None or len(resolved) == 1:
        verdict = f"whether {lower} explain it is not tested"
    else:
        verdict = f"there is no evidence beyond {lower}"
    order, p_value = min(onsets)
    start = f"{subject.capitalize()} shows from order {order} (p = {p_value:.2g})"
    carriers = _carriers(shares[resolved], SHARE_STANDARD_ERRORS * evidence.share_errors)
    return f"{start}; {verdict}; {reach}{carriers}.{caveat}"


def exact_headline(orders: pd.DataFrame, shares: pd.DataFrame) -> str:
    resolved = orders[orders["resolved"]]
    if resolved.empty:
        return CANNOT_TELL
    present = resolved.index[resolved["local_difference"] > NEGLIGIBLE]
    if present.empty:
        scope = " in the subsets sampled" if resolved["sampled"].any() else ""
        return f"There is no {_subject(orders)} up to order {resolved.index[-1]}{scope}."
    start = f"{_subject(orders).capitalize()} starts at order {present[0]}"
    return f"{start}{_carriers(shares[resolved.index])}."


def neural_headline(orders: pd.DataFrame, shares: pd.DataFrame) -> str:
    if not orders["resolved"].any():
        return CANNOT_TELL
    margin = NEURAL_STANDARD_ERRORS * orders["cumulative_error"] + NEGLIGIBLE
    present = orders.index[orders["cumulative"] > margin]
    if present.empty:
        return f"The networks find no {_subject(orders)} up to order {orders.index[-1]}."
    lower = lower_orders(orders)
    return (
        f"The networks find {_subject(orders)} from order {present[0]}; whether {lower} explain it "
        f"is not tested{_carriers(shares)}."
    )


def _subject(orders: pd.DataFrame) -> str:
    return "dependence" if orders.index[0] == 2 else "information about the target"


def lower_orders(orders: pd.DataFrame) -> str:
    return "pairs" if orders.index[0] == 2 else "main effects"


def _first_significant(
    test: NullTest | None, orders: pd.Index, level: float
) -> tuple[int, float] | None:
    if test is None or orders.empty:
        return None
    p_values: Floats = test.first(len(orders)).family_p_values()
    significant = np.flatnonzero(p_values < level)
    return (int(orders[significant[0]]), p_values[significant[0]]) if len(significant) else None


def _carriers(shares: pd.DataFrame, noise: Floats | float = 0.0) -> str:
    totals = shares.sum(axis=1)
    if len(totals) == 1 or not (totals > noise).any():
        return ""
    if (names := leading(totals.where(totals > noise, 0))) is None:
        return "; all variables carry it equally"
    *others, last = names[:N_LEADING]
    if not others:
        return f"; variable {last} carries the most"
    return f"; variables {', '.join(others)} and {last} carry the most"
