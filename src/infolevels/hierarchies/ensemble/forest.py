"""Many hierarchies, with their elements numbered alike. Each may lack some of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.lazy import lazy
from infolevels._core.phrases import listing
from infolevels.data.trees.centroid import at_centroid, name_order
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.hierarchies.measures.matching import different_elements

ABSENT = -1
MIN_SHARED = 2


@dataclass(frozen=True)
class Forest:
    hierarchies: Sequence[Hierarchy]  # as they were given
    elements: pd.Index  # of any of them
    numbers: Sequence[Ints]  # of each one's elements, among those
    is_unrooted: bool

    @classmethod
    def of(cls, hierarchies: Sequence[Hierarchy], *, is_unrooted: bool, common: bool) -> "Forest":
        """Unless `common`, they may differ only as gene trees do, which each lack a few tips."""
        sizes = np.array([len(hierarchy) for hierarchy in hierarchies])
        codes, elements = _numbered(hierarchies, sizes)
        if is_unrooted:
            by_name = name_order(elements)
            codes, elements = np.argsort(by_name)[codes], elements[by_name]
        numbers = np.split(codes.astype(np.int32), np.cumsum(sizes)[:-1])
        forest = cls(hierarchies, elements.rename("element"), numbers, is_unrooted)
        # An element that only one of them has is more likely misspelt than missing from the rest.
        lack_a_few = 2 * sizes.min() > len(elements) and np.bincount(codes).min() > 1
        if not (forest.is_complete or common or lack_a_few):
            other = int((forest.is_present != forest.is_present[0]).any(axis=1).argmax())
            name = "the second" if len(sizes) == 2 else f"hierarchy {other} (from 0)"
            raise different_elements(hierarchies[0].elements, hierarchies[other].elements, name)
        if 2 * sizes.min() < len(elements) + MIN_SHARED and not forest.is_complete:
            forest._refuse_pairs_with_little_in_common()
        return forest

    def _refuse_pairs_with_little_in_common(self) -> None:
        is_present = self.is_present.astype(np.float32)
        for a, own in enumerate(is_present):
            if len(others := np.flatnonzero(is_present[a + 1 :] @ own < MIN_SHARED)):
                raise InputError(
                    f"Hierarchies {a} and {a + 1 + others[0]} (from 0) share under {MIN_SHARED} "
                    "elements. Check how they are named, or leave one out."
                )

    def __len__(self) -> int:
        return len(self.hierarchies)

    @lazy
    def is_complete(self) -> bool:
        return all(len(numbers) == len(self.elements) for numbers in self.numbers)

    @lazy
    def leaves(self) -> Ints:
        """By [hierarchy, element], its leaf or `ABSENT`."""
        leaves = np.full((len(self), len(self.elements)), ABSENT, np.int32)
        for row, hierarchy, numbers in zip(leaves, self.hierarchies, self.numbers, strict=True):
            row[numbers] = hierarchy.tree.leaf_of_element()
        return leaves

    @lazy
    def is_present(self) -> np.ndarray:
        return self.leaves != ABSENT

    def shared_leaves(self, a: int, b: int) -> tuple[Ints, Ints]:
        """In each of two hierarchies, the leaves of the elements that both have."""
        shared = self.is_present[a] & self.is_present[b]
        return self.leaves[a][shared], self.leaves[b][shared]

    def as_compared(self, index: int) -> tuple[Hierarchy, Ints]:
        """One hierarchy, at its centroid if roots are ignored, and the numbers of its elements."""
        hierarchy, numbers = self.hierarchies[index], self.numbers[index]
        if not self.is_unrooted:
            return hierarchy, numbers
        return at_centroid(hierarchy), numbers[name_order(hierarchy.elements)]

    def fullest(self, eccentricity: Floats) -> int:
        """The most central of those with the most elements."""
        return int(np.lexsort([eccentricity.round(9), -self.is_present.sum(axis=1)])[0])

    def notes(self, fullest: int) -> list[str]:
        if self.is_complete:
            return []
        n_lacking = pd.Series((~self.is_present).sum(axis=0), self.elements)
        rarest = n_lacking[n_lacking > 0].sort_values(ascending=False, kind="stable").index
        absent = listing(self.elements[~self.is_present[fullest]].tolist())
        return [
            f"The hierarchies hold from {min(map(len, self.numbers)):,} to "
            f"{max(map(len, self.numbers)):,} of the {len(self.elements):,} elements, so each pair "
            f"was compared on those that it shares. Most often absent: {listing(rarest.tolist())}.",
            f"The consensus is hierarchy {fullest}, without its weak branches."
            + f" It lacks {absent}." * bool(absent),
        ]


def _numbered(hierarchies: Sequence[Hierarchy], sizes: Ints) -> tuple[Ints, pd.Index]:
    """Files turn numbers into text, so 7 also matches "7"."""
    names = hierarchies[0].elements.append([other.elements for other in hierarchies[1:]])
    codes, elements = pd.factorize(names, use_na_sentinel=False)
    if names.dtype == object and len(elements) > sizes.min():
        as_text, texts = pd.factorize(elements.map(str))
        places = np.repeat(np.arange(len(sizes)), sizes) * len(texts) + as_text[codes]
        if len(np.unique(places)) == len(places):
            return as_text[codes], elements[np.unique(as_text, return_index=True)[1]]
    return codes, elements
