"""The definitions, in slow and plain Python. A table is a list of rows, and None is a gap."""

import math
from collections import Counter
from itertools import combinations, permutations
from statistics import fmean

EULER = 0.5772156649015329


def grassberger_g(n):
    return -EULER - math.log(2) + sum(2 / (2 * j - 1) for j in range(1, n // 2 + 1))


def digamma(n):
    return -EULER + sum(1 / j for j in range(1, n))


class Reference:
    def __init__(self, rows, weights=None, estimator="plugin"):
        self.rows = [tuple(row) for row in rows]
        self.weights = [1] * len(rows) if weights is None else list(weights)
        self.estimator = estimator

    def entropy(self, subset, complete_on=None):
        counts = Counter()
        for row, weight in zip(self.rows, self.weights, strict=True):
            if weight and all(row[i] is not None for i in complete_on or subset):
                counts[tuple(row[i] for i in subset)] += weight
        total = sum(counts.values())
        if len(counts) < 2:
            return 0.0 if counts else math.nan
        if self.estimator == "plugin":
            return -sum(c / total * math.log(c / total) for c in counts.values())
        return digamma(total) - sum(c / total * grassberger_g(c) for c in counts.values())

    def mean_entropy(self, variables, k, extra=()):
        return fmean(self.entropy((*subset, *extra)) for subset in combinations(variables, k))

    def conditional_mi(self, a, b, context):
        subset = (a, b, *context)
        parts = [(a, *context), (b, *context), subset, context]
        h = [self.entropy(part, complete_on=subset) for part in parts]
        return h[0] + h[1] - h[2] - h[3]

    def mean_gain(self, variables, i, k):
        """Variable i's mean information with another, given k - 2 more."""
        others = [v for v in variables if v != i]
        return fmean(
            self.conditional_mi(i, j, context)
            for j in others
            for context in combinations([v for v in others if v != j], k - 2)
        )

    def local_differences(self, variables):
        """Eq. 2, straight from the mean entropies."""
        n = len(variables)
        per_variable = [self.mean_entropy(variables, k) / k for k in range(1, n + 1)]
        return [n * (per_variable[k - 1] - per_variable[k]) for k in range(1, n)]

    def directed_differences(self, variables, target):
        """Eq. 10."""
        conditional = [
            self.mean_entropy(variables, k, (target,)) - self.mean_entropy(variables, k)
            for k in range(len(variables) + 1)
        ]
        return [conditional[k] - conditional[k + 1] for k in range(len(variables))]

    def shares(self, variables, target=None):
        """[variable][order]"""
        n = len(variables)
        if target is not None:
            return [[self.mean_directed_gain(variables, i, k, target) / n for k in range(1, n + 1)]
                    for i in variables]  # fmt: skip
        gains = [{k: self.mean_gain(variables, i, k) for k in range(2, n + 1)} for i in variables]
        return [[sum((j - 1) * u[j] for j in range(2, k + 1)) / (k * (k - 1)) for k in u]
                for u in gains]  # fmt: skip

    def mean_directed_gain(self, variables, i, k, target):
        contexts = combinations([v for v in variables if v != i], k - 1)
        return fmean(self.conditional_mi(i, target, context) for context in contexts)

    def shapley_value(self, variables, i, target):
        return fmean(
            self.conditional_mi(i, target, order[: order.index(i)])
            for order in permutations(variables)
        )
