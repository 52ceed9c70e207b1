"""The masked estimator's result, as the same profile that counting gives."""

import math
import time
from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from infolevels._core.options import recorded_seed
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.decompose.claiming import NEGLIGIBLE_NATS, claims_of_a_sample, order_tests
from infolevels.analyses.decompose.findings import findings_of
from infolevels.analyses.decompose.headline import neural_headline
from infolevels.analyses.decompose.neural_inputs import NeuralAnalyses
from infolevels.analyses.decompose.notes import on_tests, on_unresolved
from infolevels.analyses.decompose.profile import Profile, profile_settings
from infolevels.analyses.decompose.summary import LEADING_SHARE
from infolevels.analyses.decompose.tables import add_p_values, estimate_tables
from infolevels.estimators.identities import first_order, local_differences
from infolevels.inference.design import null_choice
from infolevels.inference.holdout import memory_is_too_long
from infolevels.inference.order_tests.claims import Claim, Claims
from infolevels.inference.resampler import TOO_FEW_UNITS
from infolevels.neural.backend import child_seed
from infolevels.neural.keywords import NetworkOptions
from infolevels.neural.masked import Estimate, estimate_gains, open_checkpoint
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


def profile_from_networks(
    analyses: NeuralAnalyses, max_order: int | None, keywords: NetworkOptions
) -> Profile:
    started, analysis, dataset = time.monotonic(), analyses.training, analyses.dataset
    scale, options = analysis.scale, as_options(keywords)
    null = null_choice(analysis.options["null"])
    wanted = None if max_order is None else analysis.highest_order(max_order)
    checkpoint = open_checkpoint(dataset, options)
    testing = analyses.testing(child_seed(checkpoint.seed, "tests"))
    claims = _tested_claims(testing, dataset.names, wanted or len(dataset.columns))
    estimate = estimate_gains(
        dataset,
        wanted,
        options,
        checkpoint=checkpoint,
        null=null,
        parts=analyses.parts,
        is_dependent=claims.dependence.order is not None,
        started=started,
    )
    data, scores = estimate.data, estimate.scores
    errors = local_differences(scores.errors, data.n_sources, data.has_target)
    top = first_order(data.has_target) + errors.shape[1] - 1
    tables = estimate_tables(
        analysis,
        scores.by_variable,
        np.linalg.norm(errors, axis=0),
        base_entropy=scores.base_entropy,
        top=top,
    )
    orders, is_resolved = tables.orders, not memory_is_too_long(dataset, null)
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
    add_p_values(orders, claims, null_is_independence=False)
    notes = _notes(estimate, options) + on_tests(claims)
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
        "given": None,
        "likelihood": "flow" if options.flow else "gaussian",
        "effort": options.effort,
        "time_limit": options.seconds,
        "device": str(options.device),
        "threads": options.workers.n_jobs,
        "held_out": "as given" if data.split.is_chosen else data.split.kept_whole,
        "n_counted_terms": 0 if estimate.start.terms is None else len(estimate.start.terms.subsets),
        "training": {name: record.summary() for name, record in estimate.records.items()},
    }
    fields = analysis.result_fields_for(
        dataset, treatments=treatments, settings=settings, notes=notes
    )
    fields["n_rows"] = len(data.values)  # Heavy weights may have been thinned.
    # The tests sample the subsets of a wide table, so a network may find what they missed.
    bounded = _bounded_claim(orders, tables.shares)
    is_tested = (claims.dependence.order or math.inf) <= (bounded.order or math.inf)
    if not is_tested:
        claims = replace(claims, dependence=bounded)
    findings = findings_of(claims, tables.shares, scale, exact=False)
    return Profile(
        _tables=tables._replace(orders=orders),
        _findings=findings,
        _headline=neural_headline(orders, findings, analysis.options["unit"], is_tested=is_tested),
        _learning_curve=learning_curve(estimate.records),
        **fields,
    )


def _tested_claims(analysis: Analysis, names: list[Hashable], top: int) -> Claims:
    """Those of the counting profile. A lower bound could not show that an order is empty."""
    # Evening out the gaps can leave too little of a column to test.
    if analysis.n_resamples == 0 or analysis.dataset.names != names:
        return Claims()
    with order_tests(analysis, top) as tested:
        return claims_of_a_sample(analysis, tested, None, np.zeros(len(names)), 0)


def _bounded_claim(orders: pd.DataFrame, shares: pd.DataFrame) -> Claim:
    """The first order whose lower bound is clear of 0. Shares have no errors to judge them by."""
    margin = STANDARD_ERRORS * orders["cumulative_error"] + NEGLIGIBLE_NATS
    is_present = ((orders["cumulative"] > margin) & orders["resolved"]).cummax()
    totals = shares.sum(axis=1).to_numpy()
    carriers = np.flatnonzero(totals >= LEADING_SHARE * totals.max()).tolist()
    return Claim((1.0 - is_present).to_dict(), frozenset(carriers))


def _notes(estimate: Estimate, options: Options) -> list[str]:
    data = estimate.data
    notes = [LOWER_BOUND, data.split.describe(), *data.notes]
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
    records = estimate.records
    if estimate.start.is_solved:  # Then networks are given few steps on purpose.
        records = {name: each for name, each in records.items() if each.stopped_by != "steps"}
    if not estimate.start.is_complete and all(each.finished for each in records.values()):
        notes.append(
            f"The time limit of {options.seconds:g} s cut counting short, so the same seed may "
            "give another result. Raise time_limit (--time-limit)."
        )
    return notes + training_notes(records, options)
