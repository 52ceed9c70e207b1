"""Passes over the slabs: for sums over every subset, or for the few subsets that reach a floor."""

import math
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
import triton

from infolevels._core.arrays import Floats, Ints
from infolevels._gpu.layout import Layout
from infolevels._gpu.score_kernels import list_shares, screen_interactions, screen_scores
from infolevels._gpu.slabs import OPTIONS, Batch, Slabs, working_on
from infolevels._gpu.table_kernels import N_EXCESSES
from infolevels._kernels.subsets import binomials, subsets_at

# A program's 128 threads have one subset each, or share those with larger tables.
MAX_SUBSETS_AT_ONCE, MAX_CELLS_AT_ONCE = 128, 128 * 64
# With no floor yet, every subset leads. So a search starts with few, and takes ever more.
FIRST_SUBSETS, GROWTH, ROOM = 2**12, 8, 2**20

# Hold this for a whole search, or the threads that search surrogates would each take the memory.
ONE_SEARCH = threading.RLock()


class Logs(NamedTuple):
    """Of a formula H = whole(N) - Σ (n / N) cell(n), by count from 0 to at least `N_EXCESSES`."""

    cell: Floats
    whole: Floats


class Sums:
    """Over each variable's subsets, of what `score_kernels.list_shares` gives."""

    def __init__(self, slabs: Slabs, logs: Logs, *, has_target: bool) -> None:
        self._slabs, self._has_target = slabs, has_target
        self._logs = [slabs.upload(each, np.float64) for each in logs]

    def over(self, order: int, ranks: range, *, listed: bool) -> tuple[Floats, Floats]:
        """By variable. And if `listed`, which is for tables with no gaps, each subset's entropy."""
        slabs, n, each = self._slabs, self._slabs.layout.n_variables, [np.empty(0)]
        with working_on(slabs.device):
            sums = slabs.sums.new_zeros(n, dtype=torch.float64)
            for batch in slabs.batches(order, ranks.start, ranks.stop):
                low, high = batch.members.start, batch.members.stop
                boxes = sums.new_zeros((order, high - low, *[high] * (order - 1)))
                _launch(
                    list_shares, slabs, order, batch, *self._logs, boxes, boxes[0].numel(), high,
                    HAS_TARGET=self._has_target,
                )  # fmt: skip
                # Sums over a box are the same every time, which atomic additions are not.
                for axis, box in enumerate(boxes):
                    others = [other for other in range(order) if other != axis]
                    sums[0 if axis else low : high] += box.sum(others)
                if listed:
                    own = batch.first_rank + np.arange(batch.n_subsets)
                    highest, *lower = subsets_at(own, order, binomials(n, order)).T[::-1]
                    each.append(boxes[0].cpu().numpy()[highest - low, *lower])
            return sums.cpu().numpy(), np.concatenate(each)


class Leaders:
    """A search that sends the host only the subsets whose bounds reach its floor."""

    def __init__(self, slabs: Slabs, kernel: Any, *arguments: object, **constants: object) -> None:
        self._slabs, self._kernel = slabs, kernel
        self._arguments, self._constants = arguments, constants

    @classmethod
    def by_score(
        cls, slabs: Slabs, logs: Logs, kind: int, weights: Floats, *, has_target: bool,
        n_rows: int, min_rows: int, max_seen_once: float,
    ) -> "Leaders":  # fmt: skip
        """With bounds as `score_kernels.screen_scores` gives them."""
        counts = np.arange(N_EXCESSES.value)
        excesses = counts * (logs.cell[: len(counts)] - np.log(counts.clip(1)))
        return cls(
            slabs,
            screen_scores,
            *(slabs.upload(each, np.float64) for each in logs),
            slabs.upload(excesses, np.float32),
            slabs.upload(weights, np.float32),
            float32_margin(slabs.layout, weights),
            n_rows,
            HAS_TARGET=has_target,
            KIND=kind,
            MIN_ROWS=min_rows,
            MAX_SEEN_ONCE=max_seen_once,
        )

    @classmethod
    def by_interaction(cls, slabs: Slabs, skews: Floats) -> "Leaders":
        """The layers are a residual and its variance, for each statistic that has a skew."""
        return cls(slabs, screen_interactions, slabs.upload(skews, np.float32))

    def above(self, ranks: range, floor: Callable[[], float]) -> Iterator[tuple[Ints, Floats]]:
        """Ranks and bounds, in parts. The floor may rise between them."""
        size = FIRST_SUBSETS if floor() == -math.inf else len(ranks)
        while ranks:
            if (found := self._kept(ranks[:size], floor())) is None:
                size = max(ROOM, min(size, len(ranks)) // GROWTH)
            else:
                yield found
                ranks, size = ranks[size:], GROWTH * size

    def _kept(self, ranks: range, floor: float) -> tuple[Ints, Floats] | None:
        """None if there was no room for them. It waits for the device only at the end."""
        slabs, order = self._slabs, self._slabs.layout.order
        with working_on(slabs.device):
            least = slabs.sums.new_full((1,), floor, dtype=torch.float64)
            n_kept, bounds = least.new_zeros(1, dtype=torch.int64), least.new_empty(ROOM)
            kept = n_kept.new_empty(ROOM)
            for batch in slabs.batches(order, ranks.start, ranks.stop):
                _launch(
                    self._kernel, slabs, order, batch, least, n_kept, kept, bounds,
                    *self._arguments, ROOM=ROOM, **self._constants,
                )  # fmt: skip
            if (n := int(n_kept)) > ROOM:
                return None
            kept, by_rank = kept[:n].sort()
            return kept.cpu().numpy(), bounds[by_rank].cpu().numpy()


def float32_margin(layout: Layout, weights: Floats) -> float:
    """The most by which float32 can miss a bound, in nats.

    In units of u = 2^-24, a cell's whole(N) - ln n is off by at most 3 ln N + 2, with a logarithm
    that is right to 2u, and its listed excess adds under 3 more. The cells' shares sum to 1. Each
    later operation adds u times a sum of terms, which is under ln(cells) + 2. A term passes through
    one addition for each state of each axis and for each class, and at most 10 other operations.
    """
    n_cells = layout.n_layers * layout.n_states**layout.order
    n_operations = layout.order * layout.n_states + layout.n_layers + 10
    each = 3 * math.log(layout.n_rows) + 5 + n_operations * (math.log(n_cells) + 2)
    n_entropies = max(4.0, float(np.abs(weights) @ [1, layout.order, layout.order]))
    return 2.0**-24 * each * n_entropies


def _launch(
    kernel: Any, slabs: Slabs, order: int, batch: Batch, *arguments: object, **constants: object
) -> None:
    layout, side = slabs.layout, triton.next_power_of_2(slabs.layout.n_planes + 1)
    at_once = min(MAX_SUBSETS_AT_ONCE, MAX_CELLS_AT_ONCE // side**order)
    kernel[(triton.cdiv(batch.n_subsets, at_once),)](
        slabs.sums, batch.first_rank, batch.n_subsets, batch.members.start, batch.first_item,
        layout.n_items, slabs.sums.stride(0), layout.n_layers, *arguments, ORDER=order,
        N_STATES=layout.n_states, N_PLANES=layout.n_planes, DEPTH=side if order == 3 else 1,
        SIDE=side, AT_ONCE=at_once, **constants, num_warps=4, num_stages=1, **OPTIONS,
    )  # fmt: skip
