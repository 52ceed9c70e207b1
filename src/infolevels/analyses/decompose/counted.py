"""A profile from counts or covariances: resolve, plan, compute, resample and describe."""

from typing import Any

import pandas as pd

from infolevels._core.errors import InputError
from infolevels._core.options import new_seed, per_nat, whole_number
from infolevels.analyses.analysis import Request
from infolevels.analyses.backends import Backend
from infolevels.analyses.decompose import notes
from infolevels.analyses.decompose.evidence import Bias, Evidence, weigh_evidence
from infolevels.analyses.decompose.headline import exact_headline, tested_headline
from infolevels.analyses.decompose.profile import Profile
from infolevels.analyses.decompose.tables import counted_tables
from infolevels.data.dataset import Dataset
from infolevels.estimators.base import Engine
from infolevels.estimators.counting.resolution import (
    Resolution,
    probe_gaussian_orders,
    probe_orders,
)
from infolevels.estimators.gains import compute_gains
from infolevels.estimators.identities import first_order
from infolevels.estimators.plan import (
    affordable_order,
    make_plan,
    on_device,
    refuse_too_many_subsets,
)
from infolevels.inference.resampler import Resampler
from infolevels.inference.significance import LEVEL

# Unasked, a profile does not list unresolved orders past this one, other than the first of them.
MAX_LISTED_UNRESOLVED = 32
# Continuous columns get as many bins as leave subsets of this many columns resolved.
BINNED_COLUMNS_AT_ONCE = 4
MANY_COLUMNS = 10


def counted_profile(request: Request, max_order: int | None) -> Profile:
    original = _samples(request)
    request = request.resumed(original, "orders", max_order)
    backend = request.backend(original, most_columns_at_once=BINNED_COLUMNS_AT_ONCE)
    dataset, engine = backend.dataset, backend.engine(backend.rows)
    first, auto = engine.first_order, request.estimator == "auto"
    top = engine.n_variables if max_order is None else requested_order(dataset, max_order)
    if request.exhaustive:
        refuse_too_many_subsets(engine.n_variables, top)
    elif max_order is None:
        top = affordable_order(engine)

    resolution = _resolution(request, backend, engine, top)
    supported = top if resolution is None else resolution.highest_order
    finite = top if backend.infinity is None else min(top, backend.infinity.order - 1)
    highest = min(supported, finite)
    computed = highest if auto else finite if backend.is_gaussian else top
    if max_order is None:
        top = min(top, max(computed + 1, MAX_LISTED_UNRESOLVED))

    plan = on_device(engine, make_plan(engine, computed, request.exhaustive))
    with request.workers.running(plan.seconds) as runner:
        gains = compute_gains(engine, plan, runner, new_seed(request.random))
    evidence, resampler = Evidence(gains, highest - first + 1, {}), None
    if resolution is not None and request.n_resamples != 0 and computed >= first:
        resampler = request.resampler(backend, _prepare)
        bias = Bias(resolution.bias, backend.leaves_bias, subtract=auto)
        evidence = weigh_evidence(
            backend.engine(resampler.dearest_rows()),
            plan,
            evidence,
            bias,
            resampler,
            backend.fine_codes(),
        )

    n_shown = evidence.n_resolved if auto else computed - first + 1
    orders, shares, entropies = counted_tables(
        engine, plan, evidence, names=dataset.names, top=top, n_shown=n_shown,
        scale=per_nat(request.unit),
    )  # fmt: skip
    null = None if resampler is None or evidence.dependence is None else resampler.null
    if request.exact:
        headline = exact_headline(orders, shares)
    else:
        headline = tested_headline(
            orders, shares, evidence, null=null, gaussian=backend.is_gaussian
        )
    advice = notes.advice_on_rows(dataset, exact=request.exact, gaussian=backend.is_gaussian)
    if evidence.n_resolved < highest - first + 1:
        by_row = resampler is None or resampler.design.units is None
        advice = notes.HALVES_FAIL if by_row else notes.TOO_FEW_UNITS
    elif backend.infinity is not None:
        advice = f"{backend.infinity} {advice * (supported < finite)}".strip()
        headline = str(backend.infinity) if finite < first else headline
    return Profile(
        _orders=orders,
        _shares=shares,
        _entropies=entropies,
        _headline=headline,
        _usage=backend.usage(),
        n_rows=request.n_rows(dataset),
        target=None if dataset.target is None else dataset.target.name,
        unit=request.unit,
        settings=settings_of(request, backend.name, max_order)
        | {"given": dataset.given and str(dataset.given.name), "null": null}
        | _resample_counts(evidence),
        notes=(
            *dataset.notes,
            *backend.notes,
            *request.device_notes(used="tensors" in plan.kernels),
            *_method_notes(backend, resampler, evidence, orders),
            *notes.profile_notes(
                dataset,
                orders,
                None if resolution is None else resolution.rows,
                advice=advice,
                cut_short=max_order is None and top < engine.n_variables,
            ),
        ),
    )


def settings_of(request: Request, estimator_used: str, max_order: int | None) -> dict[str, Any]:
    return {
        "estimator": request.estimator,
        "estimator_used": estimator_used,
        "exact": bool(request.exact),
        "exhaustive": None if request.exhaustive is None else bool(request.exhaustive),
        "max_order": None if max_order is None else int(max_order),
        "weighted": request.weights is not None,
        "given": None,
        "null": None,
        "seed": request.seed,
    }


def requested_order(dataset: Dataset, max_order: int) -> int:
    order = whole_number("max_order", max_order, minimum=first_order(dataset.target is not None))
    if order > dataset.n_columns_given:
        raise InputError(
            f"Order {order} needs {order} variables, but there are {dataset.n_columns_given}. "
            f"Set max_order (--max-order) to {dataset.n_columns_given} or less."
        )
    return min(order, len(dataset.columns))


def _samples(request: Request) -> Dataset:
    return request.dataset(min_columns=first_order(has_target=request.target is not None))


def _prepare(request: Request) -> Backend:
    return request.backend(_samples(request), most_columns_at_once=BINNED_COLUMNS_AT_ONCE)


def _resolution(request: Request, backend: Backend, engine: Engine, top: int) -> Resolution | None:
    if request.exact:
        return None
    if backend.is_gaussian:
        return probe_gaussian_orders(backend.dataset, top)
    return probe_orders(backend.dataset, engine, top, request.workers)


def _resample_counts(evidence: Evidence) -> dict[str, int]:
    tests = {"n_surrogates": evidence.dependence, "n_pairwise_surrogates": evidence.beyond_pairs}
    return {name: 0 if test is None else len(test.surrogates) for name, test in tests.items()}


def _method_notes(
    backend: Backend, resampler: Resampler | None, evidence: Evidence, orders: pd.DataFrame
) -> list[str]:
    found = [notes.ONLY_PAIRS] if backend.is_gaussian else []
    if resampler is None:
        return found
    n_shown = orders["local_difference"].count()
    if any(backend.bins or ()) and (orders["p_beyond_pairs"] < LEVEL).any():
        found.append(notes.SHARP_RELATIONS)
    if len(backend.dataset.columns) >= MANY_COLUMNS and not (orders["low"] > 0).any():
        found.append(notes.DILUTED)
    if evidence.dependence is None:
        found.append(notes.TOO_MANY_TO_SCRAMBLE)
    elif evidence.beyond_pairs is None and n_shown > 1 and not backend.is_gaussian:
        found.append(notes.TOO_LARGE_FOR_PAIRS)
    return [*found, *resampler.design.notes]
