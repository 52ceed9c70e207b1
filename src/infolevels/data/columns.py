"""One column as integer codes."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.lazy import lazy
from infolevels.data.counts import are_counts

GAP = -1

# Fractions with more distinct values than this are measurements, not labels such as 0, 0.5, 1.
MAX_FRACTIONAL_STATES = 32
# In fewer rows than these, values can all differ by chance.
MIN_ROWS_FOR_LABELS = 10
MIN_ROWS_FOR_ANY_IDENTIFIER = 50
_DECORATED_FRACTION = re.compile(r"\W{0,3}\d*[.,]\d+([eE][+-]?\d+)?[^\d,.]{0,6}")
_PLAIN_NUMBER = re.compile(r"[+-]?\d*\.?\d+([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Column:
    """Code 0 is the commonest state, which the kernels never visit; `GAP` is a missing cell."""

    name: Hashable
    codes: Ints
    states: np.ndarray  # The value behind each code.
    frequencies: Ints  # How many rows have each code, whatever their weights.
    n_gaps: int
    looks_continuous: bool = False
    looks_like_identifier: bool = False
    is_numeric: bool = False

    @property
    def n_states(self) -> int:
        return len(self.states)

    @property
    def n_rows(self) -> int:
        return int(self.frequencies.sum()) + self.n_gaps

    @property
    def is_measurement(self) -> bool:
        """Whether the order of the values says more than their identity could."""
        return self.is_numeric and (self.looks_continuous or self.n_states > MAX_FRACTIONAL_STATES)

    @lazy
    def holds_counts(self) -> bool:
        """Whether it is whole numbers whose histogram shows that they are not just labels."""
        return self.is_numeric and are_counts(self.states, self.frequencies)

    @property
    def is_ordered(self) -> bool:
        """Whether near values may be merged or smoothed over. Ask before any binning."""
        return self.is_measurement or self.holds_counts

    def as_labels(self) -> "Column":
        return replace(self, looks_continuous=False, looks_like_identifier=False, is_numeric=False)

    def take(self, rows: Flags | Ints) -> "Column":
        """Some rows, coded by their own frequencies."""
        codes = self.codes[rows]
        taken = encode(self.name, pd.arrays.IntegerArray(codes, codes == GAP))
        return replace(
            taken,
            states=self.states[taken.states.astype(np.intp)],
            looks_continuous=self.looks_continuous,
            is_numeric=self.is_numeric,
        )


def encode(name: Hashable, values: Any) -> Column:
    """Code a vector by frequency, so that results do not depend on how its states are spelt."""
    try:
        first_seen, states = pd.factorize(values)
    except TypeError as error:
        raise InputError(
            f"Column {name!r} holds lists or other containers. Give each cell one number or label."
        ) from error
    n_gaps, frequencies = (tallies := np.bincount(first_seen + 1))[0], tallies[1:]
    by_frequency = np.argsort(-frequencies, kind="stable")
    recode = np.full(len(states) + 1, GAP, np.min_scalar_type(-len(states) - 1))
    recode[by_frequency] = np.arange(len(states))

    states = pd.Series(np.asarray(states)).infer_objects()
    if pd.api.types.infer_dtype(states) in ("decimal", "mixed-integer-float"):
        states = states.astype(np.float64)
    is_categorical = isinstance(getattr(values, "dtype", None), pd.CategoricalDtype)
    fractional = (
        not is_categorical and states.dtype.kind in "fc" and bool((states != states.round()).any())
    )
    n_present = len(first_seen) - n_gaps
    all_differ = bool(len(states) == n_present >= MIN_ROWS_FOR_LABELS)
    return Column(
        name,
        codes=recode[first_seen],
        states=states.to_numpy()[by_frequency],
        frequencies=frequencies[by_frequency],
        n_gaps=int(n_gaps),
        looks_continuous=fractional and (all_differ or len(states) > MAX_FRACTIONAL_STATES),
        looks_like_identifier=all_differ and not fractional and _labels_rows(states),
        is_numeric=states.dtype.kind in "iuf" and not is_categorical,
    )


def state_counts(codes: Ints, counts: Ints) -> Floats:
    """How often each state occurs, if each row occurs `counts` times."""
    return np.bincount(codes.astype(np.intp) - GAP, counts)[1:].astype(np.float64)


def joint_codes(labels: list[Ints]) -> Ints:
    """Numbers the patterns of several columns' codes, with a gap as one more state."""
    codes = np.zeros(len(labels[0]), np.intp)
    for label in labels:
        combined = codes * (int(label.max()) + 1 - GAP) + label
        codes = np.unique(combined, return_inverse=True)[1]
    return codes


def measurements_as_text(column: Column) -> list[str]:
    """If it is mostly fractions written as text, its cells that are not plain numbers, or any."""
    if column.is_numeric:
        return []
    all_differ = column.n_states == len(column.codes) - column.n_gaps >= MIN_ROWS_FOR_LABELS
    if not (all_differ or column.n_states > MAX_FRACTIONAL_STATES):
        return []
    some = column.states[:200]
    if (
        sum(isinstance(s, str) and bool(_DECORATED_FRACTION.fullmatch(s)) for s in some)
        <= len(some) / 2
    ):
        return []
    texts = list(map(str, column.states))
    return [text for text in texts if not _PLAIN_NUMBER.fullmatch(text)] or texts


def _labels_rows(states: pd.Series) -> bool:
    return (
        len(states) >= MIN_ROWS_FOR_ANY_IDENTIFIER
        or states.dtype.kind not in "iuf"
        or states.is_monotonic_increasing
    )
