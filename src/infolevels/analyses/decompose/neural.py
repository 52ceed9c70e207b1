"""The masked estimator's result, as the same profile that counting gives."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import special

from infolevels._core.options import Unit, per_nat
from infolevels.analyses.decompose.headline import neural_headline
from infolevels.analyses.decompose.profile import Profile
from infolevels.analyses.decompose.tables import estimate_tables
from infolevels.data.dataset import Dataset
from infolevels.data.usage import column_usage
from infolevels.estimators.identities import first_order, local_differences
from infolevels.inference.holdout import FITTING, SCORING, STOPPING
from infolevels.neural.masked import Estimate, estimate_gains
from infolevels.neural.options import Options
from infolevels.neural.reports import learning_curve, training_notes

LOWER_BOUND = (
    "Cumulative values are lower bounds, up to sampling error: finding nothing does not show that "
    "nothing is there. A single local difference is not a bound, since what the networks miss at "
    "one order can appear at a higher one."
)
FEW_UNITS = 8
HELD_OUT = {
    "rows": "at random",
    "groups": "by whole groups",
    "stretches": "in stretches, since neighbouring rows are alike. If they are merely sorted, "
    "shuffling them will find more",
    "copies": "with the copies of a row kept together",
}


def neural_profile(
    dataset: Dataset,
    max_order: int | None,
    options: Options,
    unit: Unit,
    settings: Mapping[str, Any],
) -> Profile:
    estimate, scale = estimate_gains(dataset, max_order, options), per_nat(unit)
    data, scores = estimate.data, estimate.scores
    errors = local_differences(scores.errors, data.n_sources, data.has_target)
    top = first_order(data.has_target) + errors.shape[1] - 1
    orders, shares, entropies = estimate_tables(
        scores.by_variable,
        np.linalg.norm(errors, axis=0),
        names=dataset.names,
        base_entropy=data.base_entropy,
        has_target=data.has_target,
        top=top,
        scale=scale,
    )
    margin = special.stdtrit(scores.n_units - 1, 0.975) * orders["sampling_error"]
    orders = orders.assign(
        low=orders["local_difference"] - margin,
        high=orders["local_difference"] + margin,
        cumulative_error=scale * np.linalg.norm(errors.cumsum(axis=1), axis=0),
        resolved=True,
        sampled=True,
        n_subsets=scores.n_chains,
        kernel="neural",
    )
    treatments = {
        column.name: "normal scores" if column.is_measurement else "discrete"
        for column in dataset.columns_and_target
    }
    notes = _notes(estimate, options)
    if top < (max_order or data.n_sources):
        notes.append(
            f"Stopped at order {top} to save time. Raise time_limit (--time-limit) to go on."
        )
    return Profile(
        _orders=orders,
        _shares=shares,
        _entropies=entropies,
        _headline=neural_headline(orders, shares),
        _usage=column_usage(dataset, treatments),
        n_rows=len(data.values),
        target=None if dataset.target is None else dataset.target.name,
        unit=unit,
        settings={
            **settings,
            "likelihood": "flow" if options.flow else "gaussian",
            "effort": options.effort,
            "time_limit": options.seconds,
            "device": str(options.device),
            "threads": options.workers.n_jobs,
            "held_out": data.split.kept_whole,
            "training": {name: record.summary() for name, record in estimate.records.items()},
        },
        notes=tuple(notes),
        _learning_curve=learning_curve(estimate.records),
    )


def _notes(estimate: Estimate, options: Options) -> list[str]:
    data = estimate.data
    fitting, stopping, scoring = (len(data.split.rows(p)) for p in (FITTING, STOPPING, SCORING))
    notes = [
        LOWER_BOUND,
        f"Fitted on {fitting:,} rows, stopped on {stopping:,} and scored on {scoring:,}, held out "
        f"{HELD_OUT[data.split.kept_whole]}.",
        *data.notes,
    ]
    if data.has_gaps:
        notes.append(
            "Missing cells count as hidden. That loosens the bound if they are missing at random; "
            "if the values decide which cells are missing, it can create dependence."
        )
    if (n_units := estimate.scores.n_units) < FEW_UNITS:
        notes.append(
            f"The scored rows are only {n_units} independent {data.split.kept_whole}, so the "
            "standard errors are rough. The intervals (low, high) allow for that."
        )
    return notes + training_notes(estimate.records, options)
