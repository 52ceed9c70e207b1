"""`explain`: from a table to the gain of each order."""

from typing import Unpack, cast

from infolevels._core.errors import InputError
from infolevels._core.keywords import (
    CheckpointOption,
    DeviceOption,
    RunOptions,
    SeedOption,
    with_options,
)
from infolevels.analyses.analysis import Analysis, Requirements
from infolevels.analyses.explain.explanation import Explanation
from infolevels.analyses.options import RowOptions, TableOptions
from infolevels.data.covariance import Covariance
from infolevels.inference.design import null_choice
from infolevels.neural import require_extra
from infolevels.neural.keywords import EffortOptions


class ExplainOptions(
    RowOptions, SeedOption, RunOptions, EffortOptions, CheckpointOption, DeviceOption, total=False
):
    pass


@with_options
def explain(
    data: object,
    target: object = None,
    *,
    max_order: int | None = None,
    **options: Unpack[ExplainOptions],
) -> Explanation:
    """How much of the dependence is pairwise, how much three-way, and so on.

    Let L_k be the held-out loss of predicting each variable from all the others, summed over the
    variables, under a log-linear model whose terms hold at most k variables. The gain at order k is
    L_(k-1) - L_k. A pairwise system gains nothing above order 2, and a parity of k bits gains
    k ln 2 at order k. With a target only that is predicted, and an order counts sources.

    Pairs are fitted by regression. Higher orders are fitted by counting, and by networks whose
    terms cannot hold too many variables. What only an unrestricted network gains is the remainder.
    It needs the `neural` extra.

    Parameters
    ----------
    data
        A DataFrame, array or sparse matrix with one row per sample. NaN and None are gaps.
    target
        A column's name, or a vector.
    max_order
        The highest order that gets a row. Anything above it goes to the remainder. By default, the
        last at which a term is found or a network is tried.

    Returns
    -------
    Explanation
        A row for each order, each variable's part, the strongest terms, and the remainder.

    References
    ----------
    Reing, Ver Steeg and Galstyan, "Discovering Higher-Order Interactions Through Neural
    Information Decomposition", for the question. Besag, "Statistical Analysis of Non-Lattice
    Data", for the loss, which is the pseudo-likelihood's.

    Examples
    --------
    >>> import infolevels as il
    >>> explained = il.explain(il.datasets.parity(3, n_rows=2000, rng=0), unit="bits", rng=0)
    >>> explained.to_frame()["gain"].round(1).to_dict()
    {2: 0.0, 3: 3.0}
    """
    if isinstance(data, Covariance):
        raise InputError("explain predicts held-out rows, so it needs rows and not a covariance.")
    if null_choice(options["null"]) in ("trials", "custom"):
        raise InputError(
            "explain draws no surrogates, so null can only say whether the rows are in time order: "
            '"auto", "permute" or "shift". To allow for locking, give the time in the trial as a '
            "covariate (given=, --given)."
        )
    require_extra()
    from infolevels.analyses.explain.from_ladder import explanation_from_ladder

    shared = cast(TableOptions, options | {"checkpoint": None, "device": "auto"})
    analysis = Analysis(data, target, shared, Requirements(evens_gaps=True))
    return explanation_from_ladder(analysis, data, max_order, options)
