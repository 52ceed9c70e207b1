"""What a time course left out, limited or allowed for."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from infolevels._core.phrases import counted, in_words
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.time_course.estimates import Estimate
from infolevels.analyses.time_course.evidence import MIN_UNITS, Evidence
from infolevels.data.dataset import MIN_ROWS, Dataset
from infolevels.data.targets import JOINED_BINS


def on_table(dataset: Dataset, typical: Analysis | None) -> list[str]:
    """An estimator of covariances reads a target's columns, and not the bins that join them."""
    reads_columns = typical is not None and typical.estimator.sees_only_pairs
    return [note for note in dataset.notes if not (reads_columns and note == JOINED_BINS)]


def on_estimates(
    course: pd.DataFrame, estimates: Sequence[Estimate], typical: Analysis | None
) -> list[str]:
    """`typical` is the analysis of a time with the most rows."""
    found = [] if typical is None else list(typical.encoding.notes)
    if typical is not None and typical.estimator.sees_only_pairs:
        found.append(
            "The estimates are those of a Gaussian model. The tests assume none, so they can find "
            "dependence that the estimates miss."
        )
    if problems := [estimate.problem for estimate in estimates if estimate.problem]:
        found.append(f"At {counted(len(problems), 'time')} estimates are missing. {problems[0]}")
    if n_evened := sum(estimate.is_evened for estimate in estimates):
        found.append(
            f"At {counted(n_evened, 'time')} other columns predict the gaps, so the estimates hide "
            "further values at random to even them out."
        )
    if any(estimate.is_sampled for estimate in estimates):
        found.append("Some orders are estimated from a sample of their subsets.")
    n_rows = course["n_rows"].groupby("time", observed=True).first()
    if n_short := int((n_rows < MIN_ROWS).sum()):
        found.append(
            f"At {n_short:,} of {counted(len(n_rows), 'time')} there are fewer than {MIN_ROWS} "
            "trials, so nothing is resolved or tested there."
        )
    is_sound = np.repeat([not e.problem for e in estimates], len(course) // len(estimates))
    enough = course[is_sound & (course["n_rows"] >= MIN_ROWS)]
    n_unresolved = (~enough["resolved"]).groupby("order").sum()
    if parts := [f"order {k} at {counted(n, 'time')}" for k, n in n_unresolved.items() if n]:
        found.append(
            f"The trials are too few to resolve {in_words(parts)}. The tests need fewer, and still "
            "hold. More trials or wider bins of time would help, and a named estimator "
            "(--estimator) gives every number, with its bias."
        )
    return found


def on_tests(evidence: Evidence, *, is_asked: bool) -> list[str]:
    found, n_blocks = [], evidence.n_blocks
    cause = "Drift was assumed" if is_asked else "Neighbouring trials are alike"
    if n_blocks is not None and n_blocks < MIN_UNITS:
        found.append(
            f"{cause}, and the target changes too seldom to be told from a drift: a test needs "
            f"{MIN_UNITS} changes. If the trials are merely sorted by it, number them as they were "
            "recorded, or pass drift=False (--no-drift)."
        )
    elif n_blocks is not None:
        found.append(
            f"{cause}, so the tests compare trials only within {n_blocks} blocks of neighbours. "
            "The estimates still include any dependence that drift causes."
        )
    if evidence.sampled_orders:
        found.append(
            f"The tests saw only some of the subsets of order {in_words(evidence.sampled_orders)}, "
            "and may have missed an interaction. See exhaustive=True (--exhaustive)."
        )
    return found
