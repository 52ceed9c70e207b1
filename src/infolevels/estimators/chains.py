"""Chains of variables, which are how subsets are sampled.

A *chain* is a sequence of columns whose first is the target, if there is one. Each later column
has a *gain*: its mutual information with the first, given those between them. So one chain gives
one gain at every order.
"""

from itertools import combinations

import numpy as np

from infolevels._core.arrays import Ints
from infolevels.estimators.identities import first_order


def random_chains(
    n_variables: int, has_target: bool, *, n_chains: int, top: int, rng: np.random.Generator
) -> Ints:
    """Random sequences of `top` of the n variables, after any target.

    They come in *rounds*: the n rotations of one permutation. A round puts each variable once in
    each place, so differences between variables cancel, and rounds are independent.
    """
    n = n_variables
    permutations = rng.permuted(np.tile(np.arange(n), (-(-n_chains // n), 1)), axis=1)
    rounds, starts = np.divmod(np.arange(n_chains)[:, None], n)
    chains = permutations[rounds, (starts + np.arange(top)) % n]
    return np.insert(chains, 0, n, axis=1) if has_target else chains


def every_chain(n_variables: int, has_target: bool, order: int) -> Ints:
    """One for each gain of this order, which is its last."""
    variables, n_context = range(n_variables), order - first_order(has_target)
    ends = [(n_variables, v) for v in variables] if has_target else combinations(variables, 2)
    return np.array(
        [
            (first, *given, last)
            for first, last in ends
            for given in combinations((v for v in variables if v not in (first, last)), n_context)
        ]
    )
