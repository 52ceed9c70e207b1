"""One column as integer codes."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.lazy import lazy
from infolevels.data.counts import are_counts
from infolevels.data.labels import PLAIN_NUMBER, Respelling, gaps_among, respell

GAP = -1

# Fractions with more distinct values than this are measurements, not labels such as 0, 0.5, 1.
MAX_FRACTIONAL_STATES = 32
# In fewer rows than these, values can all differ by chance.
MIN_ROWS_FOR_LABELS = 10
MIN_ROWS_FOR_ANY_IDENTIFIER = 50
_DECORATED_FRACTION = re.compile(r"\W{0,3}\d*[.,]\d+([eE][+-]?\d+)?[^\d,.]{0,6}")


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
    is_categorical: bool = field(default=False, kw_only=True)
    respelling: Respelling | None = field(default=None, kw_only=True)  # If the user should know.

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
        taken = from_numbers(self.name, self.codes[rows])
        return replace(
            taken,
            states=self.states[taken.states],
            looks_continuous=self.looks_continuous,
            is_numeric=self.is_numeric,
        )


def from_numbers(name: Hashable, numbers: Ints) -> Column:
    """As `encode` would code whole numbers from 0, with `GAP` for a gap."""
    places, states = pd.factorize(numbers, size_hint=1024)
    is_state, tallies = states != GAP, np.bincount(places, minlength=len(states))
    by_frequency = np.argsort(-tallies * is_state, kind="stable")[: np.count_nonzero(is_state)]
    recode = np.full(len(states), GAP, np.min_scalar_type(-len(by_frequency) - 1))
    recode[by_frequency] = np.arange(len(by_frequency))
    n_gaps = int(tallies[~is_state].sum())
    return Column(
        name, recode[places], states[by_frequency], tallies[by_frequency], n_gaps, is_numeric=True
    )


def encode(name: Hashable, values: Any) -> Column:
    """Code a vector by frequency, so that results do not depend on how its states are spelt."""
    try:
        first_seen, states, respelling = distinct_labels(values)
    except TypeError as error:
        raise InputError(
            f"Column {name!r} holds lists or other containers. Give each cell one number or label."
        ) from error
    n_gaps, frequencies = (tallies := np.bincount(first_seen + 1))[0], tallies[1:]
    by_frequency = np.argsort(-frequencies, kind="stable")
    recode = np.full(len(states) + 1, GAP, np.min_scalar_type(-len(states) - 1))
    recode[by_frequency] = np.arange(len(states))

    states, is_categorical = _typed(np.asarray(states)), _is_categorical(values)
    fractional = (
        not is_categorical and states.dtype.kind in "fc" and bool((states != states.round()).any())
    )
    n_present = len(first_seen) - n_gaps
    all_differ = bool(len(states) == n_present >= MIN_ROWS_FOR_LABELS)
    return Column(
        name,
        codes=recode[first_seen],
        states=states[by_frequency],
        frequencies=frequencies[by_frequency],
        n_gaps=int(n_gaps),
        looks_continuous=fractional and (all_differ or len(states) > MAX_FRACTIONAL_STATES),
        looks_like_identifier=all_differ and not fractional and _labels_rows(states),
        is_numeric=states.dtype.kind in "iuf" and not is_categorical,
        is_categorical=is_categorical,
        respelling=respelling,
    )


def distinct_labels(values: Any) -> tuple[Ints, Any, Respelling | None]:
    """As `pandas.factorize`, with one spelling of each label. A Categorical's stay as they are."""
    # pandas would size its hash table for all rows to differ, and overflow the cache.
    codes, states = pd.factorize(values, size_hint=1024)
    if _is_categorical(values) and (kept := gaps_among(states)):
        return codes, states, Respelling(list(states), [], [], kept, [])
    if states.dtype.kind not in "OUT" or _is_categorical(values):
        return codes, states, None
    by_frequency = np.argsort(-np.bincount(codes + 1)[1:], kind="stable")
    spellings = np.asarray(states, object)[by_frequency].tolist()
    found = respell(spellings)
    if found.labels != spellings:
        recode, states = pd.factorize(np.fromiter(found.labels, object)[np.argsort(by_frequency)])
        codes = np.append(recode, GAP)[codes]
    return codes, states, found if found.needs_a_note else None


def _typed(states: np.ndarray) -> np.ndarray:
    """With objects that are all numbers as numbers."""
    if states.dtype.kind in "biufc":  # A Series would take longer than the rest of the coding.
        return states
    inferred = pd.Series(states).infer_objects()
    if pd.api.types.infer_dtype(inferred) in ("decimal", "mixed-integer-float"):
        inferred = inferred.astype(np.float64)
    return inferred.to_numpy()


def _is_categorical(values: Any) -> bool:
    return isinstance(getattr(values, "dtype", None), pd.CategoricalDtype)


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
    if column.is_numeric or column.is_categorical:
        return []
    all_differ = column.n_states == len(column.codes) - column.n_gaps >= MIN_ROWS_FOR_LABELS
    if not (all_differ or column.n_states > MAX_FRACTIONAL_STATES):
        return []
    some = column.states[:200]
    if sum(bool(_DECORATED_FRACTION.fullmatch(str(state))) for state in some) <= len(some) / 2:
        return []
    texts = list(map(str, column.states))
    return [text for text in texts if not PLAIN_NUMBER.fullmatch(text)] or texts


def _labels_rows(states: np.ndarray) -> bool:
    return (
        len(states) >= MIN_ROWS_FOR_ANY_IDENTIFIER
        or states.dtype.kind not in "iuf"
        or bool((states[1:] >= states[:-1]).all())
    )
