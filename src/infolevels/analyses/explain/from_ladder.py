"""The ladder's gains, as the tables that a reader sees."""

from itertools import accumulate
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from infolevels._core.errors import UnresolvedError
from infolevels._core.keywords import defaults
from infolevels._core.options import recorded_seed
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.decompose.profile import profile_settings
from infolevels.analyses.explain.beside import connected_beside
from infolevels.analyses.explain.explanation import Amount, Explanation
from infolevels.data.dataset import Dataset
from infolevels.estimators.identities import first_order
from infolevels.inference.design import null_choice
from infolevels.inference.holdout import memory_is_too_long
from infolevels.inference.resampler import TOO_FEW_UNITS
from infolevels.neural.keywords import NetworkOptions
from infolevels.neural.ladder.climbing import Ladder, climb
from infolevels.neural.ladder.evidence import Gain
from infolevels.neural.options import as_options
from infolevels.neural.reports import training_notes

if TYPE_CHECKING:
    from infolevels.analyses.explain.call import ExplainOptions


def explanation_from_ladder(
    analysis: Analysis, data: object, max_order: int | None, keywords: "ExplainOptions"
) -> Explanation:
    options = as_options(cast(NetworkOptions, defaults(NetworkOptions) | dict(keywords)))
    dataset, scale, null = analysis.dataset, analysis.scale, null_choice(keywords["null"])
    first = first_order(dataset.target is not None)
    n_rungs = None if max_order is None else analysis.highest_order(max_order) - first + 1
    if memory_is_too_long(dataset, null):
        raise UnresolvedError(f"The data cannot tell. {TOO_FEW_UNITS}")
    ladder = climb(dataset, n_rungs, options, null)

    orders = pd.RangeIndex(first, first + len(ladder.rungs), name="order")
    cumulative = list(accumulate(rung.gain for rung in ladder.rungs))
    total = _amount(cumulative[-1] + ladder.remainder, scale)
    frame = pd.DataFrame([_amount(rung.gain, scale) for rung in ladder.rungs], orders)
    frame = frame.assign(
        cumulative=[scale * gain.value for gain in cumulative],
        share=frame["gain"] / (total.gain if total.low > 0 else np.nan),
        found_by=[" and ".join(rung.methods) for rung in ladder.rungs],
    )
    settings = {
        "estimator": "neural",
        "seed": recorded_seed(keywords["rng"]),
        **{key: profile_settings(analysis, max_order)[key] for key in ("max_order", "given")},
        "effort": options.effort,
        "time_limit": options.seconds,
        "device": str(options.device),
        "threads": options.workers.n_jobs,
        "held_out": ladder.split.kept_whole,
        "training": {name: record.summary() for name, record in ladder.records.items()},
    }
    treatments = {
        column.name: "normal scores" if at in ladder.measurements else "discrete"
        for at, column in enumerate(dataset.columns_and_target)
    }
    notes = [ladder.split.describe(), *ladder.notes, *training_notes(ladder.records, options)]
    fields = analysis.result_fields_for(
        dataset, treatments=treatments, settings=settings, notes=notes
    )
    fields["n_rows"] = len(ladder.split.parts)  # A large table may have been thinned.
    return Explanation(
        _orders=frame.join(connected_beside(analysis, data, orders[-1])),
        _by_variable=scale * _by_variable(ladder, dataset, orders),
        _terms=_terms(ladder, dataset, orders, scale),
        _total=total,
        _remainder=_amount(ladder.remainder, scale),
        **fields,
    )


def _amount(gain: Gain, scale: float) -> Amount:
    return Amount(scale * gain.value, *(scale * bound for bound in gain.interval))


def _by_variable(ladder: Ladder, dataset: Dataset, orders: pd.Index) -> pd.DataFrame:
    parts = [
        rung.gain.by_response if dataset.target is None else rung.gain.value * rung.source_shares
        for rung in ladder.rungs
    ]
    names = pd.Index(dataset.names, name="variable", tupleize_cols=False)
    return pd.DataFrame(np.column_stack(parts), names, orders)


def _terms(ladder: Ladder, dataset: Dataset, orders: pd.Index, scale: float) -> pd.DataFrame:
    rows = [
        (order, tuple(dataset.names[at] for at in variables), *_amount(gain, scale))
        for order, rung in zip(orders, ladder.rungs, strict=True)
        for variables, gain in sorted(rung.terms.items(), key=lambda item: -item[1].value)
        if gain.interval[0] > 0
    ]
    return pd.DataFrame(rows, columns=["order", "variables", *Amount._fields])
