"""The sizes of a device's arrays, and the steps of its work. All follow from the data's shape."""

import math
from bisect import bisect_right
from dataclasses import dataclass

import numpy as np

from infolevels._core.workload import Workload

BLOCK_ROWS = 128
# Items go by [strip of so many variables, plane, variable], so that neighbours load together.
STRIP = 32
# Every tile's sides divide this, so that a product needs no mask.
ITEM_MULTIPLE = 256
MAX_STATES, MAX_VARIABLES, MAX_CLASSES = 15, 2**20, 1024
MAX_GRID_DEPTH = 65_535
# For the heads of one launch, or for the band of seconds of a launch of pairs.
BATCH_BYTES = 2**32
BYTES_PER_SORTED_ROW = 48

# Assumed for an H100, and not measured. They size chunks, and change no result.
SECONDS_PER_PRODUCT, SECONDS_PER_CELL, SECONDS_PER_CHUNK = 1.5e-15, 4e-12, 5e-3


@dataclass(frozen=True, kw_only=True)
class Layout:
    order: int
    n_variables: int
    n_states: int  # of the widest variable
    has_gaps: bool
    n_rows: int  # each as often as it is counted
    n_classes: int
    n_layers: int

    @property
    def n_planes(self) -> int:
        return self.n_states - 1 + self.has_gaps

    @property
    def n_items(self) -> int:
        return self.items_below(self.n_variables)

    def items_below(self, variable: int) -> int:
        """Enough to cover the variables before this one."""
        return round_up(round_up(variable, STRIP) * self.n_planes, ITEM_MULTIPLE)

    def first_item(self, variable: int) -> int:
        """Where a band that starts at this variable does."""
        return variable // STRIP * STRIP * self.n_planes // ITEM_MULTIPLE * ITEM_MULTIPLE

    @property
    def band(self) -> int:
        """How many seconds a launch takes at most."""
        if self.order == 3:
            return self.n_variables
        each = 4 * self.n_layers * self.n_planes * self.n_items + 16 * self.n_variables
        return min(self.n_variables, max(1, BATCH_BYTES // (each * STRIP)) * STRIP)

    @property
    def slab_height(self) -> int:
        """A line for the total and one for single items, and then one for each item of a band."""
        return 2 + min(self.n_items, self.items_below(self.band + STRIP) + ITEM_MULTIPLE)

    @property
    def n_heads(self) -> int:
        """How many a launch takes at most."""
        if self.order == 2:
            return 0
        deepest = MAX_GRID_DEPTH // (self.n_planes * max(self.n_layers, self.n_classes))
        return max(1, min(self.n_variables - 2, deepest, BATCH_BYTES // self._bytes_per_head))

    def n_blocks(self, n_heads: int) -> int:
        """The most that the segments of so many heads, or of no head, can fill."""
        n_segments = self.n_classes * max(1, n_heads * self.n_planes)
        return max(1, n_heads) * self.n_rows // BLOCK_ROWS + n_segments

    def runs_on(self, device: str) -> bool:
        from infolevels._gpu.support import usable_bytes

        is_small = self.n_states <= MAX_STATES and self.n_variables <= MAX_VARIABLES
        if self.order not in (2, 3) or not is_small or self.n_classes > MAX_CLASSES:
            return False
        return self.n_bytes <= usable_bytes(device)

    @property
    def n_bytes(self) -> int:
        """Of the device's memory, for the table and one launch."""
        codes = self.n_rows * round_up(self.n_variables, STRIP)
        batch = self.n_heads * self._bytes_per_head or self._bytes_to_gather(0)
        return codes + self._bytes_to_score(1) + batch

    def workload(self) -> Workload:
        """A step is a *prefix*: the subsets that differ only in their last variable."""
        n, n_cells = self.n_variables, (self.n_layers + 1) * self.n_states**self.order
        each = SECONDS_PER_PRODUCT * self.n_rows * self.n_planes**2 + SECONDS_PER_CELL * n_cells
        if self.order == 3:  # A chunk that ended within a head would repeat its products.
            n_steps = np.arange(1, n - 1)
            n_subsets = n_steps * (n_steps + 1) / 2
        else:
            edges = np.unique(np.arange(0, n + ITEM_MULTIPLE, ITEM_MULTIPLE).clip(1, n))
            n_steps, n_subsets = np.diff(edges), np.diff(edges * (edges - 1) / 2)
        return Workload(
            int(n_steps.sum()),
            float(each * n_subsets.sum()),
            chunk_set_up_seconds=SECONDS_PER_CHUNK,
            stretches=(n_steps, each * n_subsets),
        )

    @property
    def _bytes_per_head(self) -> int:
        return self._bytes_to_gather(1) + self._bytes_to_score(self.n_planes)

    def _bytes_to_gather(self, n_heads: int) -> int:
        return self.n_blocks(n_heads) * BLOCK_ROWS * (self.n_items + BYTES_PER_SORTED_ROW)

    def _bytes_to_score(self, n_slabs_a_layer: int) -> int:
        """With room to list what every subset adds to each of its members."""
        slabs = 4 * n_slabs_a_layer * self.n_layers * self.slab_height * self.n_items
        return slabs + 8 * self.order * self.band * self.n_variables


def first_rank(step: int, order: int) -> int:
    """Of the subsets with this prefix, as `Layout.workload` numbers them."""
    if order == 2:
        return math.comb(step + 1, 2)
    head = highest_member(step, 2)
    return math.comb(head + 1, 3) + first_rank(step - math.comb(head, 2), 2)


def highest_member(rank: int, order: int) -> int:
    return bisect_right(range(MAX_VARIABLES + 1), rank, key=lambda n: math.comb(n, order)) - 1


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
