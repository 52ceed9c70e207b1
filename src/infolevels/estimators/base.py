"""What the analyses need from a back end.

The *gain* of a variable is what it tells about a *focus* variable beyond a *context*. Seconds are
predictions for one core.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import Runner
from infolevels.data.rows import Rows
from infolevels.estimators.identities import first_order, gains_by_variable


class Engine(ABC):
    # The kernel that can take any one order by itself.
    general_kernel: str

    def __init__(self, rows: Rows, has_target: bool, corrected: bool) -> None:
        self.rows, self.has_target, self.corrected = rows, has_target, corrected
        self.n_variables = len(rows.values) - has_target
        self.first_order = first_order(has_target)

    @abstractmethod
    def with_rows(self, rows: Rows) -> "Engine":
        """The same back end on a resample, cheaply."""

    @abstractmethod
    def base_entropy(self) -> float:
        """The target's entropy, or without one, the mean entropy of a variable."""

    @abstractmethod
    def order_seconds(self, order: int) -> float:
        """The cost of every subset of this size under the general kernel."""

    @abstractmethod
    def shared_seconds(self, order: int) -> dict[str, float]:
        """The cost of every subset up to this size, under each kernel that shares their work."""

    def fits_device(self, order: int) -> bool:
        """Whether the "tensors" kernel can count this order, on a device that the user named."""
        return False

    @abstractmethod
    def round_seconds(self, top: int) -> float:
        """The cost of one round of `chains`."""

    @abstractmethod
    def counted_gains(self, kernels: Sequence[str], runner: Runner) -> Floats:
        """Mean gains by [variable, order] over every subset, given a kernel for each size."""

    @abstractmethod
    def chain_gains(self, chains: Ints, runner: Runner) -> Floats:
        """By [chain, step], each variable's gain about the first, given those between them."""

    @abstractmethod
    def mean_entropy(self, size: int, runner: Runner) -> float:
        """Of the subsets of one size, or of the target given them. There must be no gaps."""

    def chains(self, n_chains: int, top: int, rng: np.random.Generator) -> Ints:
        return random_chains(self.n_variables, self.has_target, n_chains, top, rng)

    def _gains_from_sums(self, sums: Sequence[Floats], base: float) -> Floats:
        """From each variable's summed entropies at sizes 1, 2, ..., and the entropy at size 0."""
        n = self.n_variables
        with_it = [total / math.comb(n - 1, k - 1) for k, total in enumerate(sums, 1)]
        without_it = [np.full(n, base)]
        without_it += [
            (total.sum() / k - total) / math.comb(n - 1, k) for k, total in enumerate(sums[:-1], 1)
        ]
        return gains_by_variable(np.transpose(with_it), np.transpose(without_it), self.has_target)


def random_chains(
    n: int, has_target: bool, n_chains: int, top: int, rng: np.random.Generator
) -> Ints:
    """Random sequences of `top` of the n variables, after the target if there is one.

    They come in *rounds*: the n rotations of one permutation. A round puts each variable once in
    each place, so differences between variables cancel, and rounds are independent.
    """
    permutations = rng.permuted(np.tile(np.arange(n), (-(-n_chains // n), 1)), axis=1)
    rounds, starts = np.divmod(np.arange(n_chains)[:, None], n)
    chains = permutations[rounds, (starts + np.arange(top)) % n]
    return np.insert(chains, 0, n, axis=1) if has_target else chains
