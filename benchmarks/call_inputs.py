"""Simulated tables of each kind that users bring, at any number of rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import cohorts, known

TRIAL_LENGTH = 20


@dataclass(frozen=True)
class Kind:
    """`options` say what its columns are. All else is left at its default."""

    draw: Callable[[np.random.Generator, int], pd.DataFrame]
    options: dict[str, Any] = field(default_factory=dict)
    n_rows: int = 1000

    def table(self, n_rows: int) -> pd.DataFrame:
        return self.draw(np.random.default_rng(0), n_rows)


def _named(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("x")


def _bits(rng: np.random.Generator, n_rows: int, n_columns: int = 12) -> pd.DataFrame:
    """A chain and one exclusive or, so that no test stops early."""
    return _named(known.with_xor(rng, known.markov_chain(rng, (n_rows, n_columns - 3), 2), 0.1))


def _states(rng: np.random.Generator, n_rows: int) -> pd.DataFrame:
    return _named(known.markov_chain(rng, (n_rows, 10), 4))


def _continuous(rng: np.random.Generator, n_rows: int) -> pd.DataFrame:
    return _named(rng.normal(size=(n_rows, 10)) + rng.normal(size=(n_rows, 1)))


def _gappy(rng: np.random.Generator, n_rows: int) -> pd.DataFrame:
    return _named(known.with_gaps(rng, known.markov_chain(rng, (n_rows, 10), 3), 0.03))


def _trials(rng: np.random.Generator, n_rows: int) -> pd.DataFrame:
    table = _named(known.held(rng, _bits(rng, n_rows, 10).to_numpy(), 0.5))
    return table.assign(trial=np.arange(n_rows) // TRIAL_LENGTH)


def _with_covariates(rng: np.random.Generator, n_rows: int) -> pd.DataFrame:
    age, *bits = known.confounded(rng, (n_rows, 11)).T
    return _named(np.array(bits, int).T).assign(age=age, sex=rng.integers(2, size=n_rows))


def _with_classes(rng: np.random.Generator, n_rows: int) -> pd.DataFrame:
    classes = rng.integers(8, size=n_rows)
    table = _continuous(rng, n_rows) + rng.normal(size=(8, 10))[classes]
    return table.assign(y=np.array([*"abcdefgh"])[classes])


def _genotypes(rng: np.random.Generator, n_rows: int) -> pd.DataFrame:
    snps = cohorts.unlinked(rng, (n_rows, 40), 0.2)
    cases = cohorts.cases(rng, cohorts.pair_effect(snps, 3, 20))
    return _named(known.with_gaps(rng, snps, 0.01)).assign(y=cases)


KINDS = {
    "bits": Kind(_bits),
    "four states": Kind(_states),
    "continuous": Kind(_continuous),
    "Gaussian": Kind(_continuous, {"estimator": "gaussian"}),
    "gaps": Kind(_gappy),
    "trials": Kind(_trials, {"groups": "trial"}),
    "covariates": Kind(_with_covariates, {"given": ["age", "sex"]}),
    "classes": Kind(_with_classes, {"target": "y", "estimator": "copula"}),
    "genotypes": Kind(_genotypes, {"target": "y"}),
    "wide": Kind(lambda rng, n_rows: _bits(rng, n_rows, 60)),
    "tall": Kind(lambda rng, n_rows: _bits(rng, n_rows, 8), n_rows=20_000),
}
