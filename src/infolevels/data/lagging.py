"""A table set against its own past: earlier sources, and the target with its history."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._core.options import whole_number
from infolevels._core.phrases import counted, in_words
from infolevels.data.binning import MAX_BINS
from infolevels.data.columns import GAP, Column, joint_codes
from infolevels.data.dataset import MIN_ROWS, Dataset, aligned_times, take_rows
from infolevels.data.scores import normal_scores

# Unasked, a history holds up to so many of the last so many steps, each needed at this level.
MAX_STEPS, FURTHEST_STEP, FALSE_ALARM_RATE = 5, 8, 1e-3
# A step is not added if it leaves fewer rows for each cell of a pair of bits and the target.
ROWS_PER_CELL = 8


@dataclass(frozen=True)
class Lag:
    steps: int  # from the sources to the target
    history: int | None  # how many of the target's last values to condition on, or None to choose

    @classmethod
    def from_options(cls, lag: object, history: object) -> "Lag | None":
        if lag is None:
            if history is not None:
                raise InputError("history is the target's own past, for use with lag (--lag).")
            return None
        length = None if history is None else whole_number("history", history, minimum=0)
        return cls(whole_number("lag", lag, minimum=1), length)


def lagged(dataset: Dataset, lag: Lag) -> Dataset:
    """It must still have all its rows. The first few of each group are dropped."""
    if dataset.target is None:
        raise InputError("lag measures transfer to a target. Name one with target= (--target).")
    if (dataset.counts != 1).any():
        raise InputError("Weighted rows have no order in time, which lag needs.")
    past = _Past(np.zeros_like(dataset.counts) if dataset.groups is None else dataset.groups)
    parts = dataset.target_parts or (dataset.target,)
    if lag.history is None:
        steps = sorted({step for part in parts for step in _history(part, past, lag.steps)})
    else:
        steps = list(range(1, lag.history + 1))
    furthest = max([lag.steps, *steps])
    if len(rows := past.rows_with(furthest)) < 2:
        raise InputError(
            f"Going back {counted(furthest, 'step')} leaves {counted(len(rows), 'row')}, since a "
            "lag never crosses a group's edge. Use a shorter lag or history, or longer groups."
        )
    present = take_rows(replace(dataset, columns=()), rows)
    history = [_earlier(part, past.before(rows, step), step) for part in parts for step in steps]
    notes = dataset.notes
    if lag.history is None and set(steps) != {1, lag.steps}:
        notes += (
            f"The target's own past is its values {in_words(steps)} rows back, which all help to "
            "predict it. history= (--history) fixes that.",
        )
    return replace(
        present,
        columns=tuple(_moved(column, past.before(rows, lag.steps)) for column in dataset.columns),
        times=None if present.groups is None else aligned_times(present.groups),
        covariates=(*(_moved(column, rows) for column in dataset.covariates), *history),
        n_past=len(history),
        notes=notes,
    )


class _Past:
    """A group's rows are in the table's order, whatever lies between them."""

    def __init__(self, groups: Ints) -> None:
        self._in_order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)
        self._ranks = np.argsort(self._in_order)
        self._places = self._ranks - (np.cumsum(sizes) - sizes)[groups]
        self.usual_length = int(np.median(sizes[groups]))

    def rows_with(self, n_earlier: int) -> Ints:
        return np.flatnonzero(self._places >= n_earlier)

    def before(self, rows: Ints, step: int) -> Ints:
        return self._in_order[self._ranks[rows] - step]


def _moved(column: Column, rows: Ints) -> Column:
    """What the whole column was found to be still holds."""
    return replace(
        column.take(rows),
        looks_like_identifier=column.looks_like_identifier,
        is_categorical=column.is_categorical,
        respelling=column.respelling,
    )


def _earlier(target: Column, rows: Ints, step: int) -> Column:
    name, column = f"{target.name}[t-{step}]", target.take(rows)
    if _is_quantity(target):
        return replace(column, name=name, looks_continuous=True)
    return replace(column.as_labels(), name=name)


def _is_quantity(target: Column) -> bool:
    return target.is_measurement or (target.holds_counts and target.n_states > MAX_BINS)


def _history(target: Column, past: _Past, lag: int) -> list[int]:
    """The last step, that of the sources, and any others that still help to predict the target.

    A source that only echoes the target would get the credit for whatever of that is left out.
    """
    steps, furthest = [*{1, lag}], min(FURTHEST_STEP, past.usual_length // 2)
    rows = past.rows_with(max(lag, furthest))
    if not (others := [step for step in range(2, furthest + 1) if step != lag]):
        return steps
    places = {step: past.before(rows, step) for step in (0, *steps, *others)}
    is_known = np.all([target.codes[at] != GAP for at in places.values()], axis=0)
    if is_known.sum() < MIN_ROWS:
        return steps
    is_quantity = _is_quantity(target)
    values = normal_scores(target, np.random.default_rng(0)) if is_quantity else target.codes
    test = _log_p_of_scores if is_quantity else _log_p_of_labels
    series = {step: values[at[is_known]] for step, at in places.items()}
    while others and len(steps) < MAX_STEPS:
        given = [series[step] for step in steps]
        log_p, best = min((test(series[0], series[step], given), step) for step in others)
        if log_p > np.log(FALSE_ALARM_RATE / len(others)):
            break
        steps.append(best)
        others.remove(best)
    return steps


def _log_p_of_labels(now: np.ndarray, then: np.ndarray, given: list[np.ndarray]) -> float:
    """From a G-test within the strata."""
    strata = joint_codes(given)
    tables = [strata, *(joint_codes([strata, *more]) for more in ([now], [then], [now, then]))]
    if len(now) < 4 * ROWS_PER_CELL * (tables[3].max() + 1):
        return 0.0
    sums = [special.xlogy(counts, counts).sum() for counts in map(np.bincount, tables)]
    n_now, n_then = (np.bincount(strata[np.unique(t, return_index=True)[1]]) for t in tables[1:3])
    return _log_tail(2 * (sums[0] - sums[1] - sums[2] + sums[3]), int((n_now - 1) @ (n_then - 1)))


def _log_p_of_scores(now: np.ndarray, then: np.ndarray, given: list[np.ndarray]) -> float:
    """From a partial correlation."""
    terms, both = np.transpose([np.ones(len(now)), *given]), np.transpose([now, then])
    left = both - terms @ np.linalg.lstsq(terms, both)[0]
    (own, shared), (_, other) = left.T @ left
    return _log_tail((len(now) - terms.shape[1]) * shared**2 / max(own * other, 1e-12), 1)


def _log_tail(chi_squared: float, freedom: int) -> float:
    """By Wilson and Hilferty's cube root, which still ranks tails too small for a float."""
    if not freedom:
        return 0.0
    variance = 2 / (9 * freedom)
    return float(special.log_ndtr((1 - variance - np.cbrt(chi_squared / freedom)) / variance**0.5))
