"""`connected_information`: what each order adds that the orders below it cannot explain."""

import math
from typing import Unpack

import numpy as np
import pandas as pd
from scipy import special

from infolevels._core.arrays import Floats
from infolevels._core.blas import one_blas_thread
from infolevels._core.errors import InputError, warn
from infolevels._core.keywords import with_options
from infolevels.analyses.analysis import Analysis, Requirements
from infolevels.analyses.connected.maxent import explained_dependence
from infolevels.analyses.options import TableOptions
from infolevels.data.covariance import Covariance
from infolevels.data.rows import Rows
from infolevels.estimators import budgets
from infolevels.estimators.registry import estimator_named
from infolevels.estimators.stratified import split_by_stratum
from infolevels.inference.halves import Splits, split
from infolevels.inference.resampler import TOO_FEW_UNITS

MAX_STATES = 2**21
# Fitting stops within the first of these in nats, or for samples, the second over the rows.
EXACT_TOLERANCE, TOLERANCE_TIMES_ROWS = 1e-10, 1e-3
# A model needs this many independent rows a parameter for its bias to fall as 1 / rows.
ROWS_PER_PARAMETER = 5
# If more of the rows than this have a pattern seen once, halves show too little of the bias.
RARE_SHARE = 0.005


@with_options
def connected_information(
    data: object, *, max_order: int | None = None, **options: Unpack[TableOptions]
) -> pd.Series:
    """By order k, how far fixing the marginals of k columns lowers the maximum entropy.

    These sum to the total correlation, and unlike local differences, do not spill upward.
    With `given`, they are the means over its strata, each of which has its own models.

    The estimator "auto" subtracts the bias that `n_resamples` random splits of the rows show, by
    default 2 to 24, and gives NaN where the rows are too few. "plugin" does neither, and no other
    estimator applies.

    Parameters
    ----------
    data
        A table with one row per sample, whose columns have at most about two million joint states.
        Rows with gaps are left out.
    max_order
        The highest order. By default, the number of variables.

    Returns
    -------
    pandas.Series
        By order, from 2.

    References
    ----------
    Schneidman, Still, Berry and Bialek, "Network Information and Connected Correlations".

    Examples
    --------
    >>> from infolevels.datasets import reed_solomon
    >>> connected_information(reed_solomon(3, 2), exact=True).round(4).to_dict()
    {2: 0.0, 3: 1.0986}
    """
    estimator_named(options["estimator"])  # For a misspelt one, its message is the better.
    if isinstance(data, Covariance) or options["estimator"] not in ("auto", "plugin"):
        raise InputError(
            'Connected information is fitted to counts: it needs rows, and "auto" or "plugin".'
        )
    analysis = Analysis(data, None, options, Requirements(complete_rows=True))
    rows, shape = analysis.encoding.rows, analysis.estimator.n_states.tolist()
    if math.prod(shape) > MAX_STATES:
        raise InputError(
            f"These {len(shape)} columns have more than {MAX_STATES:,} joint states. Choose fewer, "
            "or use `scan` for the connected information of small groups."
        )
    top = len(shape) if max_order is None else analysis.highest_order(max_order)
    if analysis.withholds_unresolved:
        values, _, notes = _corrected(analysis, shape, top, analysis.n_resamples)
    else:
        values, notes = _by_order(rows, shape, top, EXACT_TOLERANCE), []
    for note in analysis.notes() + notes:
        warn(note)
    orders = pd.RangeIndex(2, top + 1, name="order")
    found = pd.Series(analysis.scale * values, orders[: len(values)], name="connected_information")
    return found.reindex(orders)


def with_intervals(analysis: Analysis, top: int) -> pd.DataFrame:
    """For each resolved order up to `top`: the value, and the two ends of a 95% interval."""
    shape = analysis.estimator.n_states.tolist()
    values, splits, _ = _corrected(analysis, shape, top, budgets.MIN_SPLITS)
    margins = np.zeros(len(values))
    if len(values):
        contrasts, excesses = splits.swapaxes(0, 1)[:, :, None, None]
        spread = Splits(contrasts, excesses)
        # The bias that was taken off is a mean of excesses, and has an error of its own.
        variances = spread.variance() + spread.quadratic_variance() / len(splits)
        margins = special.stdtrit(len(splits) - 1, 0.975) * np.sqrt(variances)
    found = analysis.scale * np.column_stack([values, values - margins, values + margins])
    return pd.DataFrame(found, pd.RangeIndex(2, 2 + len(values), name="order"))


def _corrected(
    analysis: Analysis, shape: list[int], top: int, n_splits: int | None
) -> tuple[Floats, Floats, list[str]]:
    """The values of the resolved orders less their bias, the splits that show it, and notes."""
    encoding, rows, resampler = analysis.encoding, analysis.encoding.rows, analysis.resampler
    highest, notes = 1, list(resampler.design.notes)
    if encoding.infinite is None and not resampler.memory.is_too_long:
        resolution = analysis.estimator.resolution(encoding.binned, top, analysis.workers)
        n_parameters = _n_parameters(shape) * len(rows.by_stratum())
        fitted = int(np.sum(ROWS_PER_PARAMETER * n_parameters <= rows.total)) - 1
        highest = max(1, min(resolution.highest_order, fitted))

    def by_order(some: Rows) -> Floats:
        return _by_order(some, shape, highest, TOLERANCE_TIMES_ROWS / rows.total)

    values, units = by_order(rows), resampler.design.units
    if n_splits is None:
        n_splits = budgets.n_connected_splits(math.prod(shape))
    n_splits *= bool(len(values))
    splits = np.array(
        [split(by_order, rows, values, units, resampler.rng) for _ in range(n_splits)]
    )
    if n_splits:
        values = values - np.nan_to_num(splits[:, 1]).mean(axis=0)
    once = sum(np.sum(_joint(part, shape) == 1) for part in split_by_stratum(rows).values())
    if len(values) and once > RARE_SHARE * rows.total:
        notes.append(
            f"{once:,} rows have a pattern seen only once, so small values at the higher orders "
            "may be bias."
        )
    if highest < top:
        cause = "The rows are too few for their models."
        if resampler.memory.is_too_long:
            cause = TOO_FEW_UNITS
        notes.append(f"Orders from {highest + 1} are unresolved. {encoding.infinite or cause}")
    return values, splits, notes


def _by_order(rows: Rows, shape: list[int], top: int, tolerance: float) -> Floats:
    # These products are too small to share, and idle BLAS threads slow a busy machine manyfold.
    with one_blas_thread():
        parts = split_by_stratum(rows).values()
        explained = [explained_dependence(_joint(part, shape), top, tolerance) for part in parts]
    return np.diff(np.average(explained, 0, [float(part.total) for part in parts]))


def _joint(rows: Rows, shape: list[int]) -> Floats:
    cells = np.ravel_multi_index(tuple(rows.values), shape)
    return np.bincount(cells, rows.counts, math.prod(shape)).astype(float).reshape(shape)


def _n_parameters(shape: list[int]) -> Floats:
    """Of the models of order 0, 1, 2 and so on."""
    by_order = np.ones(1)
    for n_states in shape:
        by_order = np.convolve(by_order, [1, n_states - 1])
    return np.cumsum(by_order) - 1
