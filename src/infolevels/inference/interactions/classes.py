"""Sorting rows into a few classes of like values."""

import numpy as np

from infolevels._core.arrays import Floats, Ints


def like_rows(values: Floats, most: int, tolerated: float = 0.0) -> Ints:
    """Each row's class, of at most so many, from `values[row, coordinate]`.

    The class with most scatter is cut at its mean, which falls between clusters where there are
    any. That stops once the scatter left is no more than the `tolerated` sum of squares.
    """
    members, scatters = [np.arange(len(values))], [len(values) * values.var(axis=0)]
    while len(members) < most and np.sum(scatters) > tolerated:
        widest, axis = divmod(int(np.argmax(scatters)), values.shape[1])
        along = values[members[widest], axis]
        if not 0 < np.count_nonzero(is_high := along > along.mean()) < len(along):
            break
        rows, _ = members.pop(widest), scatters.pop(widest)
        for part in (rows[~is_high], rows[is_high]):
            members.append(part)
            scatters.append(len(part) * values[part].var(axis=0))
    classes = np.empty(len(values), np.intp)
    for label, rows in enumerate(members):
        classes[rows] = label
    return classes
