"""The names of a hierarchy's elements, and how two hierarchies' names are matched."""

from collections.abc import Hashable, Iterable, Mapping, Set

import numpy as np
import pandas as pd

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._core.phrases import listing


class RepeatedElementsError(InputError):
    """A name stands for two elements."""


def as_elements(names: Iterable[Hashable] | None, n: int) -> pd.Index:
    """Without names, elements are numbered from 0."""
    if n == 0:
        raise InputError("The hierarchy has no elements. Give at least one.")
    if names is None:
        return pd.RangeIndex(n, name="element")
    if isinstance(names, Mapping | Set):
        raise InputError("Give the names as a list, in the order of the elements.")
    index = as_index(names)
    if len(index) != n:
        raise InputError(f"There are {len(index):,} names for {n:,} elements. Give one each.")
    try:
        unique = index.is_unique
    except TypeError as error:
        raise InputError("Elements must be numbers, text or other hashable values.") from error
    if not unique:
        repeated = index[index.duplicated()].unique().tolist()
        raise RepeatedElementsError(
            f"These elements occur more than once: {listing(repeated, 12)}. A hierarchy holds each "
            "element once, so rename or remove the copies."
        )
    return index


def as_index(names: Iterable[Hashable]) -> pd.Index:
    if not isinstance(names, Iterable):
        raise InputError(f"Expected a list of elements, not {names!r}.")
    if isinstance(names, pd.Index) and not isinstance(names, pd.MultiIndex):
        return names.rename("element")
    listed = names.tolist() if isinstance(names, np.ndarray) else list(names)
    return pd.Index(listed, name="element", tupleize_cols=False)


def locate(names: pd.Index, among: pd.Index) -> Ints:
    """The position of each name, or -1. Files turn numbers into text, so 7 also matches "7"."""
    positions = among.get_indexer(names)
    if (positions < 0).any():
        texts = among.map(str)
        if texts.is_unique and names.map(str).is_unique:
            as_text = texts.get_indexer(names.map(str))
            if (as_text >= 0).sum() > (positions >= 0).sum():
                return as_text
    return positions
