"""Covariates as terms of a scan's model. Each has a plain term, and finer ones only if needed."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from scipy import sparse

from infolevels._core.arrays import Floats, Ints
from infolevels.data.columns import joint_codes
from infolevels.data.dataset import Dataset
from infolevels.data.scores import reals
from infolevels.estimators import budgets
from infolevels.inference.lower_order.covariate_terms import covariate_terms
from infolevels.inference.lower_order.design_matrix import indicators
from infolevels.inference.lower_order.sample import as_variable

# Limits on work. More continuous covariates get surfaces only in their plain terms, and a label
# with more levels is not multiplied by anything.
MAX_IN_FINE_SURFACES, MAX_MULTIPLIED_LEVELS = 3, 12


@dataclass(frozen=True)
class CovariateTerms:
    strata: Ints  # Each has its own intercepts. They are numbered from 0, with none skipped.
    plain: list[sparse.csc_array]  # in every regression
    finer: list[sparse.csc_array]
    factors: list[Floats]  # by [row, term]: what a main effect may vary with

    def add_labels(self, codes: Ints) -> None:
        """As terms that enter only if they are needed."""
        self.finer.append(_levels(codes))
        self.factors.append(_levels(codes).toarray())


def as_terms(
    dataset: Dataset, rows: Ints, time: Ints | None, rng: np.random.Generator
) -> CovariateTerms:
    """The label with most levels makes the strata, with any time in the trial."""
    labels = [joint_codes([c.codes[rows]]) for c in dataset.covariates if not c.is_measurement]
    labels.sort(key=np.max, reverse=True)
    n_joined = 1
    while sum(codes.max() for codes in labels[n_joined:]) > budgets.MAX_COVARIATE_TERMS:
        n_joined += 1
    clock = np.zeros(len(rows), np.intp) if time is None else time[rows]
    plain = [_levels(codes) for codes in labels[n_joined:]]
    factors = [_levels(c).toarray() for c in labels if 0 < c.max() < MAX_MULTIPLIED_LEVELS]

    finer, continuous = [], dataset.continuous_covariates
    for column in continuous:
        values = reals(column)[rows]
        values = (values - np.median(values)) / (np.abs(values).max() or 1)
        factors.append((values - values.mean())[:, None] / (values.std() or 1))
        plain.append(sparse.csc_array(factors[-1]))
        finer.append(as_variable(column, rows, True, rng).features)
    if 0 < len(continuous) <= MAX_IN_FINE_SURFACES:
        few = replace(dataset, columns=dataset.columns[: budgets.DESIGN_COLUMNS])
        finer.append(covariate_terms(few, rows, rng).tocsc())
    pairs = list(combinations(factors, 2))
    if sum(a.shape[1] * b.shape[1] for a, b in pairs) <= budgets.MAX_COVARIATE_TERMS:
        finer += [sparse.csc_array(products(one, other)) for one, other in pairs]
    return CovariateTerms(joint_codes([clock, *labels[:n_joined]]), plain, finer, factors)


def products(one: Floats, other: Floats) -> Floats:
    """Of each term of one with each of the other, by [row, term]."""
    return (one[:, :, None] * other[:, None]).reshape(len(one), -1)


def _levels(codes: Ints) -> sparse.csc_array:
    return indicators(codes, int(codes.max()) + 1).tocsc()[:, 1:]
