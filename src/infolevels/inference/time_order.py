"""Whether rows are in time order, as opposed to shuffled, merely sorted or laid out by design."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, special

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.blas import one_blas_thread
from infolevels.data.columns import GAP, Column, joint_codes
from infolevels.data.covariates import discrete_strata
from infolevels.data.dataset import Dataset
from infolevels.data.factors import design_factors, splits_runs
from infolevels.data.scores import places, ranks

FALSE_ALARM_RATE = 1e-3
# Any narrow-band rhythm shows at one of these.
LAGS = (1, 2)
# Sorting by a measurement leaves a smooth trend in the columns that depend on it, and no more. If
# that measurement is in the table, the trend may have more turns, and need not be followed exactly.
TREND_DEGREE, MAX_KEYED_TREND_DEGREE = 5, 40
MISSED_BY_TREND = 0.003
MAX_TREND_CELLS = 10_000_000
# An echo is a likeness at any one longer lag, as in interleaved subjects or a file appended twice.
MAX_ECHO_COLUMNS, MAX_ECHO_ROWS, MIN_EVENTS = 16, 200_000, 30
LEAST_ECHO, ECHO_OVER_USUAL = 0.1, 9


@dataclass(frozen=True)
class TimeOrder:
    runs: Ints  # Numbers the runs of rows that agree on every label that the table is sorted by.
    memory: float  # The longest integrated autocorrelation time within them, in rows.


@one_blas_thread()
def find_time_order(dataset: Dataset, *, for_prediction: bool = False) -> TimeOrder | None:
    """None if neighbouring rows are no more alike than sorting the table would make them.

    For tests, whatever the columns inherit from the order of the target and the covariate, such as
    blocks of one condition, does not count. Distant repeats do, and so do trends with no sort key
    in sight, since two columns that drift agree by chance. `for_prediction` it is the other way
    round: what matters is whether a held-out row's neighbours give it away.

    In a designed table, the order of the factors does not count, nor what the other columns inherit
    from it. Those may still drift from run to run.
    """
    found = _beyond_sorting(dataset, [], for_prediction)
    if found is None:
        return None
    labels = [column for column in dataset.covariates if not column.is_measurement]
    factors = design_factors([*dataset.columns_and_target, *labels])
    if not factors or _is_randomised(dataset, factors):
        return found
    return _beyond_sorting(dataset, factors, for_prediction)


def _is_randomised(dataset: Dataset, factors: list[Column]) -> bool:
    """Whether the runs are in random order, so that the design explains no likeness."""
    alone = replace(dataset, columns=tuple(factors), target=None, given=None, covariates=())
    is_sorted = _sorted_runs(factors, len(dataset.counts)).any()
    return not is_sorted and _beyond_sorting(alone, [], False) is None


def _beyond_sorting(
    dataset: Dataset, factors: list[Column], for_prediction: bool
) -> TimeOrder | None:
    columns, n_rows = dataset.columns_and_target, len(dataset.counts)
    strata = discrete_strata(dataset)
    given = [] if strata is None else [strata]
    runs = _sorted_runs([c for c in (*columns, *given) if not c.is_measurement], n_rows)
    sortable = [*columns, *dataset.continuous_covariates]
    keys = [c for c in sortable if c.is_measurement and _is_monotone(c, runs)]
    classes, degree = runs, TREND_DEGREE if for_prediction else 0
    if keys:
        most = min(MAX_KEYED_TREND_DEGREE, MAX_TREND_CELLS // n_rows)
        degree = max(TREND_DEGREE, min(int(n_rows**0.5), most))
    if not for_prediction:
        columns, design = list(dataset.columns), [*given, *columns[len(dataset.columns) :]]
        labels = [column.codes for column in design if not column.is_measurement]
        classes = joint_codes([runs, *labels])
    noise = 1.0
    if factors:
        classes = joint_codes([classes, *(factor.codes for factor in factors)])
        if classes.max() + 1 == n_rows:
            return None
        # The r residuals of a cell sum to 0. So where replicates run in one order, their lagged
        # products go together, and the variance of their sum grows by r / (r - 1).
        sizes = np.bincount(classes)
        noise = float(np.sqrt(sizes[sizes > 1].sum() / (n_rows - len(sizes))))
    if runs[-1] + 1 > n_rows / 2:  # Runs this short have no neighbours to speak of.
        return None
    trends = np.linalg.qr(np.polynomial.legendre.legvander(2 * places(runs) - 1, degree))[0]
    # Taking out the means of many short runs makes neighbours unlike.
    two_sided = not factors and runs[-1] < n_rows**0.5 / 2

    threshold, memories = -special.ndtri(FALSE_ALARM_RATE / (8 * len(columns))), []
    echoes: list[Floats] = []
    pooled, likeliest = np.zeros((2, len(LAGS), n_rows)), (-np.inf, np.zeros(n_rows))
    for column in columns:
        if any(column is key for key in keys):  # A sort key, or the clock.
            continue
        values = about_means(column, classes)
        residuals = (values - trends @ (values @ trends)) * (column.codes != GAP)
        if keys and residuals @ residuals < MISSED_BY_TREND * (values @ values):
            continue
        products = np.array([_lagged_products(values), _lagged_products(residuals)])
        pooled += products
        if not for_prediction and len(echoes) < MAX_ECHO_COLUMNS and _has_many_events(residuals):
            sums = lagged_sums(residuals[:MAX_ECHO_ROWS])
            echoes.append(sums[1:] / max(sums[0], 1e-9))
        if (z := _z_score(products, two_sided) / noise) > threshold:
            memories.append(integrated_memory(residuals))
        elif column.is_measurement and not (keys or factors or for_prediction):
            spreads = _about_class_means(np.abs(values), column.codes != GAP, classes)
            if _z_score(_lagged_products(spreads)[None], False) > threshold:
                memories.append(integrated_memory(spreads))  # Only its spread is slow.
        if z > likeliest[0]:
            likeliest = z, residuals
    if not memories and _z_score(pooled, False) / noise > -special.ndtri(FALSE_ALARM_RATE / 4):
        memories.append(integrated_memory(likeliest[1]))  # Faint in each column, but in many.
    if not memories and echoes:
        echo = np.mean(echoes, axis=0)
        usual = np.median(np.abs(echo[: len(echo) // 2]))
        if echo.max() > max(LEAST_ECHO, ECHO_OVER_USUAL * usual):
            memories.append(1.0 + echo.argmax())
    return TimeOrder(runs, max(memories)) if memories else None


def _has_many_events(values: Floats) -> bool:
    """A few rare events would seem to repeat at some lag or other."""
    squares = values * values
    return bool(squares.sum() ** 2 > MIN_EVENTS * (squares @ squares))


def _sorted_runs(labels: list[Column], n_rows: int) -> Ints:
    """Find the sort keys one at a time: each is in order within the runs of those before it."""
    starts = np.arange(n_rows) == 0
    while key := next((column for column in labels if splits_runs(column, starts)), None):
        starts[1:] |= key.codes[1:] != key.codes[:-1]
    return np.cumsum(starts) - 1


def _is_monotone(column: Column, runs: Ints) -> bool:
    present = column.codes != GAP
    steps = np.diff(ranks(column)[present])[np.diff(runs[present]) == 0]
    return bool((steps >= 0).all() or (steps <= 0).all())


def about_means(column: Column, classes: Ints) -> Floats:
    """The column as numbers, less the mean of each class of rows, with 0 for a gap."""
    values = ranks(column) if column.is_measurement else column.codes
    return _about_class_means(values, column.codes != GAP, classes)


def _about_class_means(values: Floats | Ints, present: Flags, classes: Ints) -> Floats:
    if present.all() and not classes.any():
        return values - values.mean()
    if present.all():
        return values - (np.bincount(classes, values) / np.bincount(classes).clip(1)).take(classes)
    values = values * present.astype(float)
    means = np.bincount(classes, values) / np.bincount(classes, present).clip(1)
    return (values - means[classes]) * present


def _lagged_products(values: Floats) -> Floats:
    """By [lag, row], scaled so that a lag's sum has variance 1 if the rows are independent."""
    products = np.zeros((len(LAGS), len(values)))
    if (energy := values @ values) > 1e-9:
        for at, lag in enumerate(LAGS):
            products[at, lag:] = values[lag:] * values[:-lag] * (len(values) ** 0.5 / energy)
    return products


def _z_score(products: Floats, two_sided: bool) -> float:
    """How far the sums at some lag are from 0, both before and after the trend is taken out.

    Dividing by their own spread, if that is larger, keeps this honest for rare events.
    """
    z = products.sum(axis=2) / np.linalg.norm(products, axis=2).clip(1)
    return float(max(z.min(axis=0).max(), two_sided * (-z).min(axis=0).max()))


def lagged_sums(values: Floats) -> Floats:
    """By lag from 0, the sum of the products of values that far apart."""
    size = fft.next_fast_len(2 * len(values), real=True)
    return fft.irfft(np.abs(fft.rfft(values, size)) ** 2, size)[: len(values)]


def integrated_memory(values: Floats) -> float:
    """1 + 2 Σ autocorrelation, up to the first lag at which that is negative."""
    covariances = lagged_sums(values)
    summed = covariances[: np.argmax(covariances < 0)].sum()
    return max(1.0, 2 * summed / max(covariances[0], 1e-9) - 1)
