"""Telling a table's measurements from the numbers that label its levels."""

import re

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats, Ints
from infolevels.data.trees.levels import strays
from infolevels.io.layout.headers import HEADING_WORD

# Of the elements that one label for all would put under the wrong parent, a true level puts most
# under the right one (Goodman and Kruskal's lambda).
MIN_ERROR_REDUCTION = 0.5
# In a path, nearly every node's children count up from the same first number.
MIN_SHARE_COUNTING = 0.8
_QUANTITY = re.compile(
    r"(?<![a-z])(n|num|count|size|read|degree|length|abundance|total|age)s?(?![a-z])", re.IGNORECASE
)


def measurements_among(numbers: dict[str, Floats], codes: dict[str, Ints]) -> list[str]:
    """`codes` has all the columns in order, and `numbers` the values of the numeric ones."""
    names = list(codes)
    counting = [
        at
        for at, name in enumerate(names)
        if at and name in numbers and _counts_within(numbers[name], [codes[n] for n in names[:at]])
    ]
    in_a_path = {names[place] for at in counting for place in (at - 1, at)}
    return [
        name
        for name, values in numbers.items()
        if _is_measurement(name, values, codes, is_in_a_path=name in in_a_path)
    ]


def are_nested(one: Ints, other: Ints, error_reduction: float = MIN_ERROR_REDUCTION) -> bool:
    """Whether the finer of two columns mostly determines the coarser, beyond chance."""
    fine, coarse = (one, other) if one.max() > other.max() else (other, one)
    is_named = (fine >= 0) & (coarse >= 0)
    n_named, n_labels = is_named.sum(), len(np.unique(fine[is_named]))
    errors, baseline = strays(fine, coarse).sum(), strays(np.minimum(fine, 0), coarse).sum()
    # Each label's guess is right for one of its elements, which proves nothing.
    return bool(errors * n_named <= (1 - error_reduction) * baseline * (n_named - n_labels))


def _is_measurement(
    name: str, values: Floats, codes: dict[str, Ints], *, is_in_a_path: bool
) -> bool:
    present = values[np.isfinite(values)]
    if len(distinct := np.unique(present)) < 2:
        return False
    others = [other for key, other in codes.items() if key != name and other.max() > 0]
    if others and _QUANTITY.search(name):
        return True
    repeats = 2 * len(distinct) <= len(present)
    # A column in which no label repeats nests with anything.
    others = [other for other in others if other.max() + 1 < np.count_nonzero(other >= 0)]
    if (distinct % 1).any():  # Codes such as 2.1 number the parts of cluster 2.
        parents = pd.factorize(np.floor(values))[0]
        if not others:
            return not _counts_within(np.round(values % 1 * 10, 6), [parents]) or distinct[-1] <= 1
        is_under_its_parent = any(np.array_equal(parents, other) for other in others)
        nests = repeats and any(are_nested(codes[name], other, 1) for other in others)
        return not (is_under_its_parent or nests)
    if is_in_a_path or HEADING_WORD.search(name):
        return False
    if len(distinct) > 0.9 * len(present):
        return bool(distinct[-1] > 2 * len(distinct))
    return bool(others) and not any(are_nested(codes[name], other) for other in others)


def _counts_within(values: Floats, parents: list[Ints]) -> bool:
    children = pd.Series(values).groupby(parents).agg(["min", "max", "nunique"]).dropna()
    first = children["min"].min()
    return bool(
        first in (0, 1)
        and not (values % 1 > 0).any()
        and (children["min"] == first).mean() >= MIN_SHARE_COUNTING
        and children["nunique"].sum() >= MIN_SHARE_COUNTING * (children["max"] - first + 1).sum()
    )
