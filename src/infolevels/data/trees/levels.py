"""Hierarchies given by each element's label at each level. A label is local to its parent."""

import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from infolevels._core.arrays import Flags, Ints
from infolevels._core.errors import InputError, warn
from infolevels.data.columns import distinct_labels
from infolevels.data.labels import Respelling, respell, spelling_notes
from infolevels.data.trees.tree import Tree, build

# A label that names nothing: it is blank, or only a rank's prefix such as "g__".
_UNNAMED = re.compile(r"\s*([a-zA-Z]_(\d+_)?_)?\s*")
# Levels run finest first if knowing an element's label at one level removes this share of the
# errors in guessing its label at the next (Goodman and Kruskal's lambda).
MIN_ERROR_REDUCTION = 0.75
# Unless it removes them all, guessing without it must also be wrong this often. Labels that start
# again from 1 under each parent are mostly the same, and would look nested by accident.
MIN_BASELINE_ERROR_RATE = 0.25

Level = tuple[Ints, np.ndarray]  # each element's code, or -1 if unnamed, and each code's label


def code_level(values: Any) -> Level:
    """Number the labels of one level."""
    try:
        codes, labels, respelling = distinct_labels(values)
    except TypeError as error:
        raise InputError("Each label must be one number or text, not a list.") from error
    _warn_of_joins(getattr(values, "name", None) or "a level", respelling)
    labels = np.asarray(labels)
    if labels.dtype.kind in "OU":
        codes = np.where(
            np.append([_is_unnamed(label) for label in labels], True)[codes], -1, codes
        )
    return codes, labels


def _warn_of_joins(name: Hashable, respelling: Respelling | None) -> None:
    if respelling is not None and not all(_is_unnamed(label) for _, label in respelling.joined):
        warn(spelling_notes([(name, respelling)])[0])


def _is_unnamed(label: object) -> bool:
    if isinstance(label, str):
        return _UNNAMED.fullmatch(label) is not None
    return label is None or label is pd.NA or label != label


def tree_from_levels(levels: Sequence[Level], n: int) -> Tree:
    """Coarsest first. An element stops at its last named level."""
    last_named = np.full(n, -1, np.int32)
    for depth, (codes, _) in enumerate(levels):
        last_named[codes >= 0] = depth
    node_of_element = np.zeros(n, np.int32)
    parents, names, n_nodes = [np.array([-1])], [np.array([None])], 1
    for depth, (codes, labels) in enumerate(levels):
        descending = slice(None) if last_named.min() >= depth else last_named >= depth
        nodes, parent, label = _children(
            node_of_element[descending], codes[descending] + 1, len(labels) + 1
        )
        node_of_element[descending] = n_nodes + nodes
        n_nodes += len(parent)
        parents.append(parent)
        names.append(np.append(np.array([None]), labels.astype(object))[label])
    return build(np.concatenate(parents), node_of_element, {"label": np.concatenate(names)})


def _children(node_of_element: Ints, codes: Ints, n_codes: int) -> tuple[Ints, Ints, Ints]:
    """Make a child for each distinct pair of a node and a label's code.

    Returns each element's child, and each child's parent node and code.
    """
    node_of_code = np.full(n_codes, -1, np.int32)
    node_of_code[codes] = node_of_element
    if (node_of_code[codes] == node_of_element).all():
        # No label has two parents, so the codes already tell the children apart.
        used = np.flatnonzero(node_of_code >= 0)
        return (np.cumsum(node_of_code >= 0, dtype=np.int32) - 1)[codes], node_of_code[used], used
    numbers, pairs = pd.factorize(node_of_element.astype(np.int64) * n_codes + codes)
    return numbers, *np.divmod(pairs, n_codes)


def runs_finest_first(levels: Sequence[Level]) -> bool:
    """Whether each level almost determines the next, as a genus does its family."""
    if len(levels) < 2:
        return False
    (first, first_labels), (last, last_labels) = levels[0], levels[-1]
    # The fine end has more unnamed elements or, if both ends have as many, more labels.
    n_more_unnamed = np.count_nonzero(first < 0) - np.count_nonzero(last < 0)
    if n_more_unnamed < 0 or (n_more_unnamed == 0 and len(first_labels) <= len(last_labels)):
        return False
    errors = baseline_errors = n_guesses = n_certain = 0
    for (fine, _), (coarse, _) in pairwise(levels):
        errors += int(strays(fine, coarse).sum())
        one_label_for_all = np.minimum(fine, 0)
        baseline_errors += int(strays(one_label_for_all, coarse).sum())
        named = fine[(fine >= 0) & (coarse >= 0)]
        n_guesses += len(named)
        # Each label's guess is right for at least one of its elements, which proves nothing.
        n_certain += int(np.count_nonzero(np.bincount(named)))
    if errors == 0:
        return baseline_errors > 0
    rate, baseline_rate = errors / (n_guesses - n_certain), baseline_errors / n_guesses
    return (
        baseline_rate >= MIN_BASELINE_ERROR_RATE
        and rate <= (1 - MIN_ERROR_REDUCTION) * baseline_rate
    )


def strays(fine: Ints, coarse: Ints) -> Flags:
    """The elements whose coarse label is not the commonest among those with their fine label."""
    named = (fine >= 0) & (coarse >= 0)
    usual = np.full(fine.max() + 2, -1)
    if named.any():
        pair_of_element, coarse_of_pair, fine_of_pair = _children(
            coarse[named], fine[named], len(usual)
        )
        ranked = np.lexsort([-np.bincount(pair_of_element), fine_of_pair])
        commonest = ranked[np.unique(fine_of_pair[ranked], return_index=True)[1]]
        usual[fine_of_pair[commonest]] = coarse_of_pair[commonest]
    return named & (usual[fine] != coarse)


def tree_from_paths(paths: Iterable[Any], separator: str) -> Tree:
    listed = [_steps(path, separator) for path in paths]
    spellings = _spellings(listed)
    children: dict[tuple[int, Hashable], int] = {}
    node_of_element = []
    for path in listed:
        steps = [spelt[step] for spelt, step in zip(spellings, path, strict=False)]
        while steps and steps[-1] is None:
            steps.pop()
        node = 0
        for step in steps:
            node = children.setdefault((node, step), len(children) + 1)
        node_of_element.append(node)
    labels = np.fromiter([None, *(label for _, label in children)], object)
    parent = np.array([-1, *(parent for parent, _ in children)])
    return build(parent, np.array(node_of_element), {"label": labels})


def _steps(path: Any, separator: str) -> list[Hashable]:
    if isinstance(path, str):
        path = [step.strip() for step in path.split(separator)]
    elif not isinstance(path, Iterable):
        path = [path]
    steps = [None if _is_unnamed(step) else step for step in path]
    if not all(isinstance(step, Hashable) for step in steps):
        raise InputError("Each step of a path must be one number or text, not a list.")
    return steps


def _spellings(paths: list[list[Hashable]]) -> list[dict[Hashable, Hashable]]:
    """For each depth, the label that stands for each of its steps."""
    seen: list[dict[Hashable, None]] = [{} for _ in range(max(map(len, paths), default=0))]
    for path in paths:
        for steps, step in zip(seen, path, strict=False):
            steps[step] = None
    found = [respell(list(steps)) for steps in seen]
    for depth, respelling in enumerate(found, 1):
        _warn_of_joins(f"rank {depth}", respelling)
    return [dict(zip(s, f.labels, strict=True)) for s, f in zip(seen, found, strict=True)]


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
