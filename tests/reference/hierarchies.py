"""The paper's recursive definitions, on nested lists."""

import math
from itertools import permutations
from statistics import fmean


def is_leaf(node):
    return not isinstance(node[0], list)


def members(node):
    return set(node) if is_leaf(node) else set().union(*map(members, node))


def terms(t, s, depth=0):
    """(depth, t, s, the elements of a pair of children, their pointwise information)"""
    if is_leaf(t) or is_leaf(s):
        return
    in_t, in_s = members(t), members(s)
    for u in t:
        for v in s:
            in_u, in_v = members(u), members(v)
            if both := in_u & in_v:
                ratio = len(both) * len(in_t & in_s) / (len(in_u & in_s) * len(in_t & in_v))
                yield depth, t, s, both, math.log(ratio)
                yield from terms(u, v, depth + 1)


def hmi(t, s):
    return sum(len(both) * pointwise for *_, both, pointwise in terms(t, s)) / len(members(t))


def relabelled(node, names):
    return [relabelled(x, names) if isinstance(x, list) else names[x] for x in node]


def ehmi(t, s):
    elements = sorted(members(s))
    return fmean(
        hmi(t, relabelled(s, dict(zip(elements, order, strict=True))))
        for order in permutations(elements)
    )


def by_size(root, offset):
    """The hierarchy whose level l is the maximal nodes of at most n / 4^(l + offset) elements."""
    n = len(members(root))

    def maximal(node, limit):
        if is_leaf(node) or len(members(node)) <= limit:
            return [node]
        return [block for child in node for block in maximal(child, limit)]

    def rebuilt(node, level):
        if is_leaf(node):
            return node
        return [rebuilt(block, level + 1) for block in maximal(node, n / 4 ** (level + offset))]

    return rebuilt(root, 0)


def preorder(node):
    return [node] if is_leaf(node) else [node, *(x for child in node for x in preorder(child))]
