"""Counting by bitmaps: the quick way for few states and low orders, without gaps."""

import math
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import special

from infolevels._core.arrays import Flags, Floats, Ints, Words
from infolevels._core.parallel import Runner, Workload, summed_seconds
from infolevels._kernels.packed import Bitmaps, Moments, sum_scores
from infolevels._kernels.popcount import LANES
from infolevels._kernels.subsets import binomials, subset_at
from infolevels.data.rows import Rows
from infolevels.entropies.estimators import Estimator

# Bitmaps and stored lower-order counts. An order that needs more goes to partition refinement.
MAX_STORED_BYTES = 2**30
MAX_BYTES_PER_THREAD = 2**27

# Seconds on one core. They steer choices only, and are fixed so that results can be repeated.
SECONDS_PER_WORD = 0.3e-9
SECONDS_PER_CELL = 1.2e-9
SECONDS_PER_PREFIX_CELL = 25e-9
SECONDS_PER_PREFIX = 150e-9
SECONDS_PER_TERM = 25e-9


@dataclass(frozen=True)
class Walk:
    """Entropies by subset, or the target's given each. Ranks are among the `variables`' places."""

    variables: Ints
    smaller: Floats  # of every smaller subset, by size and rank
    first_of_size: Ints
    entropies: Callable[[int, int], tuple[int, Floats]]  # some steps' first rank, and theirs
    workload: Workload


