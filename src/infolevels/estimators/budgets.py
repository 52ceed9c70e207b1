"""The limits on a table's work: which subsets it gets, how many resamples, and which tests.

Work is stated in subsets and rows. Each subset is *charged* a number of rows, by a fixed rule that
looks only at the table, and a budget is a total of such charges. These rules are part of the
method. They are not timings, and must not follow the kernels' speed: a change here changes users'
seeded results, while the kernels' own cost models only choose kernels and chunks.

Two caps on memory also bear on heavily weighted rows: `Rows.can_expand` and `can_tabulate`.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from infolevels.data.rows import Rows

# The subsets of a profile or a plain measure.
EVERY_SUBSET = 10**10  # Orders past this are sampled.
SAMPLED_SUBSETS = 4 * 10**9
MIN_ROUNDS, MAX_CHAINS = 10, 100_000
MAX_SAMPLED_GAINS = 4_000_000  # Chains × orders, which are held in memory.
MAX_LISTED_GAINS = 2_000_000  # Likewise, for one order of an estimator that has no kernel.
MIN_DEFAULT_ORDER = 3
# Even if the user asks for every subset, more than these are refused.
MAX_SUBSETS, MAX_CHARGE = 10**12, 10**15

# These formulas integrate or iterate for each subset, however few its rows.
BASE_CHARGES = {"chao-shen": 5000, "nsb": 150_000}

# The chains that probe which orders the rows resolve.
PROBE, MAX_PROBE_CHAINS = 3.85e6, 1024

# The subsets of one resample: this many rows, or so many for each cell of the table if more.
RESAMPLE, RESAMPLE_PER_CELL = 2.5e6, 3
MAX_RESAMPLE_CHAINS = 2000
# One surrogate has all the table's own subsets, to compare with, unless that is more than this.
SURROGATE_IN_FULL = 2 * EVERY_SUBSET
# Making a resample is charged for each cell of the table, and for each value of the covariate.
CELL_CHARGE, STRATUM_CHARGE = 5, 150_000

# The surrogates of one test. The fewest can give p = 0.025, and the most p = 0.005.
SURROGATES, MIN_SURROGATES, MAX_SURROGATES = 5 * 10**9, 39, 199
# If every p-value is above this after the fewest, more would not change the verdict.
CLEARLY_NULL = 0.15
# The splits of one interval. There are a quarter as many as surrogates, within these limits.
MIN_SPLITS, MAX_SPLITS = 20, 250
LARGE_RESAMPLE, MIN_LARGE_SPLITS = 2.5e8, 12
# For a large resample's band alone. With so many, one lies outside each end of it.
LARGE_BAND_SURROGATES = 21

# The bias of an autocorrelated series: its draws, and the chains whose leverages each one reads.
SERIES_DRAWS, LEVERAGES, MAX_LEVERAGE_CHAINS = 24, 5e5, 64

# A contrast: the draws for the bias of all its windows, its folds, and permutations × quantities.
BIAS_DRAWS, MIN_BIAS_DRAWS, BIAS_BATCHES, JACKKNIFE_FOLDS = 96, 6, 6, 20
PERMUTATIONS, MIN_PERMUTATIONS, MAX_PERMUTATIONS = 2e7, 999, 9999

# The profile that pairs would give. A *sweep* of its Gibbs sampler redraws each cell once.
PAIRWISE_FIT, MIN_FIT_SWEEPS, MAX_FIT_SWEEPS = 2 * 10**9, 10, 200
MAX_SWEEPS_BETWEEN_DRAWS, SWEEP_STRATUM_CHARGE = 5, 15_000
N_SAMPLERS, DRAWS_PER_SAMPLER, MIN_FILLING_SWEEPS, MAX_FILLING_SWEEPS = 4, 5, 8, 30
PAIRWISE_DRAWS = 5e10  # Unless n_resamples is given, a larger model is left out.
MAX_PAIRWISE_PARAMETERS = 10**7

# The lower-order model. A regression is charged a row for each product that its information sums.
REGRESSIONS, MAX_REGRESSION_PARAMETERS = 2 * 10**10, 1200
MIN_MODELLED_ROWS, MAX_MODELLED_ROWS = 20_000, 500_000
MAX_RESIDUALS = 1.6e7  # Rows × the responses' statistics.
ROW_WEIGHTS = 6e8  # One response's: rows × pairs of states × pairs of statistics.
SMALL_REGRESSION = 10**6  # Rows × parameters. A larger one that shows nothing gets no ridges.
ORDERED_FEATURES = 6  # An ordered predictor's, in each row.
MAX_COVARIATE_TERMS = 150
MAX_FILLING_ROUNDS = 6
EXACT_ROWS = 2**14  # An exact distribution is written out as this many.

# The tests of orders, by the size of a term's subset from 1: for all of them, or else a sample.
WHOLE_SEARCH, SAMPLED_SEARCH = (5e9, 5e9, 5e8, 1e8), (1e9, 1e9, 1e8, 2e7)
MIN_SEARCHED = 8
# Each order also takes a pass over all the residuals. A sparse table could have hundreds.
TESTED_ORDERS, RESIDUAL_CHARGE, MIN_TESTED_ORDERS = 10**10, 25, 8
EXCESS, MIN_EXCESS_TERMS, MAX_EXCESS_TERMS = 3e9, 2, 50  # The terms tried for each response.

# The search for terms that start a network, by the size of a term's subset from 1. It screens on
# fewer rows, down to the fewest, before it samples the subsets.
TERM_SEARCH, MIN_SCREENING_ROWS = (4e9, 4e9, 4e9, 4e9, 4e9, 1e9, 1e8), 2000

# A scan.
SCAN_SURROGATES, SEARCH_CHARGE = 3 * 10**9, 10**6
SCAN_TEST = 1.2e11  # Unless n_resamples is given, no surrogates are searched past this.
BEAM_SEEDS = 10**9  # A beam search starts from the largest size that can be listed within this.
BEAM_WIDTH = 200
N_WALKERS, N_STEPS = 64, 400  # of annealing
G_TEST_SPLITS = 64

# A scan against the lower-order model.
DESIGN_COLUMNS = 64  # Evenly spaced ones show whether the rows are in time order, or locked.
STRUCTURE_COLUMNS, STRUCTURE_ROWS, MAX_COMPONENTS = 1000, 20_000, 10
MAX_CANDIDATES, SCAN_SELECTION_ROUNDS = 100, 6  # The main effects tested in full in each round.
UNSELECTED_REGRESSIONS = 1e9  # Without a target, within this every main effect is fitted.
FEW_GAPS = 0.03  # A screen takes up to this share of a column's cells for its commonest state.
MAX_FILLED_COLUMNS = 64  # In a wider table, gaps are not filled from the other columns.
MAX_GROUP_CELLS, MAX_SCREENED_CELLS = 2**16, 1024
MAX_GROUP_SCORES, MAX_REFITTED_SCORES = 1024, 128  # Cells × statistics, in a covariance matrix.
MIN_SURVIVORS, MAX_SURVIVORS = 2000, 100_000
GROUP_TESTS, MIN_GROUP_TESTS, MAX_GROUP_TESTS = 5e9, 100, 5000  # for hits past the best 20
CALIBRATION_TESTS, MIN_CALIBRATION_TESTS, MAX_CALIBRATION_TESTS = 1e8, 40, 300
MAX_LOWER_TESTS, MAX_LOWER_HITS = 100, 50  # Of smaller groups, in a pass and in the model.
MAX_SLOPES = 10  # In one round.
MAX_RESCANS = 3  # After slopes or smaller groups have joined the model.

# A tree of variables. Unless max_order is given, it scans each order from 4 that fits the budget.
TREE_SCAN, MAX_DEFAULT_TREE_ORDER = 2.5e9, 5
TREE_SURROGATES, TREE_HALVES, HALF_TEST_SPLITS = 19, 50, 16

# The splits of connected information, times the joint states of its model.
CONNECTED_STATES, MIN_CONNECTED_SPLITS, MAX_CONNECTED_SPLITS = 2**14, 2, 24


@dataclass(frozen=True, kw_only=True)
class Charges:
    """The rows charged for one subset, if the estimator reads every row of each of its columns."""

    n_variables: int
    n_rows: int
    has_target: bool
    has_gaps: bool
    n_strata: int = 1
    base: int = 10_000  # For each subset and stratum, however few its rows.

    def lone_subset(self, order: int) -> float:
        """For one that shares no work with smaller subsets."""
        return self.n_strata * self.base + self.n_rows * (order + self.has_target)

    def subset(self, order: int) -> float:
        """For one of all the subsets up to some order."""
        if not self.has_gaps:
            return self.lone_subset(order)
        n_gains = self._n_gains(order)
        if n_gains * self.n_subsets(order) > MAX_LISTED_GAINS:
            return math.inf
        return n_gains * self.chain(order + self.has_target)

    def chain(self, length: int) -> float:
        """For a chain of this many columns, each of whose steps takes four entropies."""
        return 4 * length * self.lone_subset(length)

    def scored_subset(self, order: int, *, has_bound: bool, is_fitted: bool) -> float:
        """In a scan. Its score may have a bound from entropies, and may need a model fitted."""
        return 3 * (order + self.has_target) * self.lone_subset(order)

    def one_size(self, size: int) -> float:
        """For every subset of just this size. Infinite if counting the smaller too is less work."""
        charge = self.n_subsets(size) * self.lone_subset(size)
        is_less = self.is_extreme(size) or charge <= self.up_to(size) + CELL_CHARGE * self.n_rows
        return charge if is_less else math.inf

    def is_extreme(self, size: int) -> bool:
        """Whether the subsets hold, or lack, at most one variable."""
        return size <= 1 or size >= self.n_variables - 1

    def whole_order(self, order: int) -> float:
        """For every subset of this order, once the lower orders are counted."""
        return self.n_subsets(order) * self.subset(order)

    def up_to(self, top: int) -> float:
        """For every subset of every order up to this one."""
        return sum(map(self.whole_order, range(1, top + 1)))

    def n_subsets(self, order: int) -> float:
        return float(min(math.comb(self.n_variables, order), 10**100))

    def _n_gains(self, order: int) -> int:
        """In one subset. Among gaps, each needs its own entropies."""
        return order if self.has_target else math.comb(order, 2)


@dataclass(frozen=True, kw_only=True)
class CountCharges(Charges):
    """Counts need only the distinct rows outside a variable's commonest state: its *active* rows.

    A complete table of few states needs less still, since lower orders give most of its cells.
    """

    n_states: float  # the mean over the variables
    n_classes: int  # the target's states, or 1
    active_rows: float  # the mean over the variables
    active_weight: float  # the same, with each repeat of a row counted
    is_dense: bool  # no gaps, modest weights, and an entropy that is a sum over cells
    base: int = 50

    def lone_subset(self, order: int) -> float:
        return (1 + self.has_target) * (self.n_strata * self.base + 2 * self.active_rows)

    def subset(self, order: int) -> float:
        if self.has_gaps:
            n_gains = self._n_gains(order)
            by_rows = 2 * n_gains * self.lone_subset(order)
            return min(by_rows, self.n_rows / 2 + 2 * n_gains * (self.base + self._cells(order)))
        if not self.is_dense:
            return self.lone_subset(order)
        # Each pattern of the rarer states of all but one variable is charged active rows / 1,000.
        n_patterns = max(self.n_states - 1, 1) ** min(order - 1, 40)
        by_cells = self._cells(order) + n_patterns * self.active_weight / 1000
        return min(self.lone_subset(order), by_cells)

    def chain(self, length: int) -> float:
        by_cells = self.n_rows + 4 * self._cells(length - self.has_target) + length * self.base
        return min(self.chain_by_rows(length), by_cells if self.is_dense else math.inf)

    def chain_by_rows(self, length: int) -> float:
        return 3 * length * (self.n_strata * self.base + self.active_rows)

    def scored_subset(self, order: int, *, has_bound: bool, is_fitted: bool) -> float:
        n_columns, n_cells = order + self.has_target, self._cells(order)
        charge = 5 * self.base + self.n_rows + n_columns**2 * n_cells
        if has_bound and self.is_dense:
            charge = min(charge, self.subset(order))
        if not is_fitted:
            return charge
        # The bound rules out most small tables, and from 250 cells on hardly any. The cost model in
        # `counting/scoring.py` has the same shape, and is kept apart so that it can be tuned.
        return charge + self.base * n_columns * n_cells * min(1, n_cells / 250) ** 4

    def _cells(self, order: int) -> float:
        return self.n_strata * self.n_classes * self.n_states ** min(order, 40)


@dataclass(frozen=True, kw_only=True)
class CovarianceCharges(Charges):
    """Without gaps, one covariance matrix stands for all the rows."""

    base: int = 75

    def lone_subset(self, order: int) -> float:
        n_columns = order + self.has_target
        return self.n_strata * self.base * n_columns**2 + 5 * n_columns * self._rows_read

    def subset(self, order: int) -> float:
        return super().subset(order) if self.has_gaps else 4 * self.n_strata

    def chain(self, length: int) -> float:
        by_matrix = self.n_strata * length * (40 + length**2 / 24)
        return by_matrix + self._rows_read * length * (2 + length / 8)

    def scored_subset(self, order: int, *, has_bound: bool, is_fitted: bool) -> float:
        return self.lone_subset(order)

    def one_size(self, size: int) -> float:
        return self.lone_subset(size) if self.is_extreme(size) else math.inf

    @property
    def _rows_read(self) -> int:
        return self.n_rows if self.has_gaps else 0


@dataclass(frozen=True, kw_only=True)
class ClassCharges(Charges):
    """A class-conditional model scores every row under every class."""

    n_classes: int

    def lone_subset(self, order: int) -> float:
        n_scores = self.n_rows * self.n_classes + self.n_strata * 100
        return 50_000 * self.has_gaps + n_scores * (10 + 2 * order + order**2 / 24)

    def chain(self, length: int) -> float:
        if self.has_gaps:
            return super().chain(length)
        return self.lone_subset(length) + 10 * length * self.n_rows * self.n_classes


def n_probe_chains(charges: CountCharges) -> int:
    """In whole rounds, since one column can hold all the bias."""
    each = replace(charges, base=CountCharges.base).chain_by_rows(2)
    n = charges.n_variables
    return n * max(1, int(min(PROBE / each, MAX_PROBE_CHAINS) / n))


def resample_charge(rows: Rows) -> float:
    """For making one resample, before any statistic is computed on it."""
    n_rows = rows.total if rows.can_expand else len(rows.counts)
    return CELL_CHARGE * n_rows * len(rows.values) + STRATUM_CHARGE * len(rows.by_stratum())


def leverage_chains(n_rows: int, length: int, n_variables: int) -> tuple[int, float]:
    """How many, and their charge. A chain of all the variables ends alike in any order."""
    each = n_rows * length * (20 + length)
    most = MAX_LEVERAGE_CHAINS if length < n_variables else 4
    n_chains = how_many(LEVERAGES, each, 1, most)
    return n_chains, n_chains * each


def sweep_charge(n_rows: int, n_columns: int, n_items: int, n_active: float) -> float:
    """To redraw some columns with so many rarer states, in rows with so many active variables."""
    return n_rows * (3 * (n_columns + n_items) + n_active * (n_items + 3) / 4)


def fitting_charge(n_parameters: int, n_strata: int) -> float:
    """What updating the pairwise model adds to a sweep."""
    return 6 * n_parameters + STRATUM_CHARGE * n_strata


def filling_sweeps(share_of_gaps: float) -> int:
    """One for each per cent of the worst column, since the fewer the gaps the less they matter."""
    return how_many(share_of_gaps, 0.01, MIN_FILLING_SWEEPS, MAX_FILLING_SWEEPS)


def modelled_rows(n_statistics: list[int], *, n_ordered: int, has_target: bool) -> int:
    """The most that a model is fitted to."""
    of_responses = np.minimum(n_statistics[-1:] if has_target else n_statistics, 11).clip(1)
    affordable = REGRESSIONS / (
        np.sum(of_responses**2) * (ORDERED_FEATURES * n_ordered) ** 2 / 2 + 1
    )
    most = min(MAX_MODELLED_ROWS, MAX_RESIDUALS / of_responses.sum())
    return int(max(MIN_MODELLED_ROWS, min(affordable, most)))


def regression_charge(n_entries: int, n_rows: int) -> float:
    """For all the steps of one fit."""
    return 300_000 + 100 * n_rows + 20 * n_entries


def regression_entries(n_rows: int, n_responses: int, n_statistics: int) -> float:
    """How many features other than 0 the rows may have in all, in each regression."""
    return n_rows * math.sqrt(2 * REGRESSIONS / (n_responses * n_rows * n_statistics**2))


def response_states(n_rows: int) -> int:
    """The most that a response may have. Twelve is the most bins that a column gets unasked."""
    return max(12, int((ROW_WEIGHTS / n_rows) ** 0.25))


def search_charge(
    n_rows: float, n_kept: float, n_cells: float, size: int, n_contrasts: int
) -> float:
    """For one subset, whose cells hold `n_kept` of the rows."""
    return (
        100
        + 10 * n_contrasts
        + n_rows / 4
        + n_kept * (3 + size / 2 + n_contrasts / 8)
        + n_cells * n_contrasts / 2
    )


def n_searched(size: int, n_subsets: int, charge: float) -> int:
    place = min(size, len(WHOLE_SEARCH)) - 1
    if min(n_subsets, 10**100) * charge <= WHOLE_SEARCH[place]:
        return n_subsets
    return min(n_subsets, max(MIN_SEARCHED, int(SAMPLED_SEARCH[place] / charge)))


def n_tested_orders(n_residuals: int) -> int:
    return max(MIN_TESTED_ORDERS, TESTED_ORDERS // (RESIDUAL_CHARGE * n_residuals))


def n_excess_terms(n_rows: int, n_responses: int, n_statistics: int) -> int:
    charge = n_responses * regression_charge(0, n_rows * n_statistics)
    return how_many(EXCESS, charge, MIN_EXCESS_TERMS, MAX_EXCESS_TERMS)


def is_refused(n_subsets: float, charge: float) -> bool:
    return n_subsets > MAX_SUBSETS or charge > MAX_CHARGE


def how_many(budget: float, charge: float, fewest: int, most: int) -> int:
    return int(np.clip(budget / charge, fewest, most))


def n_surrogates(charge: float) -> int:
    return how_many(SURROGATES, charge, MIN_SURROGATES, MAX_SURROGATES)


def bias_draws(n_windows: int, *, in_batches: bool) -> list[int]:
    """For each window. Several batches show the draws' own noise."""
    n_batches = BIAS_BATCHES if in_batches else 1
    return [max(MIN_BIAS_DRAWS, BIAS_DRAWS // (n_windows * n_batches))] * n_batches


def n_permutations(n_quantities: int) -> int:
    return how_many(PERMUTATIONS, n_quantities, MIN_PERMUTATIONS, MAX_PERMUTATIONS)


def n_scan_surrogates(charge: float) -> int:
    affordable = how_many(SCAN_SURROGATES, charge, MIN_SURROGATES, MAX_SURROGATES)
    return affordable if affordable * charge <= SCAN_TEST else 0


def n_survivors(n_subsets: int) -> int:
    """Of a screen. The last has p near 1 / √n, and so about half the statistic of a hit."""
    return int(np.clip(math.isqrt(n_subsets), MIN_SURVIVORS, MAX_SURVIVORS))


def n_residual_classes(n_rows: int, n_statistics: int) -> int:
    return max(2 * (n_statistics + 1), int(np.clip(n_rows / 800, 6, 64)))


def screened_charge(n_rows: int, n_states: int, size: int) -> float:
    """For one group of so many members, on bitmaps."""
    n_cells = n_states ** min(size, 40)
    return n_cells * (1 + n_rows / 5000) if n_cells <= MAX_SCREENED_CELLS else math.inf


def group_test_charge(n_rows: int, n_entries: int, n_statistics: int, n_cells: float) -> float:
    """For one group's test, in a regression whose features have so many entries."""
    n_scores = min(n_cells * n_statistics, MAX_GROUP_SCORES)
    return 200_000 + (20 * n_rows + n_entries) * n_statistics**2 + n_scores**3 / 20


def n_group_tests(charge: float) -> int:
    return how_many(GROUP_TESTS, charge, MIN_GROUP_TESTS, MAX_GROUP_TESTS)


def n_calibration_tests(charge: float) -> int:
    return how_many(CALIBRATION_TESTS, charge, MIN_CALIBRATION_TESTS, MAX_CALIBRATION_TESTS)


def n_connected_splits(n_states: int) -> int:
    return how_many(CONNECTED_STATES, n_states, MIN_CONNECTED_SPLITS, MAX_CONNECTED_SPLITS)


def n_splits(n_surrogates: int, charge: float) -> int:
    fewest = MIN_LARGE_SPLITS if charge > LARGE_RESAMPLE else MIN_SPLITS
    return how_many(n_surrogates, 4, fewest, MAX_SPLITS)
