"""From Newick trees to hierarchies.

The trees of a text share their arrays, so that a small tree costs little more than a few slices.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from infolevels._core import limits
from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.errors import InputError, warn
from infolevels._kernels import newick
from infolevels.data.trees.elements import as_elements
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.data.trees.newick import FORMAT_VERSION, LEVELS_COMMENT, VERSION_COMMENT
from infolevels.data.trees.tree import Tree
from infolevels.io.trees.newick.text import MaskedText

_MARK = re.compile(rf"\[\s*(&[RrUu]|{LEVELS_COMMENT}|{VERSION_COMMENT}[^\]]*)\s*\]".encode())


class _Header(NamedTuple):
    """What the comments before a tree say."""

    unrooted: bool | None
    has_levels: bool
    is_ours: bool  # If so, it must read back as it was, with any branch of length 0.


class Forest:
    """The trees of one text, or of one Nexus block, which all lie between `start` and `stop`."""

    def __init__(self, text: MaskedText, start: int, stop: int) -> None:
        self._text = text
        # Each node but a root follows a "(" or a comma. Each root is at a "(", or else is a lone
        # tip before a semicolon or the end.
        span = text.mask_array[start:stop]
        most = 1 + sum(np.count_nonzero(span == byte) for byte in b"((,;")
        self._nodes = np.zeros((len(newick.NODE_ROWS), most), np.int32)
        self._spans = np.zeros((len(newick.SPAN_KINDS), most, 2), np.int64)
        self._bounds = [0]
        self._headers: list[_Header] = []
        self._wrapped = 0

    def read_tree(self, header: int, start: int, *, unrooted: bool | None = None) -> int:
        """Read the tree at `start`, whose comments begin at `header`. Returns where it ends."""
        text = self._text
        self._headers.append(_read_header(text.content[header:start], unrooted))
        # We write a hierarchy of one element as a lone tip. From anyone else, that is stray text.
        if text.mask[start] != newick.OPEN and not self._headers[-1].is_ours:
            raise text.error(start, 'a tree starts with "(". Add it, or remove this text')
        fault, stop, n_nodes, wrapped = newick.parse_tree(
            text.mask_array, start, self._bounds[-1], self._nodes, self._spans, limits.DEPTH.most
        )
        if fault == newick.TOO_DEEP:
            limits.DEPTH.check("The tree", np.inf)
        text.refuse_fault(fault, stop)
        self._bounds.append(n_nodes)
        self._wrapped = wrapped or self._wrapped
        return stop

    def hierarchies(
        self, translate: Callable[[pa.Array], pa.Array] = lambda tips: tips
    ) -> list[Hierarchy]:
        if not self._headers:
            return []
        if self._wrapped:
            warn(
                "Joined names or lengths that run over a line end, as at "
                f"{self._text.place(self._wrapped)}. If those are two, put a comma between them."
            )
        roots, n_nodes = np.array(self._bounds[:-1]), self._bounds[-1]
        parent, depth, start, size, is_unsplit = self._nodes[:, :n_nodes]
        is_tip = np.append(depth[1:] <= depth[:-1], True)
        names = self._text.words(self._spans[newick.NAME, :n_nodes])
        elements = _elements(translate(names.filter(pa.array(is_tip))), size[roots])
        labels = np.empty(n_nodes, object)
        labels[~is_tip] = names.filter(pa.array(~is_tip)).to_numpy(zero_copy_only=False)
        lengths = self._lengths(self._spans[newick.LENGTH, :n_nodes])
        is_zero = (lengths == 0) & ~is_tip & (depth > 0)

        def any_by_tree(flags: Flags) -> list[bool]:
            return np.logical_or.reduceat(flags, roots).tolist()

        has_lengths, has_unsplit = any_by_tree(~np.isnan(lengths)), any_by_tree(is_unsplit > 0)
        # Lengths that are all 0 are placeholders, and say nothing of which branches are real.
        has_zeros, has_others = any_by_tree(is_zero), any_by_tree((abs(lengths) > 0) & (depth > 0))
        # Programs write an unrooted binary tree with three branches at its root.
        is_binary_below = np.diff(self._bounds) == 2 * size[roots] - 2
        has_three = (np.add.reduceat(depth == 1, roots) == 3) & (size[roots] > 3)
        looks_unrooted = (has_three & is_binary_below).tolist()
        order = np.arange(size[roots].max(), dtype=np.int32)

        found = []
        for i, header in enumerate(self._headers):
            own = slice(self._bounds[i], self._bounds[i + 1])
            marks: dict[str, np.ndarray] = {"label": labels[own]}
            if has_lengths[i]:
                marks["length"] = lengths[own]
            tree = Tree(
                parent[own], depth[own], start[own], size[own], order[: size[own.start]], marks
            )
            if has_unsplit[i]:
                tree = tree.without_nodes(tree.path_sums(is_unsplit[own]) > is_unsplit[own])
            elif has_zeros[i] and has_others[i] and not header.is_ours:
                tree = tree.without_nodes(is_zero[own])
            unrooted = looks_unrooted[i] if header.unrooted is None else header.unrooted
            found.append(
                Hierarchy(tree, elements[i], "depth" if header.has_levels else "size", unrooted)
            )
        return found

    def _lengths(self, spans: Ints) -> Floats:
        """NaN where there is none."""
        words = self._text.words(spans)
        try:
            return words.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:  # It does not say where, and does not know R's NA.
            return np.array(list(map(self._length, words.to_pylist(), spans[:, 0].tolist())))

    def _length(self, word: str | None, at: int) -> float:
        if word is None or word == "NA":
            return np.nan
        try:
            return float(word)
        except ValueError:
            cause = f"the branch length {word[:40]!r} is not a number"
            raise self._text.error(at, f'{cause}. Mend it, or quote names that hold ":"') from None


def _read_header(comments: bytes, unrooted: bool | None) -> _Header:
    has_levels = is_ours = False
    for mark in map(bytes.decode, _MARK.findall(comments)):
        if mark == LEVELS_COMMENT:
            has_levels = True
        elif mark.startswith(VERSION_COMMENT):
            is_ours = True
            if (version := mark.removeprefix(VERSION_COMMENT)) != str(FORMAT_VERSION):
                raise InputError(
                    f"It is in version {version} of our Newick marks. Upgrade infolevels."
                )
        else:
            unrooted = mark.upper() == "&U"
    return _Header(unrooted, has_levels, is_ours)


def _elements(tips: pa.Array, n_tips: Ints) -> list[pd.Index]:
    """Each tree's names, given all the trees' tips end to end."""
    names = pd.Index(tips.to_pandas(), name="element")
    stops = np.cumsum(n_tips).tolist()
    by_tree = [names[stop - n : stop] for n, stop in zip(n_tips.tolist(), stops, strict=True)]
    # One search of all the trees for a repeated name is far quicker than one search of each.
    tree_numbers = np.repeat(np.arange(len(n_tips)), n_tips)
    keys = np.sort(tree_numbers * len(tips) + tips.dictionary_encode().indices.to_numpy())
    for number in tree_numbers[1:][keys[1:] == keys[:-1]]:
        as_elements(by_tree[number], n_tips[number])  # It raises, and names them.
    return by_tree
