"""What a reader of a profile should be told, in sentences."""

import pandas as pd

from infolevels._core.arrays import Floats
from infolevels._core.phrases import counted, listing
from infolevels.data.samples import Samples

NOTABLY_NEGATIVE = 0.005


def profile_notes(
    samples: Samples, orders: pd.DataFrame, rows: Floats | None, *, cut_short: bool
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
        notes.append(
            f"{_span(unresolved.index)} unresolved: the rows are too few for the patterns that "
            f"can occur, {'and the numbers there are biased' if shown else 'so no number is given'}"
            ". More rows or fewer states would help. If the rows are a whole distribution, pass "
            "exact=True (--exact)."
        )
    elif cut_short:
        notes.append(
            f"Stopped at order {orders.index[-1]} to save time. Set max_order (--max-order) to "
            "go on."
        )
    return tuple(notes)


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
    return f"{note}. An order is unresolved if one of its subsets has none."
