"""What a reader of a profile should be told, in sentences."""

import math
from statistics import median_low

import pandas as pd

from infolevels._core.phrases import counted, listing
from infolevels.analyses.decompose.evidence import ProfileEvidence
from infolevels.data.dataset import Dataset
from infolevels.estimators.encoding import Encoding
from infolevels.estimators.resolution import TOLERATED_NATS, Resolution
from infolevels.inference.order_tests.claims import Claims
from infolevels.inference.resampler import TOO_MANY_TO_REARRANGE

MANY_STATES_RATIO, MANY_STATES = 5, 50

HALVES_FAIL = "Half of the rows can leave a column constant, or too few of them complete."
ON_LOG_ODDS = (
    "Main effects add on the log-odds scale. Effects that add on another scale, or a sharp rule "
    "with mislabelled rows, also leave something at a higher order."
)
TOO_LARGE_FOR_PAIRS = (
    "There is no pairwise_expected: the pairwise model is too large to draw from. Use fewer "
    "columns or states, or if it is only slow, set n_resamples (--resamples)."
)


def on_surrogates(encoding: Encoding, orders: pd.DataFrame, evidence: ProfileEvidence) -> list[str]:
    if evidence.surrogates is None:
        return [TOO_MANY_TO_REARRANGE]
    could_draw = encoding.rows.is_discrete and orders["local_difference"].count() > 1
    return (
        [TOO_LARGE_FOR_PAIRS] if could_draw and "pairwise_expected" not in evidence.amounts else []
    )


def on_tests(claims: Claims) -> list[str]:
    """Only a limit that could have changed a claim is worth a note."""
    notes = []
    for claim, subject in (
        (claims.dependence, "for dependence"),
        (claims.beyond_pairs, "beyond pairs"),
    ):
        if claim.sampled_from is not None and claim.sampled_from < (claim.order or math.inf):
            notes.append(
                f"From order {claim.sampled_from} the test {subject} saw a sample of the subsets, "
                "and can miss an interaction that few of them hold. `scan` looks at them all."
            )
        if claim.n_rows is not None:
            notes.append(f"The test {subject} used {claim.n_rows:,} of the rows.")
    return notes


def on_estimates(orders: pd.DataFrame, per_nat: float) -> list[str]:
    notes, resolved = [], orders[orders["resolved"]]
    if (sampled := orders["sampled"] & orders["local_difference"].notna()).any():
        notes.append(
            f"{_span(orders.index[sampled])} from sampled subsets, which can miss an interaction "
            "that few subsets hold. exhaustive=True (--exhaustive) counts them all."
        )
    if (resolved["cumulative"] < -per_nat * TOLERATED_NATS / 2).any():
        notes.append(
            "Negative estimates come from the bias correction. They are noise around 0, unless "
            "the rows are a balanced design and not random samples. That can hide weak low orders, "
            "and needs exact=True (--exact)."
        )
    return notes


def on_unresolved(orders: pd.DataFrame, advice: str) -> str:
    unresolved = orders[~orders["resolved"]]
    is_shown = unresolved["local_difference"].notna().any()
    outcome = "The numbers there are unreliable." if is_shown else "No number is given."
    return f"{_span(unresolved.index)} unresolved. {outcome} {advice}"


def advice_on_rows(dataset: Dataset, *, exact: bool, reads_covariances: bool) -> str:
    """Why orders are unresolved, as far as the columns tell, and what would help."""
    n_rows, columns = len(dataset.counts), dataset.columns
    advice = []
    if reads_covariances and not exact:
        advice.append("A covariance needs several rows for each column: more rows would help.")
    elif not exact:
        advice.append(
            "The rows are too few for the patterns that can occur. More rows would help, and "
            'estimator="neural" (--estimator neural) gives lower bounds. If the rows are a whole '
            "distribution, pass exact=True (--exact)."
        )
        usual = max(2, median_low(column.n_states for column in columns))
        most = min(MANY_STATES_RATIO * usual, MANY_STATES)
        if many := [c.name for c in dataset.columns_and_target if c.n_states >= most]:
            advice.append(
                f"Binning (--continuous) or leaving out (--drop) {listing(many)} would help most."
            )
    if not exact and (labels := [c.name for c in dataset.covariates if not c.is_measurement]):
        advice.append(f"Merging the rarer values of {listing(labels)} may help too.")
    if len(columns) > n_rows and not exact:
        advice.append(
            f"The {len(columns):,} columns, {listing(dataset.names, 3)}, outnumber the rows. If "
            "the table has one row per variable, pass --transpose."
        )
    if gappy := [c.name for c in columns if c.n_gaps >= n_rows / 2 or (exact and c.n_gaps)]:
        advice.append(f"Gaps leave some subsets few rows or none: try without {listing(gappy)}.")
    return " ".join(advice)


def _span(orders: pd.Index) -> str:
    return (
        f"Order {orders[0]} is" if len(orders) == 1 else f"Orders {orders[0]} to {orders[-1]} are"
    )


def on_gaps(dataset: Dataset, orders: pd.DataFrame, resolution: Resolution | None) -> str:
    gappy = sorted((c for c in dataset.columns if c.n_gaps), key=lambda column: -column.n_gaps)
    note = (
        f"{counted(sum(column.n_gaps for column in gappy), 'cell')} missing, most in "
        f"{listing([column.name for column in gappy], 3)}. Each subset uses its complete rows"
    )
    if resolution is not None:
        rows, last = resolution.n_rows, max(1, int(orders["resolved"].sum())) - 1
        means = [f"{rows[i]:,.0f} at order {orders.index[i]}" for i in sorted({0, last})]
        note += f": on average about {' and '.join(means)}"
    return f"{note}."
