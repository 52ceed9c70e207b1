"""What a reader of a profile should be told, in sentences."""

from statistics import median

import pandas as pd

from infolevels._core.arrays import Floats
from infolevels._core.phrases import counted, listing
from infolevels.data.samples import Samples

NOTABLY_NEGATIVE = 0.005
MANY_STATES_RATIO = 5


def profile_notes(
    samples: Samples, orders: pd.DataFrame, rows: Floats | None, *, exact: bool, cut_short: bool
) -> tuple[str, ...]:
    """`rows` is the mean number of complete rows at the first few orders, where known."""
    notes = list(samples.notes)
    if samples.has_gaps:
        notes.append(_gap_note(samples, orders, rows))
    if orders["sampled"].any():
        notes.append(
            f"{_span(orders.index[orders['sampled']])} from sampled subsets, which can miss an "
            "interaction that few subsets hold. exhaustive=True (--exhaustive) counts them all."
        )
    if (orders["cumulative"][orders["resolved"]] < -NOTABLY_NEGATIVE).any():
        notes.append(
            "Negative estimates come from the bias correction. They are noise around 0, unless "
            "the rows are a balanced design and not random samples, which needs exact=True "
            "(--exact)."
        )
    unresolved = orders[~orders["resolved"]]
    if len(unresolved):
        shown = unresolved["local_difference"].notna().any()
        outcome = "The numbers there are biased." if shown else "No number is given."
        notes.append(f"{_span(unresolved.index)} unresolved. {outcome} {_advice(samples, exact)}")
    elif cut_short:
        notes.append(
            f"Stopped at order {orders.index[-1]} to save time. Set max_order (--max-order) to "
            "go on."
        )
    return tuple(notes)


def _advice(samples: Samples, exact: bool) -> str:
    """Why orders are unresolved, as far as the columns tell, and what would help."""
    n_rows, columns = len(samples.counts), samples.columns
    advice = []
    if not exact:
        advice.append(
            "The rows are too few for the patterns that can occur. If they are a whole "
            "distribution, pass exact=True (--exact)."
        )
        usual = max(2, median(column.n_states for column in columns))
        if many := [c.name for c in columns if c.n_states >= MANY_STATES_RATIO * usual]:
            advice.append(f"Binning or leaving out (--drop) {listing(many)} would help most.")
        if len(columns) > n_rows:
            advice.append("If the table has one row per variable, pass --transpose.")
    if gappy := [c.name for c in columns if c.n_gaps >= n_rows / 2 or (exact and c.n_gaps)]:
        advice.append(f"Gaps leave some subsets few rows or none: try without {listing(gappy)}.")
    return " ".join(advice)


def _span(orders: pd.Index) -> str:
    return (
        f"Order {orders[0]} is" if len(orders) == 1 else f"Orders {orders[0]} to {orders[-1]} are"
    )


def _gap_note(samples: Samples, orders: pd.DataFrame, rows: Floats | None) -> str:
    gappy = sorted((c for c in samples.columns if c.n_gaps), key=lambda column: -column.n_gaps)
    note = (
        f"{counted(sum(column.n_gaps for column in gappy), 'cell')} missing, most in "
        f"{listing([column.name for column in gappy], 3)}. Each subset uses its complete rows"
    )
    if rows is not None:
        last = max(1, int(orders["resolved"].sum())) - 1
        means = [f"{rows[i]:,.0f} at order {orders.index[i]}" for i in sorted({0, last})]
        note += f": on average about {' and '.join(means)}"
    return f"{note}."
