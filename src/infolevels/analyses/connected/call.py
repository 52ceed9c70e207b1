"""`connected_information`: what each order adds that the orders below it cannot explain."""

import math
from typing import Unpack

import numpy as np
import pandas as pd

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
from infolevels.inference.halves import split_bias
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
        values, notes = _corrected(analysis, shape, top)
    else:
        values, notes = _by_order(rows, shape, top, EXACT_TOLERANCE), []
    for note in analysis.notes() + notes:
        warn(note)
    orders = pd.RangeIndex(2, top + 1, name="order")
    found = pd.Series(analysis.scale * values, orders[: len(values)], name="connected_information")
    return found.reindex(orders)


def _corrected(analysis: Analysis, shape: list[int], top: int) -> tuple[Floats, list[str]]:
    """The values of the resolved orders, less their bias, and notes on them."""
    encoding, rows, resampler = analysis.encoding, analysis.encoding.rows, analysis.resampler
    highest, notes = 1, list(resampler.design.notes)
    if encoding.infinite is None and not resampler.memory.is_too_long:
        resolution = analysis.estimator.resolution(encoding.binned, top, analysis.workers)
        n_parameters = _n_parameters(shape) * len(rows.by_stratum())
        fitted = int(np.sum(ROWS_PER_PARAMETER * n_parameters <= rows.total)) - 1
        highest = max(1, min(resolution.highest_order, fitted))

    def by_order(some: Rows) -> Floats:
        return _by_order(some, shape, highest, TOLERANCE_TIMES_ROWS / rows.total)

    values, n_splits = by_order(rows), analysis.n_resamples
    if n_splits is None:
        n_splits = budgets.n_connected_splits(math.prod(shape))
    if len(values) and n_splits:
        values = values - split_bias(
            by_order, rows, values, resampler.design.units, resampler.rng, n_splits
        )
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
    return values, notes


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
