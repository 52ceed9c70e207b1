"""`decompose`: from a table to its profile."""

from typing import Any

from infolevels._core.checkpoint import FileName
from infolevels._core.errors import InputError
from infolevels._core.options import Seed, Unit
from infolevels.analyses.analysis import Null, Request
from infolevels.analyses.decompose.counted import counted_profile, requested_order, settings_of
from infolevels.analyses.decompose.profile import Profile
from infolevels.data.binning import Bins
from infolevels.estimators.identities import first_order
from infolevels.neural import require_extra


def decompose(
    data: object,
    *,
    target: object = None,
    max_order: int | None = None,
    estimator: str = "auto",
    exact: bool = False,
    weights: object = None,
    groups: object = None,
    given: object = None,
    null: Null = "auto",
    bins: Bins = None,
    discrete: object = (),
    continuous: object = (),
    exhaustive: bool | None = None,
    n_resamples: int | None = None,
    unit: Unit = "nats",
    n_jobs: int | None = None,
    rng: Seed = None,
    progress: bool = True,
    likelihood: str = "flow",
    effort: float = 1.0,
    time_limit: float | None = None,
    checkpoint: FileName | None = None,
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
        A DataFrame, array or sparse matrix with one row per sample. NaN and None are gaps. Or a
        `Covariance`.
    target
        A column's name, or a vector.
    max_order
        The highest order. By default, as far as the rows and a time budget allow.
    estimator
        "auto" counts with the "tapered" estimator, bins continuous columns, and gives NaN at
        orders that the rows cannot support. Naming one gives every number, with `resolved` as a
        flag: "plugin", "miller-madow", "grassberger", "tapered", "chao-shen" or "nsb" to count,
        "gaussian" or "copula" for covariances, or "neural" for networks, whose cumulative values
        are lower bounds.
    exact
        The rows, with their weights, are the whole distribution rather than a sample of it.
    weights
        A column's name, or a vector: how often each row occurs, or if `exact`, its probability.
    groups
        A column's name, or a vector: each row's trial or subject. Resamples keep groups whole. By
        default they come from an index level named "group", if there is one.
    given
        A column's name, or a vector: a discrete stimulus or covariate to condition on.
    null
        What `p_value` is against. "permute" treats rows as independent, and "shift" as series in
        time; "auto" is "shift" for groups or rows in time order. "trials" swaps whole trials, and
        so keeps any locking to the stimulus. Or a function `(data, rng)` that returns a surrogate.
    bins
        How many quantile bins continuous columns get: a number, or a mapping from names.
    discrete, continuous
        Names of columns to treat so, whatever they look like.
    exhaustive
        True counts every subset and False samples them. By default, orders that have too many
        subsets are sampled.
    n_resamples
        Surrogates for each test. By default 39 to 199, as time allows. 0 gives no intervals or
        p-values, and takes the rows as independent.
    unit
        "nats" or "bits".
    n_jobs
        Threads; by default, all cores. A counted result does not depend on it. Under
        `joblib.parallel_config(backend="dask")`, counting goes to that cluster.
    rng
        A seed or generator for sampling subsets, resampling and training.
    progress
        Whether long runs show a progress bar in a terminal or notebook.
    checkpoint
        A file to save progress to as the run goes, and to resume from.
    device
        A PyTorch device, such as "cuda", to count every subset on or to train on. "auto" counts on
        the CPU, and trains on a GPU if there is one.

    Other Parameters
    ----------------
    likelihood
        For continuous columns under the neural estimator: "flow" or "gaussian".
    effort
        Multiplies how long its networks search and train.
    time_limit
        Roughly the most seconds that it may take. By default 1,100, times any `effort` above 1.

    Examples
    --------
    >>> import infolevels as il
    >>> profile = il.decompose(il.datasets.parity(4), exact=True, unit="bits")
    >>> profile.to_frame()["local_difference"].round(9).to_dict()
    {2: 0.0, 3: 0.0, 4: 1.0}
    """
    request = Request(
        data, target, estimator, exact, weights, groups, given, null, bins, discrete, continuous,
        exhaustive, n_resamples, unit, n_jobs, rng, progress, checkpoint, device,
    ).checked(other_estimators=("neural",))  # fmt: skip
    training: dict[str, Any] = {
        "likelihood": likelihood,
        "effort": effort,
        "time_limit": time_limit,
    }
    if request.estimator == "neural":
        return _neural_profile(request, max_order, training)
    defaults = decompose.__kwdefaults__ or {}
    if unused := [name for name, value in training.items() if value != defaults[name]]:
        raise InputError(f'{unused[0]} is for estimator="neural" (--estimator neural) only.')
    return counted_profile(request, max_order)


def _neural_profile(request: Request, max_order: int | None, training: dict[str, Any]) -> Profile:
    counting = {
        "exact": request.exact,
        "exhaustive": request.exhaustive,
        "n_resamples": request.n_resamples,
        "given": request.given is not None,
        "null": request.null != "auto",
    }
    if unused := [name for name, value in counting.items() if value]:
        raise InputError(
            f"{unused[0]} is for counting, and networks are scored on held-out samples and sampled "
            "subsets. Leave out either that or the estimator."
        )
    require_extra()
    from infolevels.analyses.decompose.neural import neural_profile
    from infolevels.neural.options import as_options

    dataset = request.dataset(min_columns=first_order(has_target=request.target is not None))
    top = None if max_order is None else requested_order(dataset, max_order)
    options = as_options(
        **training, checkpoint=request.checkpoint, device=request.device, n_jobs=request.n_jobs,
        progress=request.progress, rng=request.rng,
    )  # fmt: skip
    return neural_profile(
        dataset, top, options, request.unit, settings_of(request, "neural", max_order)
    )
