"""What every analysis needs of an estimator.

A new estimator has to define only `entropies`. Everything else has a plain implementation here in
terms of that, which an estimator overrides where it knows a quicker way to the same numbers. It may
also have its own rule for how many rows are enough.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from copy import copy
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.lazy import forget_lazy_values, lazy
from infolevels._core.parallel import Workers
from infolevels._core.runner import Runner
from infolevels._core.workload import SECONDS_PER_CHARGED_ROW, Workload
from infolevels._kernels.subsets import binomials, subsets_at
from infolevels.data.dataset import MIN_ROWS, Dataset
from infolevels.data.rows import Rows
from infolevels.estimators.budgets import Charges
from infolevels.estimators.chains import every_chain, random_chains
from infolevels.estimators.encoding import Encoding, Settings, as_codes
from infolevels.estimators.identities import first_order, gains_from_sums
from infolevels.estimators.resolution import PROBE_SEED, JointResolution, Resolution
from infolevels.estimators.scores import LEAST_GAIN, Score, SubsetEntropies
from infolevels.estimators.screen import Screen

# Cochran's rule for a table of counts.
ROWS_PER_CELL = 5
MAX_CHAINS_FOR_COMPLETE_ROWS = 32
SUBSETS_AT_ONCE = 4096


# How the bias from dependent rows is found: from halves of them; for the log-determinants of a
# series, from its cosines; or not at all, since the estimator counts each row for less.
RowBias: TypeAlias = Literal["halves", "cosines", "none"]


class EverySubset(NamedTuple):
    gains: Floats  # means by [variable, order]
    kernels: Sequence[str]  # what counted each order, from 1


class Estimator(ABC):
    """Entropies of subsets of the columns of `rows`, in nats.

    A subset is a row of column numbers. The variables are numbered from 0, and any target follows.
    """

    is_corrected = True  # Whether it corrects for sampling bias, so that a gain can be negative.
    leaves_bias = True  # Whether it has bias beyond what `resolution` reports.
    sees_only_pairs = False
    row_bias: RowBias = "halves"
    last_first_order: int | None = None  # If its model shows any dependence by this order.
    model_note: str | None = None  # What users should know of that model.
    keeps_scale = False  # Whether the entropy of a measurement is that of its own units.
    listing_kernel = "listed"  # What a profile calls the plain way through every subset.

    def __init__(self, encoding: Encoding, settings: Settings) -> None:
        dataset = encoding.binned
        self.name, self.rows, self._is_exact = settings.name, encoding.rows, settings.exact
        self.n_variables, self.has_gaps = len(dataset.columns), dataset.has_gaps
        self.has_target = dataset.target is not None
        self.first_order = first_order(self.has_target)
        self.n_states = np.array([column.n_states for column in dataset.columns_and_target])

    @abstractmethod
    def entropies(self, subsets: Ints) -> Floats:
        """The joint entropy of each subset. They have one size, of at least 1, and no gaps."""

    @classmethod
    def encode(cls, dataset: Dataset, settings: Settings, rng: np.random.Generator) -> Encoding:
        return as_codes(dataset, settings)

    @classmethod
    def of(cls, encoding: Encoding, settings: Settings) -> "Estimator":
        """One of this kind, or another that suits the encoding's target."""
        return cls(encoding, settings)

    def with_rows(self, rows: Rows) -> Self:
        """The same estimator on other rows of the same columns. `lazy` values are made afresh."""
        other = copy(self)
        forget_lazy_values(other)
        other.rows = rows
        return other

    def for_resample(self, rows: Rows) -> Self:
        """Likewise, for rows so like these that the same kernels will suit them."""
        return self.with_rows(rows)

    # What the rows can support.

    @lazy
    def charges(self) -> Charges:
        return Charges(**self._shape())

    def rows_needed(self, order: int) -> float:
        """The complete rows that resolve a subset of this many variables, in each stratum."""
        n_classes = self.n_states[-1] if self.has_target else 1
        return (
            ROWS_PER_CELL * n_classes * self.n_states[: self.n_variables].mean() ** min(order, 40)
        )

    def resolution(self, dataset: Dataset, top: int, workers: Workers) -> Resolution:
        """Which orders up to `top` are resolved. `dataset` is the binned one."""
        orders = range(self.first_order, top + 1)
        n_rows = np.full(len(orders), float(self.rows.total))
        if self.has_gaps:
            n_chains = min(self.n_variables, MAX_CHAINS_FOR_COMPLETE_ROWS)
            chains = self.chains(n_chains, top, np.random.default_rng(PROBE_SEED))
            complete = (np.logical_and.accumulate(self.rows.is_present(c))[1:] for c in chains)
            n_rows = np.mean([flags @ self.rows.counts for flags in complete], axis=0)
        n_strata = 1 if dataset.given is None else dataset.given.n_states
        needed = [max(MIN_ROWS, n_strata * self.rows_needed(order)) for order in orders]
        n_resolved = int(np.count_nonzero(n_rows >= needed))
        return Resolution(self.first_order - 1 + n_resolved, n_rows, np.zeros((2, len(orders))))

    def joint_resolution(self, dataset: Dataset) -> JointResolution:
        return JointResolution(self.rows.total)

    # Means over subsets, for profiles and plain measures.

    def base_entropy(self) -> float:
        """The target's entropy or, without one, the mean entropy of a variable."""
        entropies, _ = self._on_complete_rows(np.array(self._base_columns)[:, None], [[0]])
        return float(entropies.mean())

    def mean_entropy(self, size: int, runner: Runner) -> float:
        """Of the subsets of one size, or of the target given them. There must be no gaps."""
        if size == 0:
            return self.base_entropy() if self.has_target else 0.0
        if size == self.n_variables:
            return self._entropies_or_targets(np.arange(size)[None]).item()
        n_memberships = size * math.comb(self.n_variables, size)
        return float(self.entropy_sums(size, runner).sum() / n_memberships)

    def entropy_sums(self, size: int, runner: Runner) -> Floats:
        """The same entropies, summed for each variable over the subsets that hold it."""
        n = self.n_variables
        choose, n_subsets = binomials(n, size), math.comb(n, size)

        def task(start: int, stop: int) -> Floats:
            sums = np.zeros(n)
            for first in range(start, stop, SUBSETS_AT_ONCE):
                ranks = np.arange(first, min(first + SUBSETS_AT_ONCE, stop))
                subsets = subsets_at(ranks, size, choose)
                np.add.at(sums, subsets, self._entropies_or_targets(subsets)[:, None])
            return sums

        work = Workload.charged(n_subsets, self.charges.lone_subset(size))
        return runner.sum(f"Order {size}", task, work)

    def every_subset(self, top: int, runner: Runner) -> EverySubset:
        """Each variable's mean gains over all the subsets up to order `top`."""
        if self.has_gaps:
            orders = range(self.first_order, top + 1)
            gains = np.transpose([self._listed_gains(order, runner) for order in orders])
        else:
            sums = [self.entropy_sums(size, runner) for size in range(1, top + 1)]
            gains = gains_from_sums(sums, self.mean_entropy(0, runner), self.has_target)
        return EverySubset(gains, [self.listing_kernel] * top)

    def chains(self, n_chains: int, top: int, rng: np.random.Generator) -> Ints:
        return random_chains(self.n_variables, self.has_target, n_chains=n_chains, top=top, rng=rng)

    def chain_gains(self, chains: Ints, runner: Runner) -> Floats:
        """By [chain, step]. Each gain uses the rows that are complete on its own columns."""
        n_chains, length = chains.shape
        work = Workload(n_chains, n_chains * self.chain_seconds(length))
        return runner.concatenate(
            "Sampling subsets", lambda i, j: self._gains_along(chains[i:j]), work, key=length - 1
        )

    # Scores of single subsets, for searches.

    def default_score(self, n_columns: int) -> Score:
        return LEAST_GAIN

    def score_refusal(self, score: Score, order: int) -> str | None:
        """Why subsets of this size cannot be scored so, if they cannot."""
        if score.is_fitted:
            return (
                f"The {self.name} estimator gives no connected information. Use the default "
                "estimator, or another score."
            )
        return None

    def scores(self, score: Score, subsets: Ints, floor: float = -math.inf) -> Floats:
        """Their scores, NaN if unresolved, and their complete rows.

        A score under `floor` may be given as any number under it, if that saves work.
        """
        scores, n_rows = self._scores_and_rows(score, subsets)
        is_resolved = self._is_exact | self._is_scorable(n_rows, subsets.shape[1])
        return np.array([np.where(is_resolved, scores, np.nan), n_rows])

    def subset_entropies(self, subsets: Ints) -> SubsetEntropies:
        places = list(range(size := subsets.shape[1]))
        parts = [places, *([place] for place in places)]
        parts += [[other for other in places if other != place] for place in places]
        parts += [part[:-1] for part in parts[-size:-1]]
        entropies, n_rows = self._on_complete_rows(subsets, parts)
        joint, alone, without, without_two = np.split(entropies, np.cumsum([1, size, size]), axis=1)
        return SubsetEntropies(joint, alone, without, without_two, n_rows)

    def unresolved_bounds(self, score: Score, subsets: Ints) -> Floats:
        """The most that these subsets, which have no score, might have scored."""
        return np.full(len(subsets), math.inf)

    def screen(self, score: Score, order: int) -> Screen | None:
        return None

    def with_target(self, subsets: Ints) -> Ints:
        return np.insert(subsets, [subsets.shape[1]] * self.has_target, self.n_variables, axis=1)

    # Predicted seconds on one core, which size chunks and progress bars and never a statistic.

    def every_subset_seconds(self, top: int) -> float:
        return SECONDS_PER_CHARGED_ROW * self.charges.up_to(top)

    def chain_seconds(self, length: int) -> float:
        return SECONDS_PER_CHARGED_ROW * self.charges.chain(length)

    def score_seconds(self, score: Score, order: int) -> float:
        charge = self.charges.scored_subset(order, has_bound=False, is_fitted=score.is_fitted)
        return SECONDS_PER_CHARGED_ROW * charge

    @property
    def _base_columns(self) -> Sequence[int]:
        return [self.n_variables] if self.has_target else range(self.n_variables)

    def _shape(self) -> dict[str, Any]:
        return {
            "n_variables": self.n_variables,
            "n_rows": len(self.rows.counts),
            "has_target": self.has_target,
            "has_gaps": self.has_gaps,
        }

    def _scores_and_rows(self, score: Score, subsets: Ints) -> tuple[Floats, Floats]:
        entropies = self.subset_entropies(self.with_target(subsets))
        return score.of(entropies, self.has_target), entropies.n_rows

    def _is_scorable(self, n_rows: Floats, order: int) -> Flags:
        return n_rows >= max(MIN_ROWS, self.rows_needed(order))

    def _entropies_or_targets(self, subsets: Ints) -> Floats:
        """With a target, its entropy given each subset."""
        if not self.has_target:
            return self.entropies(subsets)
        return self.entropies(self.with_target(subsets)) - self.entropies(subsets)

    def _gains_along(self, chains: Ints) -> Floats:
        gains = np.empty((len(chains), chains.shape[1] - 1))
        for last in range(1, chains.shape[1]):
            context = list(range(1, last))
            parts = [[0, *context], [*context, last], [0, *context, last], context]
            entropies, _ = self._on_complete_rows(chains[:, : last + 1], parts)
            gains[:, last - 1] = entropies @ [1, 1, -1, -1]
        return gains

    def _listed_gains(self, order: int, runner: Runner) -> Floats:
        """Among gaps, a subset's entropy differs from one gain to the next, so none is shared."""
        n, chains = self.n_variables, every_chain(self.n_variables, self.has_target, order)
        gains, ends = self.chain_gains(chains, runner)[:, -1], chains[:, [0, -1]].T.ravel()
        return np.bincount(ends, np.tile(gains, 2))[:n] / np.bincount(ends)[:n]

    def _on_complete_rows(self, subsets: Ints, parts: list[list[int]]) -> tuple[Floats, Floats]:
        """By [subset, part], the entropies of some places in each subset; and its complete rows."""

        def of_parts(estimator: Estimator, some: Ints) -> Floats:
            empty = np.zeros(len(some))
            return np.transpose([estimator.entropies(some[:, p]) if p else empty for p in parts])

        if not self.has_gaps:
            return of_parts(self, subsets), np.full(len(subsets), float(self.rows.total))
        entropies, n_rows = np.full((len(subsets), len(parts)), np.nan), np.zeros(len(subsets))
        for at, subset in enumerate(subsets):
            counts = self.rows.counts * self.rows.is_present(subset).all(axis=0)
            if counts.any():
                complete = self.with_rows(self.rows.with_counts(counts))
                entropies[at], n_rows[at] = of_parts(complete, subset[None])[0], counts.sum()
        return entropies, n_rows
