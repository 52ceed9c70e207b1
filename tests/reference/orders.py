"""The definitions, in slow and plain Python. A table is a list of rows, and None is a gap."""

import math
from collections import Counter
from functools import cache
from itertools import combinations, permutations
from statistics import fmean

import numpy as np
from scipy import integrate, special

EULER = 0.5772156649015329


def grassberger_g(n):
    return -EULER - math.log(2) + sum(2 / (2 * j - 1) for j in range(1, n // 2 + 1))


def digamma(n):
    return -EULER + sum(1 / j for j in range(1, n))


def tapered_g(n):
    share = math.erfc((n - 7) / 1.5 / math.sqrt(2)) / 2
    return share * grassberger_g(n) + (1 - share) * digamma(n)


def plugin(counts):
    return -sum(c / sum(counts) * math.log(c / sum(counts)) for c in counts)


def chao_shen(counts):
    total = sum(counts)
    coverage = 1 - min(counts.count(1), total - 1) / total
    shares = [coverage * c / total for c in counts]
    return -sum(p * math.log(p) / (1 - (1 - p) ** total) for p in shares)


def nsb(counts, alphabet):
    """Dirichlet posteriors, mixed so that the prior on the entropy is flat."""
    n_seen, total = len(counts), sum(counts)
    counts, times = np.unique(counts, return_counts=True)
    beta = np.exp(np.linspace(-12, 20, 4001))[:, None] / alphabet
    whole = alphabet * beta[:, 0]
    prior = alphabet * special.polygamma(1, whole + 1) - special.polygamma(1, beta[:, 0] + 1)
    evidence = special.gammaln(whole) - special.gammaln(total + whole)
    evidence += (special.gammaln(counts + beta) - special.gammaln(beta)) @ times
    seen = (counts + beta) * special.digamma(counts + beta + 1) @ times
    unseen = (alphabet - n_seen) * beta[:, 0] * special.digamma(beta[:, 0] + 1)
    mean = special.digamma(total + whole + 1) - (seen + unseen) / (total + whole)
    weight = prior * beta[:, 0] * np.exp(evidence - evidence.max())
    return integrate.trapezoid(weight * mean) / integrate.trapezoid(weight)


class Reference:
    def __init__(self, rows, weights=None, estimator="plugin"):
        self.rows = [tuple(row) for row in rows]
        self.weights = [1] * len(rows) if weights is None else list(weights)
        self.estimator, self._remembered = estimator, cache(self._entropy)

    def entropy(self, subset, complete_on=None):
        return self._remembered(frozenset(subset), frozenset(complete_on or ()))

    def _entropy(self, subset, complete_on):
        counts = Counter()
        for row, weight in zip(self.rows, self.weights, strict=True):
            if weight and all(row[i] is not None for i in complete_on or subset):
                counts[tuple(row[i] for i in subset)] += weight
        total = sum(counts.values())
        if len(counts) < 2:
            return 0.0 if counts else math.nan
        counts = list(counts.values())
        if self.estimator in ("plugin", "miller-madow"):
            return plugin(counts) + (self.estimator != "plugin") * (len(counts) - 1) / (2 * total)
        if self.estimator == "chao-shen":
            return chao_shen(counts)
        if self.estimator == "nsb":
            return nsb(counts, math.prod(map(self.n_states, subset)))
        log = {"grassberger": grassberger_g, "tapered": tapered_g}[self.estimator]
        return digamma(total) - sum(c / total * log(c) for c in counts)

    def n_states(self, variable):
        used = (row for row, weight in zip(self.rows, self.weights, strict=True) if weight)
        return len({row[variable] for row in used} - {None})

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


class GaussianReference(Reference):
    """Here a gap is NaN."""

    def __init__(self, rows, corrected=True):
        self.rows, self.corrected = np.asarray(rows), corrected

    def entropy(self, subset, complete_on=None):
        if not subset:
            return 0.0
        complete = ~np.isnan(self.rows[:, list(complete_on or subset)]).any(axis=1)
        values = self.rows[complete][:, list(subset)]
        total, size = values.shape
        log_det = np.linalg.slogdet(np.atleast_2d(np.cov(values.T, ddof=0)))[1]
        if self.corrected:  # The mean log-determinant of a Wishart matrix.
            log_det -= sum(special.digamma((total - i) / 2) for i in range(1, size + 1))
            log_det -= size * math.log(2 / total)
        return (size * math.log(2 * math.pi * math.e) + log_det) / 2


def connected_information(table):
    """Of the top order, from the complete rows, by iterative proportional fitting."""
    rows = np.array([row for row in table.tolist() if None not in row])
    joint = np.zeros(rows.max(axis=0) + 1)
    np.add.at(joint, tuple(rows.T), 1 / len(rows))
    fitted = np.ones_like(joint)
    for axis in list(range(joint.ndim)) * 3000:
        fitted *= joint.sum(axis, keepdims=True) / fitted.sum(axis, keepdims=True).clip(1e-300)
    return special.rel_entr(joint, fitted).sum()