class PackedCounter:
    def __init__(self, rows: Rows, n_states: Ints, directed: bool, estimator: Estimator) -> None:
        self._rows, self._directed, self._estimator = rows, directed, estimator
        self._total = rows.total
        self._n_words = -(-self._total // 64)
        self._n_classes = int(n_states[-1]) if directed else 1
        variables = rows.values[: len(n_states) - directed]
        # Prefixes are made of the later variables. If those are the sparse ones, few words survive.
        density = np.array([np.count_nonzero(codes) for codes in variables])
        self._order = np.argsort(-density, kind="stable")
        self._n_states = n_states[self._order]
        self._n_items = int((self._n_states - 1).sum())

        n_active = np.zeros(len(rows.counts), np.int32)
        for codes in variables:
            n_active += codes != 0
        self._rows_by_activity = np.bincount(n_active, rows.counts)
        self._workloads: dict[int, Workload | None] = {}

    def with_rows(self, rows: Rows) -> "PackedCounter":
        """For a resample with no more rows, which is taken to cost what the table does."""
        other = copy(self)
        other._rows, other._total, other._n_words = rows, rows.total, -(-rows.total // 64)
        return other

    def workload(self, order: int) -> Workload | None:
        """The cost of one order once the lower ones are done, or None if it cannot be packed."""
        if order not in self._workloads:
            self._workloads[order] = self._predict(order) if self._fits_memory(order) else None
        return self._workloads[order]

    def _predict(self, order: int) -> Workload:
        n = len(self._n_states)
        n_prefixes = math.comb(n - 1, order - 1)
        last_items = self._n_items / order if order > 1 else self._n_items
        classes = self._n_classes + self._directed

        def seconds(n_cells: float, n_masks: float, n_items: float) -> float:
            per_cell = SECONDS_PER_PREFIX_CELL + SECONDS_PER_CELL * 2 * n_items
            counting = SECONDS_PER_WORD * n_masks * (n_items + 2 * LANES)
            return SECONDS_PER_PREFIX + classes * n_cells * per_cell + counting

        # A row lies in C(its active variables, size) prefixes, however the variables are related.
        activity = np.arange(len(self._rows_by_activity))
        rows_per_prefix = self._rows_by_activity @ special.comb(activity, order - 1)
        rows_per_prefix /= special.comb(n, order - 1)
        n_lists = mean_product(self._n_states - 1, order - 1)
        n_masks = min(rows_per_prefix, n_lists * self._n_words)
        typical = seconds(mean_product(self._n_states, order - 1), n_masks, last_items)
        dearest = seconds(self._max_cells(order), self._max_masks(order), self._n_items)
        set_up = SECONDS_PER_TERM * self._total if order == 1 else 0.0
        return Workload(n_prefixes, set_up + n_prefixes * typical, dearest)

    def entropy_sums(self, top_order: int, runner: Runner) -> Iterator[Floats]:
        """For orders 1 to `top_order`: per variable, the summed entropy of its subsets.

        With a target, the entropy is the target's given the subset.
        """
        count = self._counter(top_order)
        for order in range(1, top_order + 1):
            task = partial(count, order, each=np.empty(0))
            sums = np.empty(len(self._order))
            sums[self._order] = sum(runner.map(f"Order {order}", task, self._known_workload(order)))
            yield sums

    def seconds(self, top_order: int) -> float:
        """For all the orders up to this one."""
        return summed_seconds(map(self.workload, range(1, top_order + 1)))

    def walk(self, order: int, runner: Runner) -> "Walk":
        """Count the smaller subsets, and keep their entropies."""
        count, n = self._counter(order), len(self._order)
        choose = binomials(n, order)

        def entropies(size: int, start: int, stop: int) -> tuple[int, Floats]:
            first, end = (_first_rank(prefix, size, choose) for prefix in (start, stop))
            each = np.empty(end - first)
            count(size, start, stop, each=each)
            return first, each

        masses = np.bincount(self._rows.values[-1] * self._directed, self._rows.counts)
        smaller = [self._estimator.entropy_terms(self._total)[masses.astype(np.intp)].sum()[None]]
        for size in range(1, order):
            chunks = runner.map(
                f"Order {size}", partial(entropies, size), self._known_workload(size)
            )
            smaller += [each for _, each in chunks]
        first_of_size = np.cumsum([0, *choose[:order, n]])
        work = self._known_workload(order)
        return Walk(
            self._order, np.concatenate(smaller), first_of_size, partial(entropies, order), work
        )

    def _known_workload(self, order: int) -> Workload:
        work = self.workload(order)
        assert work is not None
        return work

    def _counter(self, top_order: int) -> Callable[..., Floats]:
        """A function of the order and a range of prefixes. It needs the orders in turn."""
        bitmaps = self._bitmaps()
        sizes = [math.comb(self._n_items, size) for size in range(top_order)]
        moments = Moments(
            counts=np.zeros((self._n_classes, sum(sizes)), np.int32),
            first_of_size=np.cumsum([0, *sizes]),
            choose=binomials(max(self._n_items, len(self._n_states)), top_order),
        )
        moments.counts[:, 0] = np.bitwise_count(bitmaps.class_bits).sum(axis=1)
        terms = self._estimator.entropy_terms(self._total)

        def count(order: int, start: int, stop: int, *, each: Floats) -> Floats:
            limits = self._max_cells(order), self._max_masks(order)
            return sum_scores(
                bitmaps, moments, terms, order, start, stop, *limits, self._directed, each
            )

        return count

    def _max_cells(self, order: int) -> int:
        return largest_product(self._n_states, order - 1)

    def _max_masks(self, order: int) -> int:
        """Lists hold disjoint rows, and classes lie side by side, sharing a word at most."""
        n_lists = largest_product(np.maximum(self._n_states - 1, 1), order - 1)
        return min(self._total, n_lists * (self._n_words + self._n_classes))

    def _fits_memory(self, order: int) -> bool:
        n_cells = (self._n_classes + 1) * self._max_cells(order)
        per_thread = n_cells * (4 * self._n_items + 8 * order) + 12 * order * self._max_masks(order)
        if per_thread > MAX_BYTES_PER_THREAD:
            return False
        n_moments = self._n_classes * sum(math.comb(self._n_items, size) for size in range(order))
        bitmaps = 8 * self._n_words * (self._n_items + self._n_classes)
        return 4 * n_moments + bitmaps + 8 * self._total <= MAX_STORED_BYTES

    def _bitmaps(self) -> Bitmaps:
        codes, counts = self._rows.values, self._rows.counts
        labels = codes[-1] if self._directed else np.zeros(len(counts), np.int8)
        if self._directed or self._total > len(counts):
            by_class = np.argsort(labels, kind="stable")
            rows = np.repeat(by_class, counts[by_class])
            codes, labels = codes.take(rows, axis=1), labels[rows]

        first_item = np.cumsum([0, *(self._n_states - 1)])
        owners = np.repeat(np.arange(len(self._order)), self._n_states - 1)
        states = (np.arange(self._n_items) - first_item[owners] + 1).astype(codes.dtype)
        bits = _aligned_zeros((-(-self._n_items // LANES), self._n_words, LANES))
        for block in range(len(bits)):
            items = slice(block * LANES, (block + 1) * LANES)
            packed = self._pack(codes[self._order[owners[items]]] == states[items, None])
            bits[block, :, : len(packed)] = packed.T
        classes = np.arange(self._n_classes, dtype=labels.dtype)[:, None]
        return Bitmaps(bits, first_item, self._pack(labels == classes))

    def _pack(self, flags: Flags) -> Words:
        packed = np.zeros((len(flags), 8 * self._n_words), np.uint8)
        packed[:, : -(-flags.shape[1] // 8)] = np.packbits(flags, axis=1)
        return packed.view(np.uint64)


def _first_rank(prefix: int, size: int, choose: Ints) -> int:
    """Of the subsets that start with the prefix of this rank, or past the last, of none."""
    n = choose.shape[1] - 1
    if prefix == choose[size - 1, n - 1]:
        return int(choose[size, n])
    return int(choose[np.arange(2, size + 1), subset_at(prefix, size - 1, choose) + 1].sum())


def _aligned_zeros(shape: tuple[int, ...]) -> Words:
    """An array that starts on a cache line, so that no block of lanes straddles two."""
    size = math.prod(shape)
    buffer = np.zeros(size + LANES, np.uint64)
    start = -buffer.ctypes.data // 8 % LANES
    return buffer[start : start + size].reshape(shape)


def largest_product(values: np.ndarray, size: int) -> int:
    return math.prod(np.sort(values)[::-1][:size].tolist())


def mean_product(values: np.ndarray, size: int) -> float:
    """The mean, over all subsets of this size, of the product of their values."""
    sums = np.ones(len(values) + 1)  # Elementary symmetric polynomials of each leading part.
    for _ in range(size):
        sums = np.append(0.0, np.cumsum(values * sums[:-1]))
    return float(sums[-1] / special.comb(len(values), size))
