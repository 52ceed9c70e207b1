"""`decompose`: from a table to its profile."""

from infolevels._core.errors import InputError
from infolevels._core.options import Seed, Unit, generator, per_nat, whole_number
from infolevels._core.parallel import Workers
from infolevels.data.samples import Samples, as_samples
from infolevels.entropies.estimators import choose_estimator
from infolevels.orders.engine import Engine
from infolevels.orders.gains import compute_gains
from infolevels.orders.identities import first_order
from infolevels.orders.notes import profile_notes
from infolevels.orders.plan import affordable_order, make_plan, refuse_too_many_subsets
from infolevels.orders.profile import Profile
from infolevels.orders.resolution import probe_orders
from infolevels.orders.tables import profile_tables

# Unasked, a profile does not list unresolved orders past this one, other than the first of them.
MAX_LISTED_UNRESOLVED = 32


def decompose(
    data: object,
    *,
    target: object = None,
    max_order: int | None = None,
    estimator: str = "auto",
    exact: bool = False,
    weights: object = None,
    exhaustive: bool | None = None,
    n_resamples: int = 0,
    unit: Unit = "nats",
    n_jobs: int | None = None,
    rng: Seed = None,
    progress: bool = True,
) -> Profile:
    """Split the dependence in a table of discrete variables by interaction order.

    With h_k the mean entropy of the subsets of k of the n variables, the local difference at order
    k is n (h_(k-1) / (k-1) - h_k / k). Over k = 2..n these sum to the total correlation. With a
    target it is the mean fall in the target's entropy from k - 1 variables to k, and over k = 1..n
    these sum to the mutual information. See Reing, Ver Steeg and Galstyan, "Discovering
    Higher-Order Interactions Through Neural Information Decomposition", Eqs. 2 and 10.

    Parameters
    ----------
    data
        A DataFrame, array or sparse matrix with one row per sample. NaN and None are gaps.
    target
        A column's name, or a vector.
    max_order
        The highest order. By default, as far as the rows and a time budget allow.
    estimator
        "auto" is Grassberger's, with NaN at orders that the rows cannot support. Naming
        "grassberger" or "plugin" gives every number, with `resolved` as a flag.
    exact
        The rows, with their weights, are the whole distribution rather than a sample of it.
    weights
        A column's name, or a vector: how often each row occurs, or if `exact`, its probability.
    exhaustive
        True counts every subset and False samples them. By default, orders that have too many
        subsets are sampled.
    n_resamples
        Must be 0: no intervals or p-values are computed.
    unit
        "nats" or "bits".
    n_jobs
        Threads; by default, all cores. The result does not depend on it.
    rng
        A seed or generator for sampling subsets.
    progress
        Whether long runs show a progress bar in a terminal or notebook.

    Examples
    --------
    >>> import infolevels as il
    >>> profile = il.decompose(il.datasets.parity(4), exact=True, unit="bits")
    >>> profile.to_frame()["local_difference"].round(9).to_dict()
    {2: 0.0, 3: 0.0, 4: 1.0}
    """
    chosen, scale = choose_estimator(estimator, exact=exact), per_nat(unit)
    workers, random = Workers.from_options(n_jobs, progress), generator(rng)
    if n_resamples != 0:
        raise InputError("This version computes no intervals or p-values. Pass n_resamples=0.")
    first = first_order(directed=target is not None)
    samples = as_samples(data, target=target, weights=weights, exact=exact, min_columns=first)
    top = _requested_order(samples, max_order, first)
    if exhaustive:
        refuse_too_many_subsets(len(samples.columns), top)

    engine = Engine(samples, chosen)
    if max_order is None and not exhaustive:
        top = affordable_order(engine)
    resolution = None if exact else probe_orders(engine, top, workers)
    highest_resolved = top if resolution is None else resolution.highest_order
    computed = highest_resolved if estimator == "auto" else top
    if max_order is None:
        top = min(top, max(computed + 1, MAX_LISTED_UNRESOLVED))

    plan = make_plan(engine, computed, exhaustive)
    gains = compute_gains(engine, plan, workers, random)
    orders, shares, entropies = profile_tables(
        engine, plan, gains, top=top, highest_resolved=highest_resolved, scale=scale
    )
    return Profile(
        orders,
        shares,
        entropies,
        n_rows=len(samples.counts) if exact else samples.total,
        target=None if samples.target is None else samples.target.name,
        unit=unit,
        settings={
            "estimator": estimator,
            "estimator_used": chosen.name,
            "exact": bool(exact),
            "exhaustive": None if exhaustive is None else bool(exhaustive),
            "max_order": None if max_order is None else int(max_order),
            "weighted": weights is not None,
            "seed": rng if isinstance(rng, int) else None,
        },
        notes=profile_notes(
            samples,
            orders,
            None if resolution is None else resolution.rows,
            exact=exact,
            cut_short=max_order is None and top < engine.n_variables,
        ),
    )


def _requested_order(samples: Samples, max_order: int | None, first: int) -> int:
    if max_order is None:
        return len(samples.columns)
    order = whole_number("max_order", max_order, minimum=first)
    if order > samples.n_columns_given:
        raise InputError(
            f"Order {order} needs {order} variables, but there are {samples.n_columns_given}. "
            f"Set max_order (--max-order) to {samples.n_columns_given} or less."
        )
    return min(order, len(samples.columns))
