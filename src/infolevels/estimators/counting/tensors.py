"""Counting on a PyTorch device, where moments are products of matrices of zeros and ones.

Every variable is padded to the same number of items, so that a batch of subsets is one tensor.
Counts are exact at any precision that PyTorch offers for float32 products: the factors are 0 or 1,
and no sum passes 2^24 before it is made an integer.
"""

import math
import threading
from collections.abc import Iterator
from itertools import product

import numpy as np
import torch
from torch import Tensor

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels._kernels.subsets import binomials, subsets_at
from infolevels.estimators.counting.coded_table import CodedTable
from infolevels.estimators.counting.formulas import Formula
from infolevels.estimators.counting.moments import Count, Counted, MomentCounter

# An order that needs more stays on the CPU.
MAX_ORDER, MAX_CELLS, MAX_STORED_BYTES = 8, 2**13, 2**32
# The most elements in any tensor of one batch. A product's sums are no larger.
MAX_ELEMENTS = 2**24
# These only set the size of chunks, each to about what 50 ms on one core would count.
SECONDS_PER_CELL, SECONDS_PER_PRODUCT = 0.8e-9, 0.25e-12

# One batch at a time bounds the device's memory. Other threads meanwhile screen what it gave.
_DEVICE_IS_FREE = threading.Lock()


class TensorCounter(MomentCounter):
    """A step is a prefix: all of a subset's variables but the lowest."""

    def __init__(self, table: CodedTable, formula: Formula, device: str) -> None:
        super().__init__(table, formula)
        self._device, self._n_items = device, max(int(self._n_states.max()) - 1, 1)

    def workload(self, order: int) -> Workload | None:
        n, n_items, total = len(self._variables), self._n_items, self.table.rows.total
        n_cells = self.table.n_classes * (n_items + 1) ** order
        n_moments = sum(math.comb(n, size) * n_items**size for size in range(order))
        stored = 4 * self.table.n_classes * n_moments + total * (
            n * self.table.rows.values.itemsize + 16
        )
        if order > MAX_ORDER or n_cells > MAX_CELLS or stored > MAX_STORED_BYTES:
            return None
        each = SECONDS_PER_CELL * n_cells + SECONDS_PER_PRODUCT * total * n_items**order
        return Workload(math.comb(n - 1, order - 1), each * math.comb(n, order))

    def _counter(self, top_order: int, runner: Runner) -> Count:
        values, counts = self.table.rows.values, self.table.rows.counts
        by_class = np.argsort(values[-1] * self.table.has_target, kind="stable")
        codes = values[self._variables].take(np.repeat(by_class, counts[by_class]), axis=1)
        terms = self.formula.entropy_terms(self.table.rows.total)
        table = _DeviceTable(
            codes,
            self._class_masses(),
            self._n_items,
            terms,
            self.table.has_target,
            top_order,
            self._device,
        )
        return table.count


