"""Hierarchies given by each element's label at each level. A label is local to its parent."""

import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.arrays import Flags, Ints
from infolevels._core.errors import InputError
from infolevels.data.trees.tree import Tree, build

# Nothing, or only a rank's prefix such as "g__".
_UNNAMED = re.compile(r"\s*([a-zA-Z]_(\d+_)?_)?\s*")
# Levels run finest first if each removes this share of the errors in guessing the next.
MIN_NESTING = 0.75
# Short of perfect nesting, there must be this share of errors to remove. Local labels have few.
MIN_VARIETY = 0.25

Level = tuple[Ints, np.ndarray]  # each element's code, or -1 if unnamed, and each code's label


def code_level(values: Any) -> Level:
    try:
        # pandas would size its hash table for all rows to differ, and overflow the cache.
        codes, labels = pd.factorize(values, size_hint=1024)
    except TypeError as error:
        raise InputError("Each label must be one number or text, not a list.") from error
    labels = np.asarray(labels)
    if labels.dtype.kind in "OU":
        codes = np.where(
            np.append([_is_unnamed(label) for label in labels], True)[codes], -1, codes
        )
    return codes, labels


def _is_unnamed(label: object) -> bool:
    if isinstance(label, str):
        return _UNNAMED.fullmatch(label) is not None
    return label is None or label is pd.NA or label != label


def tree_from_levels(levels: Sequence[Level], n: int) -> Tree:
    """Coarsest first. An element stops at its last named level."""
    last_named = np.full(n, -1, np.int32)
    for depth, (codes, _) in enumerate(levels):
        last_named[codes >= 0] = depth
    home = np.zeros(n, np.int32)
    parents, names, n_nodes = [np.array([-1])], [np.array([None])], 1
    for depth, (codes, labels) in enumerate(levels):
        going = slice(None) if last_named.min() >= depth else last_named >= depth
        nodes, parent, label = _children(home[going], codes[going] + 1, len(labels) + 1)
        home[going] = n_nodes + nodes
        n_nodes += len(parent)
        parents.append(parent)
        names.append(np.append(np.array([None]), labels.astype(object))[label])
    return build(np.concatenate(parents), home, {"label": np.concatenate(names)})


def _children(home: Ints, codes: Ints, n_codes: int) -> tuple[Ints, Ints, Ints]:
    """Number the distinct pairs of node and code. Returns those numbers, and each one's pair."""
    home_of_code = np.full(n_codes, -1, np.int32)
    home_of_code[codes] = home
    if (home_of_code[codes] == home).all():  # No label has two parents, so none needs hashing.
        used = np.flatnonzero(home_of_code >= 0)
        return (np.cumsum(home_of_code >= 0, dtype=np.int32) - 1)[codes], home_of_code[used], used
    numbers, pairs = pd.factorize(home.astype(np.int64) * n_codes + codes)
    return numbers, *np.divmod(pairs, n_codes)


def runs_finest_first(levels: Sequence[Level]) -> bool:
    """Whether each level all but determines the next, as a genus does its family."""
    if len(levels) < 2:
        return False
    (first, first_labels), (last, last_labels) = levels[0], levels[-1]
    # Ranks go unnamed at the fine end, which also leaves that end fewer labels.
    n_more_unnamed = np.count_nonzero(first < 0) - np.count_nonzero(last < 0)
    if n_more_unnamed < 0 or (n_more_unnamed == 0 and len(first_labels) <= len(last_labels)):
        return False
    errors = blind_errors = n_guesses = n_free = 0
    for (fine, _), (coarse, _) in pairwise(levels):
        errors += int(strays(fine, coarse).sum())
        blind_errors += int(strays(np.minimum(fine, 0), coarse).sum())
        named = fine[(fine >= 0) & (coarse >= 0)]
        n_guesses += len(named)
        n_free += int(np.count_nonzero(np.bincount(named)))  # One element per label cannot stray.
    if errors == 0:
        return blind_errors > 0
    rate, blind_rate = errors / (n_guesses - n_free), blind_errors / n_guesses
    return blind_rate >= MIN_VARIETY and rate <= (1 - MIN_NESTING) * blind_rate


def strays(fine: Ints, coarse: Ints) -> Flags:
    """The elements whose coarse label is not the commonest among those with their fine label."""
    named = (fine >= 0) & (coarse >= 0)
    usual = np.full(fine.max() + 2, -1)
    if named.any():
        numbers, above, below = _children(coarse[named], fine[named], len(usual))
        ranked = np.lexsort([-np.bincount(numbers), below])
        commonest = ranked[np.unique(below[ranked], return_index=True)[1]]
        usual[below[commonest]] = above[commonest]
    return named & (usual[fine] != coarse)


def tree_from_paths(paths: Iterable[Any], separator: str) -> Tree:
    children: dict[tuple[int, Hashable], int] = {}
    home = []
    for path in paths:
        if isinstance(path, str):
            path = [step.strip() for step in path.split(separator)]
        elif not isinstance(path, Iterable):
            path = [path]
        steps = [None if _is_unnamed(step) else step for step in path]
        while steps and steps[-1] is None:
            steps.pop()
        node = 0
        if not all(isinstance(step, Hashable) for step in steps):
            raise InputError("Each step of a path must be one number or text, not a list.")
        for step in steps:
            node = children.setdefault((node, step), len(children) + 1)
        home.append(node)
    labels = np.fromiter([None, *(label for _, label in children)], object)
    parent = np.array([-1, *(parent for parent, _ in children)])
    return build(parent, np.array(home), {"label": labels})


def levels_from_blocks(blocks: Iterable[Any]) -> list[Level]:
    """Each array maps the blocks of the level below it, or at first the elements, to its own."""
    columns: list[Ints] = []
    for depth, level in enumerate(blocks):
        mapping = np.asarray(level)
        if mapping.ndim != 1 or not mapping.size or mapping.dtype.kind not in "iu":
            raise InputError(f"Level {depth} of the blocks is not a list of whole numbers.")
        if columns and not 0 <= columns[-1].min() <= columns[-1].max() < len(mapping):
            raise InputError(
                f"Level {depth} of the blocks has no entry for some blocks of level {depth - 1}. "
                "Give the levels finest first, as graph-tool's get_bs() does."
            )
        columns.append(mapping[columns[-1]] if columns else mapping)
    levels = [code_level(column) for column in reversed(columns)]
    # graph-tool pads the top with any number of one-block levels, which would shift every depth.
    return [level for level in levels if len(level[1]) > 1]
