"""`decompose`: from a table to its profile."""

from os import PathLike
from typing import Any

from infolevels._core.errors import InputError
from infolevels._core.options import Seed, Unit, generator, per_nat, whole_number
from infolevels._core.parallel import Workers
from infolevels.data.samples import Samples, as_samples
from infolevels.entropies.estimators import choose_estimator
from infolevels.neural import require_extra
from infolevels.orders.engine import Engine
from infolevels.orders.gains import compute_gains
from infolevels.orders.identities import first_order
from infolevels.orders.notes import profile_notes
from infolevels.orders.plan import affordable_order, make_plan, refuse_too_many_subsets
from infolevels.orders.profile import Profile
from infolevels.orders.resolution import probe_orders
from infolevels.orders.tables import counted_tables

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
    groups: object = None,
    exhaustive: bool | None = None,
    n_resamples: int = 0,
    unit: Unit = "nats",
    n_jobs: int | None = None,
    rng: Seed = None,
    progress: bool = True,
    likelihood: str = "flow",
    effort: float = 1.0,
    time_limit: float | None = None,
    checkpoint: str | PathLike[str] | None = None,
    device: str = "auto",
) -> Profile:
    """Split the dependence in a table by interaction order.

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
        "grassberger" or "plugin" gives every number, with `resolved` as a flag. "neural" trains
        networks, whose cumulative values are lower bounds; it alone takes continuous columns.
    exact
        The rows, with their weights, are the whole distribution rather than a sample of it.
    weights
        A column's name, or a vector: how often each row occurs, or if `exact`, its probability.
    groups
        A column's name, or a vector: each row's trial or subject. The neural estimator holds out
        whole groups. By default they come from an index level named "group", if there is one.
    exhaustive
        True counts every subset and False samples them. By default, orders that have too many
        subsets are sampled.
    n_resamples
        Must be 0: no resamples are drawn.
    unit
        "nats" or "bits".
    n_jobs
        Threads; by default, all cores. A counted result does not depend on it.
    rng
        A seed or generator for sampling subsets and for training.
    progress
        Whether long runs show a progress bar in a terminal or notebook.

    Other Parameters
    ----------------
    likelihood
        For continuous columns under the neural estimator: "flow" or "gaussian".
    effort
        Multiplies how long its networks search and train.
    time_limit
        Roughly the most seconds that it may take. By default 1,100, times any `effort` above 1.
    checkpoint
        A safetensors file that it saves to as it trains, and resumes from.
    device
        A PyTorch device. "auto" is a GPU if there is one.

    Examples
    --------
    >>> import infolevels as il
    >>> profile = il.decompose(il.datasets.parity(4), exact=True, unit="bits")
    >>> profile.to_frame()["local_difference"].round(9).to_dict()
    {2: 0.0, 3: 0.0, 4: 1.0}
    """
    neural, scale = isinstance(estimator, str) and estimator == "neural", per_nat(unit)
    chosen = choose_estimator(estimator, exact=exact, others=["neural"])
    if n_resamples != 0:
        raise InputError("This version draws no resamples. Pass n_resamples=0.")
    training: dict[str, Any] = {
        "likelihood": likelihood,
        "effort": effort,
        "time_limit": time_limit,
        "checkpoint": checkpoint,
        "device": device,
    }
    _refuse_unused_options(neural, training, {"exact": exact, "exhaustive": exhaustive})
    if neural:
        require_extra()
    first = first_order(directed=target is not None)
    samples = as_samples(
        data,
        target=target,
        weights=weights,
        groups=groups,
        exact=exact,
        continuous=neural,
        min_columns=first,
    )
    top = _requested_order(samples, max_order, first)
    settings = {
        "estimator": estimator,
        "estimator_used": "neural" if neural else chosen.name,
        "exact": bool(exact),
        "exhaustive": None if exhaustive is None else bool(exhaustive),
        "max_order": None if max_order is None else int(max_order),
        "weighted": weights is not None,
        "seed": rng if isinstance(rng, int) else None,
    }
    if neural:
        from infolevels.neural.options import as_options
        from infolevels.neural.profile import neural_profile

        options = as_options(**training, n_jobs=n_jobs, progress=progress, rng=rng)
        return neural_profile(samples, None if max_order is None else top, options, unit, settings)

    workers, random = Workers.from_options(n_jobs, progress), generator(rng)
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
    orders, shares, entropies = counted_tables(
        engine, plan, gains, top=top, highest_resolved=highest_resolved, scale=scale
    )
    return Profile(
        orders,
        shares,
        entropies,
        n_rows=len(samples.counts) if exact else samples.total,
        target=None if samples.target is None else samples.target.name,
        unit=unit,
        settings=settings,
        notes=profile_notes(
            samples,
            orders,
            None if resolution is None else resolution.rows,
            exact=exact,
            cut_short=max_order is None and top < engine.n_variables,
        ),
    )


def _refuse_unused_options(
    neural: bool, training: dict[str, Any], counting: dict[str, Any]
) -> None:
    defaults = decompose.__kwdefaults__ or {}
    if neural and (unused := [name for name, value in counting.items() if value]):
        raise InputError(
            f"{unused[0]} is for counting, and a network needs samples and sampled subsets. "
            "Leave out either that or the estimator."
        )
    if not neural and (unused := [k for k, value in training.items() if value != defaults[k]]):
        raise InputError(f'{unused[0]} is for estimator="neural" (--estimator neural) only.')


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