class _DeviceTable:
    """The rows, by class, stay on the device. So do the moments of every order but the top."""

    def __init__(
        self,
        codes: Ints,
        masses: Ints,
        n_items: int,
        terms: Floats,
        has_target: bool,
        top: int,
        device: str,
    ) -> None:
        self._host_codes, self._n_items, self._has_target = codes, n_items, has_target
        self._device, self._class_ends = device, np.cumsum([0, *masses]).tolist()
        self._host_choose = binomials(len(codes), top)
        self._codes, self._terms = self._uploaded(codes), self._uploaded(terms)
        self._choose = self._uploaded(self._host_choose)
        self._states = self._uploaded(np.arange(1, n_items + 1, dtype=codes.dtype))[:, None]
        # By [subset's rank, class, its variables' items from the lowest variable up].
        self._moments = [self._uploaded(masses.astype(np.int32))[None]] + [
            self._zeros(math.comb(len(codes), size), len(masses), *[n_items] * size)
            for size in range(1, top)
        ]

    def count(self, order: int, listed: bool, start: int, stop: int) -> Counted:
        n = len(self._host_codes)
        sums, entropies, first_ranks = np.zeros(n), [np.empty(0)], [np.empty(0, np.int64)]
        for prefixes in self._batches(order, start, stop):
            ranks = self._host_choose[np.arange(2, order + 1), prefixes].sum(axis=1)
            lengths = prefixes[:, 0] if order > 1 else np.array([n])
            with _DEVICE_IS_FREE, torch.autocast(self._codes.device.type, enabled=False):
                by_subset, by_prefix, by_last = self._entropies(prefixes, lengths, int(ranks[0]))
                sums[: len(by_last)] += by_last.cpu().numpy()
                np.add.at(sums, prefixes, by_prefix.cpu().numpy()[:, None])
                if listed:
                    entropies.append(by_subset.cpu().numpy())
                    first_ranks.append(ranks)
        return Counted(sums, np.concatenate(entropies), np.concatenate(first_ranks))

    def _batches(self, order: int, start: int, stop: int) -> Iterator[Ints]:
        """Prefixes that, above pairs, share their highest variable."""
        n_cells = (len(self._class_ends) - 1) * (self._n_items + 1) ** order
        size = max(1, MAX_ELEMENTS // (n_cells * len(self._host_codes)))
        for first in range(start, stop, size):
            ranks = np.arange(first, min(first + size, stop))
            prefixes = subsets_at(ranks, order - 1, self._host_choose) + 1
            if order > 2:
                yield from np.split(prefixes, np.flatnonzero(np.diff(prefixes[:, -1])) + 1)
            else:
                yield prefixes

    def _entropies(self, prefixes: Ints, lengths: Ints, first_rank: int) -> tuple[Tensor, ...]:
        """Of each subset, and their sums by prefix and by last variable."""
        n_subsets, order = int(lengths.sum()), prefixes.shape[1] + 1
        owners = torch.repeat_interleave(self._uploaded(lengths), output_size=n_subsets)
        starts = self._uploaded(np.cumsum(lengths) - lengths)
        lasts = torch.arange(n_subsets, device=self._device) - starts[owners]
        new = self._new_moments(prefixes, int(lengths.max()))[owners, lasts]
        if order < len(self._moments):
            self._moments[order][first_rank : first_rank + n_subsets] = new

        tables = self._tables([lasts, *self._uploaded(prefixes)[owners].T], new).flatten(2)
        by_subset = self._terms[tables].sum(dim=(1, 2))
        if self._has_target:
            by_subset -= self._terms[tables.sum(dim=1)].sum(dim=1)
        # Sums over a rectangle are the same every time, which scattered additions are not.
        laid_out = by_subset.new_zeros((len(prefixes), int(lengths.max())))
        laid_out[owners, lasts] = by_subset
        return by_subset, laid_out.sum(dim=1), laid_out.sum(dim=0)

    def _new_moments(self, prefixes: Ints, n_last: int) -> Tensor:
        """By [prefix, last variable, class, items]."""
        (n_prefixes, depth), n_items = prefixes.shape, self._n_items
        # Above pairs, only the rows that have one item of the highest variable go into a product.
        selects = depth > 1
        n_masks = n_items ** (depth - selects)
        shape = len(self._class_ends) - 1, n_items if selects else 1
        counted = self._zeros(*shape, n_last * n_items, n_prefixes * n_masks)
        masked, n_used = (
            self._uploaded(prefixes[:, : depth - selects]),
            int(prefixes.max(initial=0)),
        )
        n_used = max(n_used + 1, n_last)
        at_once = max(1, MAX_ELEMENTS // max(n_prefixes * n_masks, n_used * n_items))
        for label, item in product(*map(range, shape)):
            rows = np.arange(*self._class_ends[label : label + 2])
            if selects:
                rows = rows[self._host_codes[prefixes[0, -1], rows] == item + 1]
            for part in self._uploaded(rows).split(at_once) if len(rows) else ():
                has_item = self._codes[:n_used, None, part] == self._states
                masks = has_item.new_ones((n_prefixes, 1, len(part)))
                for variables in masked.T:
                    masks = (masks[:, :, None] & has_item[variables, None]).flatten(1, 2)
                lower = has_item[:n_last].flatten(0, 1).float()
                counted[label, item] += (lower @ masks.flatten(0, 1).float().T).int()
        counted = counted.view(*shape, n_last, n_items, n_prefixes, n_masks)
        by_subset = counted.permute(4, 2, 0, 3, 5, 1)
        return by_subset.reshape(n_prefixes, n_last, shape[0], *[n_items] * (depth + 1))

    def _tables(self, members: list[Tensor], new: Tensor) -> Tensor:
        """By [subset, class, states], from the moments of the subsets' own subsets."""
        order = len(members)
        tables = self._zeros(*new.shape[:2], *[self._n_items + 1] * order)
        parts: list[tuple[tuple[int | slice, ...], int, Tensor]] = [
            ((), 0, torch.zeros_like(members[0]))
        ]
        for member in members:
            parts = [((*axes, 0), size, ranks) for axes, size, ranks in parts] + [
                ((*axes, slice(1, None)), size + 1, ranks + self._choose[size + 1, member])
                for axes, size, ranks in parts
            ]
        for axes, size, ranks in parts:
            tables[:, :, *axes] = new if size == order else self._moments[size][ranks]
        for axis in range(2, 2 + order):  # Turn "any state" into "the commonest state".
            tables.select(axis, 0).sub_(tables.narrow(axis, 1, self._n_items).sum(dim=axis))
        return tables

    def _uploaded(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self._device)

    def _zeros(self, *shape: int) -> Tensor:
        return torch.zeros(shape, dtype=torch.int32, device=self._device)
