"""The back end for jointly Gaussian columns, whose entropies are half their log-determinants."""

import math
from collections.abc import Sequence
from copy import copy
from functools import partial
from itertools import combinations

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels._core.parallel import Runner
from infolevels._core.workload import Workload
from infolevels._kernels import minors, schur
from infolevels._kernels.subsets import binomials
from infolevels.data.rows import Rows
from infolevels.estimators.base import Engine
from infolevels.estimators.counting.bias import residual_bias

UNIT_ENTROPY = 0.5 * math.log(2 * math.pi * math.e)

# Seconds on one core. They steer choices only, and are fixed so that results can be repeated.
SECONDS_PER_SUBSET = 20e-9
SECONDS_PER_LANE = 2.5e-9
SECONDS_PER_UPDATE = 0.5e-9
SECONDS_PER_GAPPY_VALUE = 4e-9
SECONDS_PER_LISTED_GAIN = 3e-6
MAX_LISTED_GAINS = 2_000_000
MAX_BYTES_PER_THREAD = 2**29


class GaussianEngine(Engine):
    """The values have unit variance, and `log_scale` restores the mean entropy of the originals."""

    general_kernel = "cholesky"

    def __init__(
        self, rows: Rows, *, has_target: bool, corrected: bool, has_gaps: bool, log_scale: float
    ) -> None:
        super().__init__(rows, has_target, corrected)
        self._has_gaps, self._log_scale = has_gaps, log_scale

    def with_rows(self, rows: Rows) -> "GaussianEngine":
        other = copy(self)
        other.rows = rows
        for derived in ("_covariance", "_by_row"):
            vars(other).pop(derived, None)
        return other

    @lazy
    def _covariance(self) -> Floats:
        shares = self.rows.counts / self.rows.total
        centred = (self.rows.values - (self.rows.values @ shares)[:, None]) * np.sqrt(shares)
        return centred @ centred.T

    @lazy
    def _by_row(self) -> Floats:
        return np.ascontiguousarray(self.rows.values.T)

    def base_entropy(self) -> float:
        values = self.rows.values[-1:] if self.has_target else self.rows.values
        counts = np.where(np.isnan(values), 0.0, self.rows.counts)
        totals, filled = counts.sum(axis=1), np.nan_to_num(values)
        means = np.sum(counts * filled, axis=1) / totals
        variances = np.sum(counts * (filled - means[:, None]) ** 2, axis=1) / totals
        halved_logs = 0.5 * np.log(np.where(variances > schur.MIN_PIVOT, variances, np.nan))
        return float(np.mean(halved_logs - self._bias(totals, 0)) + UNIT_ENTROPY + self._log_scale)

    def order_seconds(self, order: int) -> float:
        if not self._has_gaps:
            return math.inf
        n_gains = math.comb(self.n_variables, order) * math.comb(order, 1 if self.has_target else 2)
        if n_gains > MAX_LISTED_GAINS:
            return math.inf
        return n_gains * (SECONDS_PER_LISTED_GAIN + self._chain_seconds(order + self.has_target))

    def shared_seconds(self, order: int) -> dict[str, float]:
        n = self.n_variables
        if self._has_gaps or 8 * order * n**2 > max(MAX_BYTES_PER_THREAD, 16 * n**2):
            return {}
        return {"schur": min(self._walk_seconds(order), self._lattice_seconds())}

    def round_seconds(self, top: int) -> float:
        return self.n_variables * self._chain_seconds(top + self.has_target)

    def counted_gains(self, kernels: Sequence[str], runner: Runner) -> Floats:
        orders = np.arange(self.first_order, len(kernels) + 1)
        if self._has_gaps:
            return np.transpose([self._listed_gains(order, runner) for order in orders.tolist()])
        base = 0.5 * math.log(max(self._covariance[-1, -1], schur.MIN_PIVOT)) * self.has_target
        gains = self._gains_from_sums(list(self._minor_sums(len(kernels), runner)[1:]), base)
        return gains - self._gain_bias(self.rows.total, orders - self.first_order)

    def chain_gains(self, chains: Ints, runner: Runner) -> Floats:
        steps = np.arange(chains.shape[1] - 1)
        source = self._by_row if self._has_gaps else self._covariance

        def task(start: int, stop: int) -> Floats:
            if not self._has_gaps:
                gains = schur.chain_gains(source, chains[start:stop])
                return gains - self._gain_bias(self.rows.total, steps)
            gains, rows = schur.chain_gains_with_gaps(source, self.rows.counts, chains[start:stop])
            return gains - self._gain_bias(rows, steps)

        work = Workload(len(chains), len(chains) * self._chain_seconds(chains.shape[1]))
        return runner.concatenate("Sampling subsets", task, work)

    def mean_entropy(self, size: int, runner: Runner) -> float:
        """For sizes 0, 1, n - 1 and n: the others are never quicker alone."""
        n, total = self.n_variables, self.rows.total
        if size == 0:
            return self.base_entropy() if self.has_target else 0.0
        if size == 1:
            halved_log = np.mean(self._minor_sums(1, runner)[1])
        else:
            halved_log = _mean_halved_minor(self._covariance, n, size)
            if self.has_target:
                halved_log -= _mean_halved_minor(self._covariance[:n, :n], n, size)
        n_given = np.array([size]) if self.has_target else np.arange(size)
        return float(
            halved_log + np.sum(UNIT_ENTROPY + self._log_scale - self._bias(total, n_given))
        )

    def _minor_sums(self, top: int, runner: Runner) -> Floats:
        n, first = self.n_variables, int(self.has_target)
        target_first = np.roll(self._covariance, first, axis=(0, 1))
        if (seconds := self._lattice_seconds()) < self._walk_seconds(top):
            task = partial(minors.sum_all_minors, target_first, first, minors.MAX_TAIL)
            work = Workload(2 ** (n - minors.MAX_TAIL), seconds)
            return runner.sum("Every subset", task, work)[: top + 1]
        subtree = np.cumsum(binomials(n, top - 1), axis=0)
        n_subsets = int(subtree[-1, :n].sum())
        task = partial(schur.sum_log_minors, target_first, first, subtree)
        work = Workload(n_subsets, self._walk_seconds(top))
        return runner.sum("Every subset", task, work)

    def _walk_seconds(self, top: int) -> float:
        n_subsets = sum(math.comb(self.n_variables, size) for size in range(1, top + 1))
        return SECONDS_PER_SUBSET * min(n_subsets, 10**100)

    def _lattice_seconds(self) -> float:
        """For the subsets of all sizes at once. A short walk is not worth compiling that for."""
        if not minors.MAX_TAIL < self.n_variables < 62:
            return math.inf
        return SECONDS_PER_LANE * 2**self.n_variables

    def _listed_gains(self, order: int, runner: Runner) -> Floats:
        """With gaps each subset has its own covariance, so each gain ends a chain of its own."""
        n = self.n_variables
        ends = [(n, v) for v in range(n)] if self.has_target else list(combinations(range(n), 2))
        chains = np.array(
            [
                (focus, *context, last)
                for focus, last in ends
                for context in combinations(
                    (v for v in range(n) if v not in (focus, last)), order - self.first_order
                )
            ]
        )
        gains = self.chain_gains(chains, runner)[:, -1]
        owners = chains[:, [0, -1]].T.ravel()
        return np.bincount(owners, np.tile(gains, 2))[:n] / np.bincount(owners)[:n]

    def _chain_seconds(self, length: int) -> float:
        if not self._has_gaps:
            return 4 * SECONDS_PER_SUBSET * length + SECONDS_PER_UPDATE * length**3 / 6
        per_row = SECONDS_PER_GAPPY_VALUE * length + SECONDS_PER_UPDATE * length**2 / 2
        return len(self.rows.counts) * per_row + SECONDS_PER_UPDATE * length**4 / 12

    def _bias(self, n_rows: Floats | int, n_given: Ints | int) -> Floats:
        bias = residual_bias(n_rows, n_given)
        return bias if self.corrected else np.zeros(bias.shape)

    def _gain_bias(self, n_rows: Floats | int, n_context: Ints) -> Floats:
        return self._bias(n_rows, n_context) - self._bias(n_rows, n_context + 1)


def _mean_halved_minor(covariance: Floats, n_variables: int, size: int) -> float:
    """Half the log-determinant, or its mean over the ways to leave one variable out."""
    eigenvalues, vectors = np.linalg.eigh(covariance)
    if eigenvalues[0] < schur.MIN_PIVOT:
        return math.nan
    precisions = vectors[:n_variables] ** 2 @ (1 / eigenvalues)
    left_out = np.log(precisions).mean() if size < n_variables else 0.0
    return float(0.5 * (np.log(eigenvalues).sum() + left_out))
