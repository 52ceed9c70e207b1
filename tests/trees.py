"""Seeded hierarchies for tests."""

import io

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


def random_edges(n, rng):
    """An unrooted binary tree. Its tips are t0, t1 and so on, and its inner nodes are numbers."""
    edges = [(0, f"t{tip}") for tip in range(3)]
    for tip in range(3, n):
        edges = grafted(edges, f"t{tip}", tip, rng)
    return edges


def grafted(edges, tip, node, rng):
    one, other = edges[at := rng.integers(len(edges))]
    return [*edges[:at], *edges[at + 1 :], (one, node), (other, node), (node, tip)]


def pruned(edges, tip):
    """The tree without the tip, and the inner node that this frees."""
    node = next(one for one, other in edges + [e[::-1] for e in edges] if other == tip)
    ends = [end for edge in edges if node in edge for end in edge if end not in (node, tip)]
    return [*(edge for edge in edges if node not in edge), tuple(ends)], node


def regrafted(edges, tips, rng):
    for tip in tips:
        edges, node = pruned(edges, tip)
        edges = grafted(edges, tip, node, rng)
    return edges


def newick(edges, rng):
    """Written from a random inner node, with its children in a random order."""
    neighbours = {}
    for at in rng.permutation(len(edges)):
        for one, other in (edges[at], edges[at][::-1]):
            neighbours.setdefault(one, []).append(other)

    def written(node, above):
        below = [written(other, node) for other in neighbours[node] if other != above]
        return f"({','.join(below)})" if below else node

    return written(next(node for node in neighbours if not isinstance(node, str)), None) + ";"


def read_all(texts):
    return il.read_hierarchies(io.StringIO("\n".join(texts)))


def resamples(n_trees, n_tips, n_moved, rng):
    """As Newick: one tree, with a few tips moved in each copy."""
    edges = random_edges(n_tips, rng)
    moved = ([f"t{tip}" for tip in rng.integers(n_tips, size=n_moved)] for _ in range(n_trees))
    return [newick(regrafted(edges, tips, rng), rng) for tips in moved]
