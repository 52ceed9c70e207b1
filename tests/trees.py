"""Seeded hierarchies for tests."""

import numpy as np
from scipy.cluster.hierarchy import linkage

import infolevels as il


def dendrogram(n, rng, method="average"):
    return il.Hierarchy.from_linkage(linkage(rng.normal(size=(n, 3)), method))


def chain(n, labels=None):
    children = np.column_stack([[0, *range(n, 2 * n - 2)], range(1, n)])
    return il.Hierarchy.from_children(children, labels)


def random_pair(seed, n=None):
    """Nested lists: unrelated, related, or a dendrogram and the paper's kind."""
    rng = np.random.default_rng(seed)
    n = n or int(rng.integers(4, 40))
    a = dendrogram(n, rng) if seed % 3 == 0 else il.random_hierarchy(n, rng=rng)
    b = il.shuffle_elements(a, 3, rng=rng) if seed % 2 else il.random_hierarchy(n, rng=rng)
    return a.to_nested(), b.to_nested()
