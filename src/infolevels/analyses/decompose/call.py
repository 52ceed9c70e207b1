"""`decompose`: from a table to its profile."""

from typing import Annotated, Unpack

from infolevels._core.errors import InputError
from infolevels._core.keywords import Option, defaults, with_options
from infolevels.analyses.analysis import Analysis, Requirements
from infolevels.analyses.decompose.from_entropies import profile_from_entropies
from infolevels.analyses.decompose.neural_inputs import neural_analyses
from infolevels.analyses.decompose.profile import Profile
from infolevels.analyses.options import MeanOptions
from infolevels.estimators.registry import estimator_named
from infolevels.inference.design import null_choice
from infolevels.neural import require_extra
from infolevels.neural.keywords import TrainingOptions

# Continuous columns get as many bins as leave subsets of this many columns resolved.
BINNED_COLUMNS_AT_ONCE = 4


class NeuralOptions(TrainingOptions, total=False):
    held_out: Annotated[
        object,
        Option(
            None,
            "A column's name, or a vector: True for the rows that networks are scored on and never "
            'see. Or each row\'s part: "train", "valid" or "test". By default, a random fifth.',
        ),
    ]


class DecomposeOptions(MeanOptions, NeuralOptions, total=False):
    pass


@with_options
def decompose(
    data: object,
    *,
    target: object = None,
    max_order: int | None = None,
    **options: Unpack[DecomposeOptions],
) -> Profile:
    """Split the dependence in a table by interaction order.

    With h_k the mean entropy of the subsets of k of the n variables, the local difference at order
    k is n (h_(k-1) / (k-1) - h_k / k). Over k = 2..n these sum to the total correlation. With a
    target it is the mean fall in the target's entropy from k - 1 variables to k, and over k = 1..n
    these sum to the mutual information.

    Each order is tested for dependence, and for more than pairs explain. `n_resamples` surrogates,
    by default 39, give the null's band. With 0 there are no intervals or tests, and the rows are
    taken as independent.

    With `lag`, the sources are taken so many rows before the target, and its own past is given.
    The local differences then sum to the transfer entropy.

    `estimator="neural"` trains networks instead, whose cumulative values are lower bounds. Its
    tests are the same, and it draws no surrogates.

    Parameters
    ----------
    data
        A DataFrame, array or sparse matrix with one row per sample. NaN and None are gaps. Or a
        `Covariance`.
    target
        A column's name or a vector, or a list or frame of several columns.
    max_order
        The highest order. By default, as far as the rows and the budget of subsets allow.

    Returns
    -------
    Profile
        A row for each order, each variable's share of it, and the findings in words and as values.

    References
    ----------
    Reing, Ver Steeg and Galstyan, "Discovering Higher-Order Interactions Through Neural
    Information Decomposition", Eqs. 2 and 10. Schreiber, "Measuring Information Transfer".

    Examples
    --------
    >>> import infolevels as il
    >>> profile = il.decompose(il.datasets.parity(4), exact=True, unit="bits")
    >>> profile.to_frame()["local_difference"].round(9).to_dict()
    {2: 0.0, 3: 0.0, 4: 1.0}
    """
    requirements = Requirements(
        identity=("orders", max_order), columns_at_once=BINNED_COLUMNS_AT_ONCE, evens_gaps=True
    )
    analysis = Analysis(data, target, options, requirements)
    if options["estimator"] == "neural":
        require_extra()
        from infolevels.analyses.decompose.from_networks import profile_from_networks

        _refuse_options_of_counting(analysis)
        analyses = neural_analyses(data, target, options, requirements, options["held_out"])
        return profile_from_networks(analyses, max_order, options)
    estimator_named(options["estimator"], also_offered=["neural"])
    for name, default in defaults(NeuralOptions).items():
        if options.get(name) is not default and (default is None or options.get(name) != default):
            raise InputError(f'{name} is for estimator="neural" (--estimator neural) only.')
    return profile_from_entropies(analysis, max_order)


def _refuse_options_of_counting(analysis: Analysis) -> None:
    """`null` may still say whether the rows are in time order, and so how to hold some out."""
    options = analysis.options
    is_given = {
        "bins": options["bins"] is not None,
        "exact": analysis.exact,
        "exhaustive": options["exhaustive"],
        "n_resamples": analysis.n_resamples,
        "given": options["given"] is not None,
        "lag": options["lag"] is not None,
        "null": null_choice(options["null"]) in ("trials", "custom"),
    }
    if name := next(filter(is_given.get, is_given), None):
        raise InputError(
            f"{name} is for counting, and networks are scored on held-out samples and sampled "
            "subsets. Leave out either that or the estimator."
        )
