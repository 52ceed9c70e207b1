"""Whether pairs, or main effects, explain a span: a profile's own test, on that span's rows."""

from dataclasses import replace

import numpy as np

from infolevels._core.arrays import Ints
from infolevels._core.options import spawn
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.time_course import budgets
from infolevels.analyses.time_course.evidence import Evidence
from infolevels.data.columns import encode, joint_codes
from infolevels.data.dataset import take_rows
from infolevels.estimators.identities import first_order
from infolevels.inference.lower_order.model import FEW_STRATA
from infolevels.inference.order_tests.claims import Claim
from infolevels.inference.order_tests.tester import expected_seconds, tested_claims
from infolevels.inference.over_time.clusters import Span
from infolevels.inference.over_time.contrasts import Trials


def beyond_first_order(
    whole: Analysis, trials: Trials, evidence: Evidence, top: int
) -> dict[Span, Claim]:
    """Spans are cut into stretches so short that the model gives each time its own main effects.

    Over a whole span it could only approximate tuning that changes within it.
    Only the stretches with the largest higher-order scores are tested, but all count as looked at.
    """
    first = first_order(whole.dataset.target is not None)
    length = max(1, FEW_STRATA // len(np.unique(whole.dataset.strata)))
    stretches = [
        (span, times)
        for span in evidence.spans
        if span.order == first < top
        for times in np.array_split(
            np.arange(span.first, span.last + 1), (span.last - span.first) // length + 1
        )
    ]
    stretches.sort(key=lambda stretch: -evidence.largest_higher_mass(stretch[1]))
    chosen, claims = stretches[: budgets.MAX_STRETCHES], dict[Span, Claim]()
    for (span, times), rng in zip(chosen, spawn(whole.rng, len(chosen)), strict=True):
        claim = _of_stretch(whole, trials, times, top, rng)
        p_values = {order: min(1.0, p * len(stretches)) for order, p in claim.p_values.items()}
        if p_values:
            rivals = [replace(claim, p_values=p_values), *filter(None, [claims.get(span)])]
            claims[span] = min(rivals, key=lambda claim: (claim.order or top + 1, claim.p_value))
    return claims


def _of_stretch(
    whole: Analysis, trials: Trials, stretch: Ints, top: int, rng: np.random.Generator
) -> Claim:
    """Each time is a stratum, and each trial a group."""
    rows = np.flatnonzero(np.isin(trials.times, stretch))
    rows = rows[np.argsort(trials.trials[rows], kind="stable")]
    dataset, times = take_rows(whole.dataset, rows), trials.times[rows]
    is_usable = [column.n_states > 1 for column in dataset.columns]
    places = np.flatnonzero(is_usable)
    if len(places) <= first_order(dataset.target is not None):
        return Claim()
    dataset = replace(
        dataset,
        columns=tuple(dataset.columns[place] for place in places),
        groups=trials.trials[rows],
        times=None,
        given=encode("time", joint_codes([times, dataset.strata])).as_labels(),
        covariates=(*dataset.covariates, encode("time", times).as_labels()),
    )
    part = whole.of(dataset, {"rng": rng})
    part.options = part.options | {"estimator": "auto", "bins": None}  # No test reads an estimate.
    with part.workers.running(expected_seconds(part.encoding)) as runner:
        (rng,) = spawn(part.resampler.rng, 1)
        claim = tested_claims(part.encoding, part.resampler, min(top, len(places)), rng, runner)
    carriers = frozenset(places[sorted(claim.beyond_pairs.carriers)].tolist())
    return replace(claim.beyond_pairs, carriers=carriers)
