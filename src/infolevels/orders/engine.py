"""One table's counters, and what the analyses of it need to know about them."""

from functools import cached_property

import numpy as np

from infolevels._core.arrays import Ints
from infolevels.data.samples import Samples
from infolevels.entropies.estimators import Estimator
from infolevels.entropies.packed import PackedCounter
from infolevels.entropies.refinement import Refiner
from infolevels.orders.identities import first_order


class Engine:
    def __init__(self, samples: Samples, estimator: Estimator) -> None:
        self.samples, self.estimator = samples, estimator
        self.n_variables = len(samples.columns)
        self.directed = samples.target is not None
        self.first_order = first_order(self.directed)
        self.has_gaps = samples.has_gaps
        self.refiner = Refiner(samples, estimator)

    @cached_property
    def packed(self) -> PackedCounter:
        return PackedCounter(self.samples, self.estimator)

    @cached_property
    def base_entropy(self) -> float:
        """The target's entropy, or without one, the mean entropy of a variable."""
        variables = [self.refiner.target] if self.directed else range(self.n_variables)
        return float(np.mean([self.refiner.joint([variable])[0] for variable in variables]))

    def refinement_seconds(self, order: int) -> float:
        if not self.has_gaps:
            return self.refiner.entropy_workload(order).seconds
        return self.refiner.gain_workload(order).seconds if order >= self.first_order else 0.0

    def round_seconds(self, top: int) -> float:
        return self.refiner.chain_workload(self.n_variables, top - self.first_order + 1).seconds

    def chains(self, n_chains: int, top: int, rng: np.random.Generator) -> Ints:
        """Random sequences of `top` variables, after the target if there is one.

        They come in *rounds*: the n rotations of one permutation. A round puts each variable once
        in each place, so differences between variables cancel, and rounds are independent.
        """
        n = self.n_variables
        permutations = rng.permuted(np.tile(np.arange(n), (-(-n_chains // n), 1)), axis=1)
        rounds, starts = np.divmod(np.arange(n_chains)[:, None], n)
        chains = permutations[rounds, (starts + np.arange(top)) % n]
        return np.insert(chains, 0, self.refiner.target, axis=1) if self.directed else chains
