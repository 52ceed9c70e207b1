"""`connected_information`: what each order adds that the orders below it cannot explain."""

import math

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats
from infolevels._core.blas import one_blas_thread
from infolevels._core.errors import InputError, warn
from infolevels._core.options import Seed, Unit, per_nat
from infolevels.analyses.analysis import Request
from infolevels.analyses.connected.maxent import explained_dependence
from infolevels.analyses.decompose.counted import requested_order
from infolevels.analyses.decompose.notes import TOO_FEW_UNITS
from infolevels.data.binning import Bins
from infolevels.data.rows import Rows
from infolevels.estimators.counting.resolution import probe_orders
from infolevels.inference.design import check_null, row_design
from infolevels.inference.halves import split

MAX_STATES = 2**21
EXACT_TOLERANCE, TOLERANCE_TIMES_ROWS = 1e-10, 1e-3
# A model needs this many independent rows a parameter for its bias to fall as 1 / rows.
ROWS_PER_PARAMETER = 5
RARE_SHARE = 0.005
MIN_SPLITS, MAX_SPLITS, SPLIT_STATES = 2, 24, 2**13


def connected_information(
    data: object,
    *,
    max_order: int | None = None,
    estimator: str = "auto",
    exact: bool = False,
    weights: object = None,
    groups: object = None,
    null: str = "auto",
    bins: Bins = None,
    discrete: object = (),
    continuous: object = (),
    unit: Unit = "nats",
    rng: Seed = None,
) -> pd.Series:
    """By order k, how far fixing the marginals of k columns lowers the maximum entropy.

    These sum to the total correlation, and unlike local differences, do not spill upward. See
    Schneidman, Still, Berry and Bialek, "Network Information and Connected Correlations".

    The columns may have about a million joint states. "auto" takes off the bias that splitting the
    rows shows, and gives NaN where they are too few; "plugin" does neither. The other options are
    those of `decompose`, and rows with gaps are left out.

    >>> from infolevels.datasets import reed_solomon
    >>> connected_information(reed_solomon(3, 2), exact=True).round(4).to_dict()
    {2: 0.0, 3: 1.0986}
    """
    request = Request(
        data, estimator=estimator, exact=exact, weights=weights, groups=groups, null=null,
        bins=bins, discrete=discrete, continuous=continuous, unit=unit, rng=rng, progress=False,
    ).checked()  # fmt: skip
    if request.estimator not in ("auto", "plugin"):
        raise InputError(
            'Connected information is fitted to counts: it needs rows, and "auto" or "plugin".'
        )
    dataset = request.dataset(min_columns=2, complete_rows=True)
    backend = request.backend(dataset, most_columns_at_once=len(dataset.columns))
    shape = [column.n_states for column in backend.dataset.columns]
    if math.prod(shape) > MAX_STATES:
        raise InputError(
            f"These {len(shape)} columns have more than {MAX_STATES:,} joint states. Choose fewer, "
            "or use `scan` for the connected information of small groups."
        )
    top = len(shape) if max_order is None else requested_order(dataset, max_order)
    notes, highest = [*dataset.notes, *backend.notes], top
    judged = request.estimator == "auto" and not exact
    if judged:
        design = row_design(dataset, check_null(null))
        probed = probe_orders(backend.dataset, backend.engine(backend.rows), top, request.workers)
        affordable = int(np.sum(ROWS_PER_PARAMETER * _n_parameters(shape) <= dataset.total)) - 1
        highest = (
            1 if backend.infinity or design.too_short else min(probed.highest_order, affordable)
        )
        notes += design.notes

    tolerance = EXACT_TOLERANCE if not judged else TOLERANCE_TIMES_ROWS / dataset.total

    def by_order(rows: Rows) -> Floats:
        # These products are too small to share, and idle BLAS threads slow a busy machine manyfold.
        with one_blas_thread():
            return np.diff(explained_dependence(_joint(rows, shape), highest, tolerance))

    values = by_order(backend.rows)
    if judged and len(values):
        n_splits = int(
            np.clip(SPLIT_STATES * MIN_SPLITS // math.prod(shape), MIN_SPLITS, MAX_SPLITS)
        )
        splits = [
            split(by_order, backend.rows, values, design.units, request.random)
            for _ in range(n_splits)
        ]
        values = values - np.mean(splits, axis=0)[1]
        patterns = _joint(backend.rows, shape)
        if (once := np.count_nonzero(patterns == 1)) > RARE_SHARE * dataset.total:
            notes.append(
                f"{once:,} rows have a pattern seen only once, so small values at the higher "
                "orders may be bias."
            )
    if highest < top:
        cause = TOO_FEW_UNITS if design.too_short else "The rows are too few for their models."
        notes.append(
            f"Orders from {max(highest, 1) + 1} are unresolved. {backend.infinity or cause}"
        )
    for note in notes:
        warn(note)
    orders = pd.RangeIndex(2, top + 1, name="order")
    found = pd.Series(per_nat(unit) * values, orders[: len(values)], name="connected_information")
    return found.reindex(orders)


def _joint(rows: Rows, shape: list[int]) -> Floats:
    cells = np.ravel_multi_index(tuple(rows.values), shape)
    return np.bincount(cells, rows.counts, math.prod(shape)).astype(float).reshape(shape)


def _n_parameters(shape: list[int]) -> Floats:
    """Of the models of order 0, 1, 2 and so on."""
    by_order = np.ones(1)
    for n_states in shape:
        by_order = np.convolve(by_order, [1, n_states - 1])
    return np.cumsum(by_order) - 1
