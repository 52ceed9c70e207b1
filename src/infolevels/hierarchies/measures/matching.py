"""Bring hierarchies onto the same elements, and decide how to root them and align their levels."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._core.options import choose
from infolevels._core.phrases import counted, listing
from infolevels.data.trees.arguments import as_hierarchy
from infolevels.data.trees.centroid import at_centroid
from infolevels.data.trees.elements import locate
from infolevels.data.trees.hierarchy import MAX_LABEL_CELLS, Hierarchy
from infolevels.hierarchies.measures.alignment import AlignedTree, assign_levels

Align: TypeAlias = Literal["depth", "levels", "size"]

# Deeper hierarchies are dendrograms in all but name. This is the product of two depths.
MAX_PAIRS_OF_LEVELS = 900


@dataclass(frozen=True)
class Matched:
    """Hierarchies of the same elements, the alignment chosen, and what to tell the user."""

    hierarchies: list[Hierarchy]
    numbers: list[Ints]  # of each one's elements, in the first
    align: Align
    notes: tuple[str, ...]

    def aligned_trees(self) -> list[AlignedTree]:
        """By depth, if their levels are yet to be paired."""
        return [
            AlignedTree(h.tree, numbers[h.tree.order], assign_levels(h.tree, self.align == "size"))
            for h, numbers in zip(self.hierarchies, self.numbers, strict=True)
        ]

    def leaves(self) -> list[Ints]:
        """For each of the first one's elements, its leaf in each hierarchy."""
        leaves = [np.empty_like(numbers) for numbers in self.numbers]
        for leaf_of, hierarchy, numbers in zip(leaves, self.hierarchies, self.numbers, strict=True):
            leaf_of[numbers] = hierarchy.tree.leaf_of_element()
        return leaves


def match(
    values: Iterable[object],
    align: str,
    *,
    common: bool = False,
    rooted: bool | None = True,
    can_pair: bool = False,
) -> Matched:
    """Check what the user passed as hierarchies. Elements are matched by name.

    The plain measures keep to the paper: they take every root as it is, and pair no levels.
    """
    hierarchies = [as_hierarchy(value) for value in values]
    is_unrooted, notes = settle_rooting(hierarchies, rooted)
    if common:
        shared = reduce(_shared_elements, (h.elements for h in hierarchies))
        if shared.empty:
            raise InputError("The hierarchies have no element in common. Check how they are named.")
        if any(len(h) > len(shared) for h in hierarchies):
            notes.append(
                f"Compared only the {counted(len(shared), 'element')} in common, of up to "
                f"{max(map(len, hierarchies)):,}."
            )
            hierarchies = [h.restrict(shared) for h in hierarchies]
    if is_unrooted:
        hierarchies = list(map(at_centroid, hierarchies))
    elif not can_pair and any(h.unrooted for h in hierarchies):
        notes.append(
            "An unrooted tree was taken as it is written, and the root matters. Use compare, or "
            "root the trees alike with Hierarchy.reroot."
        )
    chosen = settle_alignment(hierarchies, align, is_unrooted=is_unrooted, can_pair=can_pair)
    numbers = [_numbers(hierarchies, position) for position in range(len(hierarchies))]
    return Matched(hierarchies, numbers, chosen, tuple(notes))


def settle_rooting(hierarchies: Sequence[Hierarchy], rooted: object) -> tuple[bool, list[str]]:
    """Whether to ignore the roots, and any note. An unrooted tree has no clades, only splits."""
    if not isinstance(rooted, bool | np.bool_ | None):
        raise InputError(f"rooted must be True, False or None, not {rooted!r}.")
    n_unrooted = sum(h.unrooted for h in hierarchies)
    if rooted is None and not n_unrooted and any(map(_may_be_unrooted, hierarchies)):
        return False, [
            "The roots were taken as they are written, though one has over two branches. If the "
            "trees are unrooted, pass --unrooted (rooted=False)."
        ]
    if rooted is not None or n_unrooted in (0, len(hierarchies)):
        return bool(n_unrooted) if rooted is None else not rooted, []
    return True, [
        f"Ignored every root, since {n_unrooted:,} of the {len(hierarchies):,} trees "
        f"{'is' if n_unrooted == 1 else 'are'} unrooted. If the root matters, root them alike with "
        "--outgroup NAME (Hierarchy.reroot)."
    ]


def _may_be_unrooted(hierarchy: Hierarchy) -> bool:
    is_phylogeny = hierarchy.alignment == "size" and not hierarchy.is_dendrogram
    return is_phylogeny and hierarchy.tree.n_children[0] > 2 and hierarchy.depth > 1


def settle_alignment(
    hierarchies: Sequence[Hierarchy], align: str, *, is_unrooted: bool, can_pair: bool
) -> Align:
    options: dict[str, Align] = {"auto": "depth", "depth": "depth", "size": "size"}
    if can_pair:
        options["levels"] = "levels"
    if is_unrooted or any(h.alignment == "size" for h in hierarchies):
        options["auto"] = "size"
    elif can_pair and can_pair_levels(hierarchies):
        options["auto"] = "levels"
    if align == "levels" and can_pair and not can_pair_levels(hierarchies):
        raise InputError('The levels are too many to pair. Pass align="size" or "depth".')
    return choose("alignment", align, options)


def can_pair_levels(hierarchies: Sequence[Hierarchy]) -> bool:
    second, deepest = sorted(max(1, h.depth) for h in hierarchies)[-2:]
    n_cells = deepest * max(map(len, hierarchies))
    return second * deepest <= MAX_PAIRS_OF_LEVELS and n_cells <= MAX_LABEL_CELLS


def different_elements(first: pd.Index, other: pd.Index, other_name: str) -> InputError:
    numbers = locate(other, first)
    unmatched = {"the first": first.delete(numbers[numbers >= 0]), other_name: other[numbers < 0]}
    differences = "; ".join(
        f"{len(names):,} only in {name}: {listing(names.tolist(), 10)}"
        for name, names in unmatched.items()
        if len(names)
    )
    return InputError(
        f"The hierarchies hold different elements ({differences}). Rename them to match, or pass "
        "--common (common=True) to use the shared ones."
    )


def _shared_elements(names: pd.Index, others: pd.Index) -> pd.Index:
    return names[locate(names, others) >= 0]


def _numbers(hierarchies: Sequence[Hierarchy], position: int) -> Ints:
    first, other = hierarchies[0].elements, hierarchies[position].elements
    if other.equals(first):
        return np.arange(len(first), dtype=np.int32)
    numbers = locate(other, first)
    if len(other) != len(first) or (numbers < 0).any():
        raise different_elements(first, other, "the second")
    return numbers.astype(np.int32)
