"""Estimators for jointly Gaussian columns, whose entropies are half their log-determinants."""

import math
from functools import partial

import numpy as np
from scipy import special

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.lazy import lazy
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._kernels import minors, pair_minors, schur
from infolevels._kernels.logs import MIN_VARIANCE
from infolevels._kernels.subsets import binomials
from infolevels.data.copies import ROUNDING
from infolevels.data.dataset import Dataset
from infolevels.estimators.base import Estimator, EverySubset
from infolevels.estimators.budgets import Charges, CovarianceCharges
from infolevels.estimators.class_conditional import ClassConditional
from infolevels.estimators.encoding import Encoding, Settings
from infolevels.estimators.identities import gains_from_sums
from infolevels.estimators.real_encoding import as_normal_scores, as_reals
from infolevels.estimators.registry import register
from infolevels.estimators.scores import O_INFORMATION, TOTAL, Score, SubsetEntropies
from infolevels.estimators.smooth_terms import ROWS_PER_COLUMN, residuals
from infolevels.estimators.vector_target import VectorTarget

VALUES_AT_ONCE = 2_000_000
MAX_BYTES_PER_THREAD = 2**29

# Predicted on one core, to choose between the two kernels and to size chunks.
SECONDS_PER_WALKED_SUBSET = 20e-9
SECONDS_PER_LATTICE_SUBSET = 2.5e-9
SECONDS_PER_COVARIANCE = 3e-9
# Where the walk's last two levels are taken at once: for the top size, the next, and the others.
SECONDS_PER_PAIR, SECONDS_PER_PAIRED_VARIABLE, SECONDS_PER_PAIRING = 0.4e-9, 7e-9, 45e-9
# A smaller saving is not worth a first run's wait for that to compile.
MIN_SAVED_SECONDS = 0.03


