"""A hierarchy's levels as flat partitions, and how far each agrees with each of another's."""

from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels._kernels import partitions
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.hierarchies.measures import scores
from infolevels.hierarchies.measures.information import log_table

_ROUNDING_NATS = 1e-12


@dataclass(frozen=True)
class Levels:
    labels: Ints  # by [level, element]
    numbers: Ints  # of the levels in their hierarchy, from 1

    @classmethod
    def that_split(cls, labels: Ints) -> "Levels":
        """Without those that only repeat the level above, as a domain that all share does."""
        n_blocks = labels.max(axis=1) + 1
        is_new = np.diff(n_blocks, prepend=1) > 0
        return cls(labels[is_new], 1 + np.flatnonzero(is_new))

    @classmethod
    def of(cls, hierarchy: Hierarchy, leaf_of: Ints) -> "Levels":
        """`leaf_of` gives the leaves of the elements, in the order in which they are compared."""
        return cls.that_split(partitions.by_depth(hierarchy.tree.parent, leaf_of, False, False))

    def __len__(self) -> int:
        return len(self.numbers)

    @lazy
    def block_sizes(self) -> Ints:
        """Rows (level, size, number of blocks of that size)."""
        rows = []
        for level, labels in enumerate(self.labels):
            n_blocks = np.bincount(np.bincount(labels))
            sizes = 1 + np.flatnonzero(n_blocks[1:])
            rows.append(np.column_stack([np.full_like(sizes, level), sizes, n_blocks[sizes]]))
        return np.concatenate(rows)

    def by_shape(self) -> tuple[int, Ints]:
        """A hash of the blocks' sizes, and labels that depend on those and not on the elements."""
        keys, hashes = [], np.ones(self.labels.shape[1], np.uint64)
        for labels in self.labels[::-1]:
            sums = np.zeros(labels.max() + 1, np.uint64)
            np.add.at(sums, labels, hashes)
            hashes = ((sums ^ (sums >> np.uint64(29))) * np.uint64(0x9E3779B97F4A7C15))[labels]
            keys += [labels, hashes]
        in_order = self.labels[:, np.lexsort(keys)]
        is_first = np.diff(in_order, prepend=in_order[:, :1]) != 0
        return int(hashes.sum()), is_first.cumsum(axis=1, dtype=np.int32)


class LevelAgreement:
    """Matrices by [level of a, level of b], in nats, perhaps for each of several relabellings."""

    def __init__(self, joint_entropies: Floats, expected: Floats, n_elements: int) -> None:
        self.n_elements, self.expected = n_elements, expected
        self.mean_entropy = (joint_entropies[..., 1:, :1] + joint_entropies[..., :1, 1:]) / 2
        self.information = 2 * self.mean_entropy - joint_entropies[..., 1:, 1:]
        self.evidence = n_elements * (self.information - expected)  # from all the elements

    @classmethod
    def of(cls, a: Levels, b: Levels, logs: Floats | None = None) -> "LevelAgreement":
        logs = log_table(a.labels.shape[1]) if logs is None else logs
        joint = partitions.joint_entropies(a.labels, b.labels, logs, len(a) + len(b))
        expected = partitions.expected_information(a.block_sizes, b.block_sizes, logs)
        return cls(joint, expected, a.labels.shape[1])

    @lazy
    def ami(self) -> Floats:
        """The adjusted mutual information of each two levels."""
        return self._adjusted(self.information, self.expected, self.mean_entropy)

    def hvi(self, pairs: Ints) -> float:
        return float(2 * (self.mean_entropy[*pairs[-1]] - _along(pairs, self.information)))

    def ahmi(self, pairs: Ints) -> Floats:
        """Of the paired levels, as if they had not been chosen. `pairs` is by [..., pair, side]."""
        expected = np.broadcast_to(self.expected, self.information.shape)
        finest = _along(pairs[..., -1:, :], self.mean_entropy)
        return self._adjusted(_along(pairs, self.information), _along(pairs, expected), finest)

    def _adjusted(self, information: Floats, expected: Floats, mean_entropy: Floats) -> Floats:
        """It is 1 for equal partitions, even if the formula gives 0 / 0."""
        is_equal = scores.hvi(information, 2 * mean_entropy, self.n_elements) == 0
        possible = np.maximum(mean_entropy - expected, _ROUNDING_NATS)
        return np.where(is_equal, 1.0, (information - expected) / possible)


def _along(pairs: Ints, information: Floats) -> Floats:
    """The HMI of the paired levels, from the information between all. It is linear in that."""
    i, j = pairs[..., 0], pairs[..., 1]
    each = (np.arange(len(pairs))[:, None],) * (pairs.ndim > 2)
    own = information[*each, i, j]
    crossed = (
        information[*each, i[..., 1:], j[..., :-1]] + information[*each, i[..., :-1], j[..., 1:]]
    )
    return 2 * own.sum(axis=-1) - own[..., -1] - crossed.sum(axis=-1)
