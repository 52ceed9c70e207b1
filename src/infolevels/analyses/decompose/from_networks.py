"""The masked estimator's result, as the same profile that counting gives."""

import numpy as np
import pandas as pd
from scipy import special

from infolevels._core.errors import InputError
from infolevels._core.options import recorded_seed
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.decompose.claiming import NEGLIGIBLE_NATS
from infolevels.analyses.decompose.findings import findings_of
from infolevels.analyses.decompose.headline import neural_headline
from infolevels.analyses.decompose.notes import on_unresolved
from infolevels.analyses.decompose.profile import Profile, profile_settings
from infolevels.analyses.decompose.summary import LEADING_SHARE
from infolevels.analyses.decompose.tables import estimate_tables
from infolevels.estimators.identities import first_order, local_differences
from infolevels.inference.design import null_choice, row_design
from infolevels.inference.holdout import FITTING, SCORING, STOPPING
from infolevels.inference.order_tests.claims import Claim, Claims
from infolevels.inference.resampler import TOO_FEW_UNITS
from infolevels.inference.wraparound import series_memory
from infolevels.neural.keywords import NetworkOptions
from infolevels.neural.masked import Estimate, estimate_gains
from infolevels.neural.options import Options, as_options
from infolevels.neural.reports import learning_curve, training_notes

LOWER_BOUND = (
    "Cumulative values are lower bounds, up to sampling error: finding nothing does not show that "
    "nothing is there. A single local difference is not a bound, since what the networks miss at "
    "one order can appear at a higher one."
)
# One-sided, that is p = 0.05 over 37 orders by Bonferroni's correction.
STANDARD_ERRORS = 3
FEW_UNITS = 8
HELD_OUT = {
    "rows": "at random",
    "groups": "by whole groups",
    "stretches": "in stretches, since neighbouring rows are alike. If they are merely sorted, "
    'null="permute" (--null permute) will find more',
    "copies": "with the copies of a row kept together",
}


def profile_from_networks(
    analysis: Analysis, max_order: int | None, keywords: NetworkOptions
) -> Profile:
    _refuse_options_of_counting(analysis)
    dataset, scale, options = analysis.dataset, analysis.scale, as_options(keywords)
    wanted = None if max_order is None else analysis.highest_order(max_order)
    estimate = estimate_gains(dataset, wanted, options, null_choice(analysis.options["null"]))
    data, scores = estimate.data, estimate.scores
    errors = local_differences(scores.errors, data.n_sources, data.has_target)
    top = first_order(data.has_target) + errors.shape[1] - 1
    tables = estimate_tables(
        analysis,
        scores.by_variable,
        np.linalg.norm(errors, axis=0),
        base_entropy=data.base_entropy,
        top=top,
    )
    orders, is_resolved = tables.orders, not _memory_is_too_long(analysis)
    margin = special.stdtrit(scores.n_units - 1, 0.975) * orders["sampling_error"]
    orders = orders.assign(
        low=orders["local_difference"] - margin,
        high=orders["local_difference"] + margin,
        cumulative_error=scale * np.linalg.norm(errors.cumsum(axis=1), axis=0),
        resolved=is_resolved,
        sampled=True,
        n_subsets=scores.n_chains,
        kernel="neural",
    )
    treatments = {
        column.name: "normal scores" if column.is_measurement else "discrete"
        for column in dataset.columns_and_target
    }
    notes = _notes(estimate, options)
    if not is_resolved:
        notes.append(on_unresolved(orders, TOO_FEW_UNITS))
    if top < (wanted or data.n_sources):
        notes.append(
            f"Stopped at order {top} to save time. Raise time_limit (--time-limit) to go on."
        )
    settings = {
        "estimator_used": "neural",
        "seed": recorded_seed(keywords["rng"]),
        **profile_settings(analysis, max_order),
        "likelihood": "flow" if options.flow else "gaussian",
        "effort": options.effort,
        "time_limit": options.seconds,
        "device": str(options.device),
        "threads": options.workers.n_jobs,
        "held_out": data.split.kept_whole,
        "training": {name: record.summary() for name, record in estimate.records.items()},
    }
    fields = analysis.result_fields_for(
        dataset, treatments=treatments, settings=settings, notes=notes
    )
    fields["n_rows"] = len(data.values)  # Heavy weights may have been thinned.
    findings = findings_of(_claims(orders, tables.shares), tables.shares, scale, exact=True)
    return Profile(
        _tables=tables._replace(orders=orders),
        _findings=findings,
        _headline=neural_headline(orders, findings),
        _learning_curve=learning_curve(estimate.records),
        **fields,
    )


def _claims(orders: pd.DataFrame, shares: pd.DataFrame) -> Claims:
    """The first order whose lower bound is clear of 0. Shares have no errors to judge them by."""
    margin = STANDARD_ERRORS * orders["cumulative_error"] + NEGLIGIBLE_NATS
    is_present = ((orders["cumulative"] > margin) & orders["resolved"]).cummax()
    totals = shares.sum(axis=1).to_numpy()
    carriers = np.flatnonzero(totals >= LEADING_SHARE * totals.max()).tolist()
    return Claims(Claim((1.0 - is_present).to_dict(), frozenset(carriers)))


def _memory_is_too_long(analysis: Analysis) -> bool:
    """As in random walks. Held-out rows then share the chance agreement of the fitted ones."""
    dataset = analysis.dataset
    design = row_design(dataset, null_choice(analysis.options["null"]))
    has_order = design.time_order is not None
    return has_order and series_memory(dataset, design, is_in_order=False).is_too_long


def _refuse_options_of_counting(analysis: Analysis) -> None:
    """`null` may still say whether the rows are in time order, and so how to hold some out."""
    options = analysis.options
    is_given = {
        "bins": options["bins"] is not None,
        "exact": analysis.exact,
        "exhaustive": options["exhaustive"],
        "n_resamples": analysis.n_resamples,
        "given": options["given"] is not None,
        "null": null_choice(options["null"]) in ("trials", "custom"),
    }
    if name := next(filter(is_given.get, is_given), None):
        raise InputError(
            f"{name} is for counting, and networks are scored on held-out samples and sampled "
            "subsets. Leave out either that or the estimator."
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
