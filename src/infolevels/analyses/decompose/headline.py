"""A profile's answer, in a few short sentences."""

import math
from statistics import fmean

import pandas as pd

from infolevels._core.phrases import amount, in_words, variables_in_words
from infolevels.analyses.decompose.findings import Finding, Findings
from infolevels.inference.significance import p_in_words

# More carriers than the first of these are counted, and only the second many are named.
MAX_NAMED, N_LEADING = 6, 3
CANNOT_TELL = "The data cannot tell: no order is resolved."
TOO_FEW_SURROGATES = "The data cannot tell: too few groups or surrogates for any p under 0.05."


def tested_headline(
    orders: pd.DataFrame,
    findings: Findings,
    unit: str,
    *,
    null: str | None,
    has_lag: bool,
    sees_only_pairs: bool,
    n_variables: int,
    last_finite: int,
) -> str:
    first, resolved = findings.first, orders.index[orders["resolved"]]
    subject = _subject(orders, has_lag) + (" beyond trial locking" if null == "trials" else "")
    if first.order is not None:
        start = f"{subject.capitalize()} shows from order {first.order}{_p(first.p_value)}"
        sentences = [start + _who_carries(findings)]
        if first.order not in resolved and first.order <= last_finite:
            sentences[0] += "; the rows are too few to say how much"
    elif resolved.empty:
        return CANNOT_TELL
    else:
        reach = (
            f"orders up to {resolved[-1]} are" if len(resolved) > 1 else f"order {resolved[0]} is"
        )
        if first.tested_to is None:
            return f"No test was run, so small values may be noise; {reach} resolved."
        sentences = [f"No evidence of {subject}; {reach} resolved"]
    if first.order is not None and sees_only_pairs:
        sentences.append("A Gaussian model sees only pairs")
    elif findings.highest.order is not None and n_variables > orders.index[0]:
        beyond = _beyond_pairs(orders, findings, unit, nothing="There is no evidence")
        if null == "trials" and first.order is None:
            beyond[0] = f"In the pooled rows, {beyond[0][0].lower()}{beyond[0][1:]}"
        sentences += beyond
    return ". ".join([*sentences, *_code(findings)]) + "."


def exact_headline(orders: pd.DataFrame, findings: Findings, unit: str, *, has_lag: bool) -> str:
    resolved, subject = orders[orders["resolved"]], _subject(orders, has_lag)
    if resolved.empty:
        return CANNOT_TELL
    if findings.first.order is None:
        scope = " in the subsets sampled" if resolved["sampled"].any() else ""
        return f"There is no {subject} up to order {resolved.index[-1]}{scope}."
    start = f"{subject.capitalize()} starts at order {findings.first.order}"
    sentences = [start + _who_carries(findings)]
    if findings.higher.tested_to is not None:
        sentences += _beyond_pairs(orders, findings, unit, nothing="Nothing is found")
    return ". ".join([*sentences, *_code(findings)]) + "."


def neural_headline(orders: pd.DataFrame, findings: Findings, unit: str, *, is_tested: bool) -> str:
    """The first order is from the tests if it `is_tested`, and otherwise from the lower bound."""
    first, subject = findings.first, _subject(orders)
    if not orders["resolved"].any():
        return CANNOT_TELL
    if first.order is None:
        if first.tested_to is None:
            return f"The networks find no {subject} up to order {orders.index[-1]}."
        return f"No evidence of {subject}, from the tests or from the networks."
    if not is_tested:
        reach = "" if first.order == orders.index[0] else " or below"
        return (
            f"The networks find {subject} at order {first.order}{reach}{_who_carries(findings)}. "
            f"Whether {lower_orders(orders)} explain it is not known."
        )
    start = f"{subject.capitalize()} shows from order {first.order}{_p(first.p_value)}"
    sentences = [start + _who_carries(findings)]
    if findings.higher.tested_to is not None:
        sentences += _beyond_pairs(orders, findings, unit, nothing="There is no evidence")
    if not orders["cumulative"].any():
        sentences.append("The networks learnt none of it")
    return ". ".join(sentences) + "."


def lower_orders(orders: pd.DataFrame) -> str:
    return "pairs" if orders.index[0] == 2 else "main effects"


def _code(findings: Findings) -> list[str]:
    """Whether the sources of a target repeat or complete one another, on balance."""
    leanings = [f"{b.kind} at order {b.order}{_p(b.p_value)}" for b in findings.balances]
    return [f"On balance the code is {', and '.join(leanings)}"] if leanings else []


def _subject(orders: pd.DataFrame, has_lag: bool = False) -> str:
    if has_lag:
        return "transfer to the target"
    return "dependence" if orders.index[0] == 2 else "information about the target"


def _beyond_pairs(
    orders: pd.DataFrame, findings: Findings, unit: str, *, nothing: str
) -> list[str]:
    higher, lower = findings.higher, lower_orders(orders)
    if higher.tested_to is None:
        return [f"Whether {lower} explain it is not tested"] if len(findings.first.carriers) else []
    if higher.order is None and findings.first.order != orders.index[0]:
        return [f"Weak {lower} are not ruled out as its cause"]
    if higher.order is None:
        return [f"{nothing} beyond {lower}"]
    sentence = f"{lower.capitalize()} do not explain order {higher.order}{_p(higher.p_value)}"
    if higher.order == findings.first.order and not orders["resolved"].get(higher.order, True):
        sentence += f", carried by {_named(higher)}"
    elif orders.index[0] == 2:
        size = amount(fmean(higher.amounts), unit)
        sentence += f": they miss at least {size} per variable, carried by {_named(higher)}"
    else:
        assert findings.excess is not None
        size = amount(findings.excess.sum(), unit)
        sentence += f": they miss at least {size}, carried by {_named(higher)}"
    if (p_value := findings.p_beyond_locking) is None:
        return [sentence]
    verdict = "does not account" if findings.beyond_locking else "can account"
    return [sentence, f"Locking to the trial {verdict} for that{_p(p_value)}"]


def _who_carries(findings: Findings) -> str:
    """Only the highest claim names its carriers."""
    first = findings.first
    if findings.higher.order is not None or not first.carriers:
        return ""
    return f", carried by {_named(first)}"


def _named(finding: Finding) -> str:
    names = finding.carriers
    if len(names) <= MAX_NAMED:
        return variables_in_words(names)
    if not finding.is_ranked:
        return f"{len(names):,} variables"
    return f"{len(names):,} variables, led by {in_words(names[:N_LEADING])}"


def _p(p_value: float) -> str:
    return "" if math.isnan(p_value) else f" ({p_in_words(p_value)})"