@register("gaussian")
class Gaussian(Estimator):
    """The rows have been standardised, and each column's scale is added back to its entropy.

    Covariances are partial ones, given any terms of continuous covariates. Each resample is
    regressed on those afresh, so that it loses the same degrees of freedom as the table.
    """

    leaves_bias = False
    sees_only_pairs = True
    row_bias = "cosines"
    keeps_scale = True
    listing_kernel = "cholesky"

    def __init__(self, encoding: Encoding, settings: Settings) -> None:
        super().__init__(encoding, settings)
        assert encoding.unit_entropies is not None
        self.is_corrected, self._unit_entropies = not settings.exact, encoding.unit_entropies
        self.last_first_order = self.first_order

    @classmethod
    def of(cls, encoding: Encoding, settings: Settings) -> Estimator:
        if encoding.has_classes:
            return ClassConditional(encoding, settings)
        if encoding.target_vectors is not None:
            return VectorTarget(encoding, settings, cls)
        return cls(encoding, settings)

    @classmethod
    def encode(cls, dataset: Dataset, settings: Settings, rng: np.random.Generator) -> Encoding:
        return as_reals(dataset, settings)

    @lazy
    def charges(self) -> Charges:
        return CovarianceCharges(**self._shape())

    def rows_needed(self, order: int) -> float:
        # Each term uses up a row of both halves.
        return ROWS_PER_COLUMN * (order + self.has_target) + 2 * self._n_terms

    def entropies(self, subsets: Ints) -> Floats:
        """NaN where the covariance is singular. With gaps, on each subset's complete rows."""
        matrices, n_rows = self._covariances(subsets)
        eigenvalues = np.linalg.eigvalsh(matrices)
        halved_logs = np.log(np.where(eigenvalues > MIN_VARIANCE, eigenvalues, np.nan)) / 2
        biases = self._bias(n_rows[:, None], np.arange(subsets.shape[1]))
        return np.sum(halved_logs - biases + self._unit_entropies[subsets], axis=1)

    def base_entropy(self) -> float:
        return float(self.entropies(np.array(self._base_columns)[:, None]).mean())

    def mean_entropy(self, size: int, runner: Runner) -> float:
        if not 1 < size == self.n_variables - 1:
            return super().mean_entropy(size, runner)
        whole = self.subset_entropies(np.arange(len(self.rows.values))[None])
        if not self.has_target:
            return float(whole.without.mean())
        return float(np.mean(whole.without[:, :-1] - whole.without_it_or_last))

    def subset_entropies(self, subsets: Ints) -> SubsetEntropies:
        """Leaving columns out multiplies a determinant by the matching minor of the inverse."""
        (matrices, n_rows), size = self._covariances(subsets), subsets.shape[1]
        signs, log_determinants = np.linalg.slogdet(matrices)
        matrices[signs <= 0] = np.eye(size)
        inverses = np.linalg.inv(matrices)
        variances, precisions = (np.diagonal(m, axis1=1, axis2=2) for m in (matrices, inverses))
        is_regular = (signs > 0) & ((precisions > 0) & (variances * precisions < 1 / ROUNDING)).all(
            1
        )
        pair_minors = precisions[:, :-1] * precisions[:, -1:] - inverses[:, -1, :-1] ** 2

        def halved_log(values: Floats) -> Floats:
            return np.log(np.where(is_regular[:, None] & (values > 0), values, np.nan)) / 2

        biases, offsets = (
            self._bias(n_rows[:, None], np.arange(size)),
            self._unit_entropies[subsets],
        )
        joint = np.where(
            is_regular, log_determinants / 2 + np.sum(offsets - biases, axis=1), np.nan
        )
        less_one = joint[:, None] - offsets + biases[:, -1:]
        less_two = less_one[:, :-1] - offsets[:, -1:] + biases[:, -2:-1]
        return SubsetEntropies(
            joint=joint[:, None],
            alone=halved_log(variances) + offsets - biases[:, :1],
            without=less_one + halved_log(precisions),
            without_it_or_last=less_two + halved_log(pair_minors),
            n_rows=n_rows,
        )

    def every_subset(self, top: int, runner: Runner) -> EverySubset:
        if self.has_gaps:
            return super().every_subset(top, runner)
        of_target = 0.5 * math.log(max(self._covariance[-1, -1], MIN_VARIANCE))
        sums = list(self._log_minor_sums(top, runner)[1:])
        gains = gains_from_sums(sums, of_target if self.has_target else 0.0, self.has_target)
        gains -= self._gain_bias(self.rows.total, np.arange(gains.shape[1]))
        return EverySubset(gains, ["schur"] * top)

    def chain_gains(self, chains: Ints, runner: Runner) -> Floats:
        _ = self._by_row if self.has_gaps else self._covariance  # Once, and not by each worker.
        return super().chain_gains(chains, runner)

    def default_score(self, n_columns: int) -> Score:
        return O_INFORMATION if n_columns > 2 else TOTAL

    def score_refusal(self, score: Score, order: int) -> str | None:
        if score.is_fitted:
            return (
                "A Gaussian has no connected information above pairs. Use the default estimator, "
                "or another score."
            )
        return None

    def every_subset_seconds(self, top: int) -> float:
        if self.has_gaps:
            return super().every_subset_seconds(top)
        return min(self._walk(top)[0], self._lattice_seconds())

    @lazy
    def _covariance(self) -> Floats:
        shares = self.rows.counts / self.rows.total
        values = self.rows.values if self.rows.terms is None else self._regression[0]
        centred = (values - (values @ shares)[:, None]) * np.sqrt(shares)
        return centred @ centred.T

    @lazy
    def _regression(self) -> tuple[Floats, int]:
        assert self.rows.terms is not None
        return residuals(self.rows.values, self.rows.terms, self.rows.counts)

    @lazy
    def _n_terms(self) -> int:
        """Those that are not redundant in these rows."""
        return 0 if self.rows.terms is None else self._regression[1]

    @lazy
    def _by_row(self) -> Floats:
        return np.ascontiguousarray(self.rows.values.T)

    def _covariances(self, subsets: Ints) -> tuple[Floats, Floats]:
        """Each subset's over its own complete rows, and how many those are."""
        if not self.has_gaps:
            matrices = self._covariance[subsets[:, :, None], subsets[:, None, :]]
            return matrices, np.full(len(subsets), float(self.rows.total))
        if self.rows.terms is not None:
            return self._partial_covariances(subsets, self.rows.terms)
        parts, totals = [], []
        n_parts = 1 + subsets.size * len(self.rows.counts) // VALUES_AT_ONCE
        for some in np.array_split(subsets, n_parts):
            counts = self.rows.counts * self.rows.is_present(some).all(axis=1).astype(float)
            shares = (counts / counts.sum(axis=1, keepdims=True).clip(1))[:, None]
            values = np.nan_to_num(self.rows.values[some])
            values -= np.sum(shares * values, axis=2, keepdims=True)
            parts.append(shares * values @ values.mT)
            totals.append(counts.sum(axis=1))
        return np.concatenate(parts), np.concatenate(totals)

    def _partial_covariances(self, subsets: Ints, terms: Floats) -> tuple[Floats, Floats]:
        """With gaps, each subset is regressed on its own complete rows."""
        matrices, totals = np.zeros((*subsets.shape, subsets.shape[1])), np.zeros(len(subsets))
        for at, subset in enumerate(subsets):
            if len(own := np.flatnonzero(self.rows.is_present(subset).all(axis=0))):
                counts = self.rows.counts[own]
                left = residuals(self.rows.values[np.ix_(subset, own)], terms[:, own], counts)[0]
                matrices[at], totals[at] = left * counts @ left.T / counts.sum(), counts.sum()
        return matrices, totals

    def _is_scorable(self, n_rows: Floats, order: int) -> Flags:
        """Fewer than a profile needs, since a scan does not halve the rows."""
        return n_rows > 2 * (order + self.has_target)

    def _gains_along(self, chains: Ints) -> Floats:
        steps = np.arange(chains.shape[1] - 1)
        if self.has_gaps and self.rows.terms is not None:
            return np.transpose([self._last_gains(chains[:, : step + 2]) for step in steps])
        if self.has_gaps:
            gains, n_rows = schur.chain_gains_with_gaps(self._by_row, self.rows.counts, chains)
            return gains - self._gain_bias(n_rows, steps)
        return schur.chain_gains(self._covariance, chains) - self._gain_bias(self.rows.total, steps)

    def _last_gains(self, chains: Ints) -> Floats:
        matrices, n_rows = self._covariances(chains)
        whole = np.arange(chains.shape[1])[None]
        gains = np.array([schur.chain_gains(matrix, whole)[0, -1] for matrix in matrices])
        return gains - self._gain_bias(n_rows, np.array(chains.shape[1] - 2))

    def _log_minor_sums(self, top: int, runner: Runner) -> Floats:
        """By [size, variable], half the log-determinants, summed over the variable's subsets."""
        n, n_first = self.n_variables, int(self.has_target)
        target_first = np.roll(self._covariance, n_first, axis=(0, 1))
        is_quicker = self._lattice_seconds() < self._walk(top)[0]
        if runner.remember(f"lattice to order {top}", is_quicker):
            task = partial(minors.sum_all_minors, target_first, n_first, minors.MAX_TAIL)
            work = Workload(2 ** (n - minors.MAX_TAIL), self._lattice_seconds())
            return runner.sum("Every subset", task, work, key=n + 1)[: top + 1]
        if top > 2 and 8 * top * n**2 > MAX_BYTES_PER_THREAD:
            raise InputError(
                f"Every subset of {top} of {n:,} Gaussian columns needs too much memory. Lower the "
                "order, or leave out exhaustive to sample the subsets."
            )
        subtree_sizes = np.cumsum(binomials(n, top - 1), axis=0)
        seconds, takes_pairs = self._walk(top)
        task = partial(_walked, target_first, n_first, subtree_sizes, takes_pairs)
        set_up = SECONDS_PER_COVARIANCE * n**2 * takes_pairs
        work = Workload(int(subtree_sizes[-1, :n].sum()), seconds, chunk_set_up_seconds=set_up)
        return runner.sum("Every subset", task, work, key=top + 1)

    def _walk(self, top: int) -> tuple[float, bool]:
        """Its seconds, and whether it takes its last two levels at once."""
        n_subsets = [self.charges.n_subsets(size) for size in range(1, top + 1)]
        plain = SECONDS_PER_WALKED_SUBSET * sum(n_subsets)
        if top < 3:
            return plain, False
        paired = SECONDS_PER_PAIR * n_subsets[-1] + SECONDS_PER_PAIRED_VARIABLE * n_subsets[-2]
        paired += SECONDS_PER_PAIRING * sum(n_subsets[:-2])
        return (paired, True) if plain - paired > MIN_SAVED_SECONDS else (plain, False)

    def _lattice_seconds(self) -> float:
        """For the subsets of all sizes at once. A few variables are not worth compiling it for."""
        if not minors.MAX_TAIL < self.n_variables < 62:
            return math.inf
        return SECONDS_PER_LATTICE_SUBSET * 2**self.n_variables

    def _bias(self, n_rows: Floats | int, n_context: Ints) -> Floats:
        """Of half the log of a variance given other columns (Wishart). NaN with too few rows."""
        freedom = np.asarray(n_rows - 1.0 - self._n_terms - n_context)
        if not self.is_corrected:
            return np.zeros(freedom.shape)
        halves = np.where(freedom > 0, freedom / 2, np.nan)
        return 0.5 * (special.digamma(halves) - np.log(np.maximum(n_rows, 1) / 2))

    def _gain_bias(self, n_rows: Floats | int, n_context: Ints) -> Floats:
        return self._bias(n_rows, n_context) - self._bias(n_rows, n_context + 1)


def _walked(
    covariance: Floats, first: int, subtree_sizes: Ints, takes_pairs: bool, start: int, stop: int
) -> Floats:
    pairs = pair_minors.new_scratch(len(covariance)) if takes_pairs else None
    return schur.sum_log_minors(covariance, first, subtree_sizes, pairs, start, stop)


@register("copula")
class GaussianCopula(Gaussian):
    """The Gaussian estimator on each column's normal scores, which depend only on its ranks."""

    keeps_scale = False

    @classmethod
    def encode(cls, dataset: Dataset, settings: Settings, rng: np.random.Generator) -> Encoding:
        return as_normal_scores(dataset, settings, rng)
