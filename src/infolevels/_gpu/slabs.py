"""The sums from which the table of any pair or triple follows, made on a device as they are due."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.errors import InputError
from infolevels._gpu.layout import BLOCK_ROWS, STRIP, Layout, highest_member, round_up
from infolevels._gpu.product_kernels import gather, multiply

UPLOADED_AT_ONCE = 2**26
# For every launch. Triton 3.9 warns unless it is told, since its default is to change.
OPTIONS = {"enable_fp_fusion": True}

# Threads share the slabs, and Triton's interpreter is not safe on two of them.
_IS_FREE = threading.RLock()


@contextmanager
def working_on(device: str) -> Iterator[None]:
    """Triton launches on the thread's current device and stream, wherever its arguments are."""
    with _IS_FREE, torch.inference_mode(), ExitStack() as stack:
        if torch.device(device).type == "cuda":
            stack.enter_context(torch.cuda.device(device))
            stack.enter_context(torch.cuda.stream(torch.cuda.default_stream(device)))
        try:
            yield
        except torch.OutOfMemoryError as error:
            raise InputError(
                f"The device {device} ran out of memory. Free some, or leave out the device."
            ) from error


def upload_codes(
    read: Callable[[slice], Ints], n_rows: int, n_states: int, have_gap_planes: Flags, device: str
) -> Tensor:
    """By [row, variable], from `read(variables)`. A gap with no plane counts as the first state."""
    n, at_once = len(have_gap_planes), 1 + UPLOADED_AT_ONCE // n_rows
    with working_on(device):
        codes = torch.zeros((n_rows, round_up(n, STRIP)), dtype=torch.int8, device=device)
        gap_codes = torch.tensor(n_states * have_gap_planes, dtype=torch.int8, device=device)
        for start in range(0, n, at_once):
            some = slice(start, min(start + at_once, n))
            own = torch.tensor(np.ascontiguousarray(read(some), np.int8), device=device)
            codes[:, some] = torch.where(own < 0, gap_codes[some, None], own).T
    return codes


class Tiling(NamedTuple):
    HEIGHT: int
    WIDTH: int
    num_warps: int
    num_stages: int


def choose_tiling(device: str, *, is_weighted: bool) -> Tiling:
    """Weighted sums hold three tiles in registers. Only Hopper has memory for the widest."""
    if is_weighted:
        return Tiling(128, 64, 8, 4)
    return Tiling(128, 256, 8, 4) if _is_hopper(device) else Tiling(128, 128, 8, 3)


def _is_hopper(device: str) -> bool:
    return torch.device(device).type == "cuda" and torch.cuda.get_device_capability(device)[0] == 9


class Batch(NamedTuple):
    """Consecutive subsets whose slabs are filled."""

    first_rank: int
    n_subsets: int
    members: range  # their highest variables
    first_item: int  # of the slabs' band


class Slabs:
    """`sums` has each layer's slab for no head, and then the slabs by [head, plane, layer].

    Take `batches` while `working_on` the device. They only queue work there, and never wait for it.
    """

    def __init__(
        self, layout: Layout, codes: Tensor, rows: Ints, labels: Ints, weights: Floats | None = None
    ) -> None:
        """Each of `rows` is counted in the class of its label. `weights` are by [layer, class]."""
        self.layout, self.device, self._codes = layout, str(codes.device), codes
        self._is_weighted = weights is not None
        n_slabs = layout.n_layers * (1 + layout.n_heads * layout.n_planes)
        with working_on(self.device):
            self._rows, self._labels = self.upload(rows, np.int64), self.upload(labels, np.int32)
            self._weights = self.upload(np.empty(0) if weights is None else weights, np.float32)
            self._planes = codes.new_empty(
                (layout.n_blocks(layout.n_heads), layout.n_items, BLOCK_ROWS)
            )
            self.sums = codes.new_empty(
                (n_slabs, layout.slab_height, layout.n_items),
                dtype=torch.float32 if self._is_weighted else torch.int32,
            )
            self._first_block = self._gather(range(0))
            if layout.order == 3:
                self._multiply(self._first_block, self._slabs(range(0)), 0, layout.n_variables)

    def upload(self, array: np.ndarray, dtype: type[np.generic]) -> Tensor:
        """In C order, which the kernels assume and PyTorch would not impose."""
        with working_on(self.device):
            return torch.tensor(np.ascontiguousarray(array, dtype), device=self.device)

    def batches(self, order: int, first_rank: int, end_rank: int) -> Iterator[Batch]:
        """Each holds until the next is asked for. The slabs of triples serve their pairs too."""
        layout = self.layout
        end = highest_member(end_rank - 1, order) + 1
        at_once = layout.n_heads if order == 3 else layout.band
        for low in range(highest_member(first_rank, order), end, at_once):
            members, first_item = range(low, min(low + at_once, end)), 0
            if order == 3:
                self._multiply(self._gather(members), self._slabs(members), 0, members[-1])
            elif layout.order == 2:
                first_item = layout.first_item(low)
                self._multiply(self._first_block, self.sums, first_item, members.stop)
            start = max(first_rank, math.comb(low, order))
            stop = min(end_rank, math.comb(members.stop, order))
            yield Batch(start, stop - start, members, first_item)

    def single_counts(self) -> Ints:
        """By [variable, class, state], of the complete rows."""
        with working_on(self.device):
            layout, own = self.layout, self._slabs(range(0))[:, :2].cpu().numpy()
        n_items = round_up(layout.n_variables, STRIP) * layout.n_planes
        rarer = own[:, 1, :n_items].reshape(len(own), -1, layout.n_planes, STRIP).swapaxes(1, 2)
        rarer = rarer.reshape(len(own), layout.n_planes, -1)[..., : layout.n_variables]
        counts = np.hstack([own[:, :1, :1] - rarer.sum(axis=1, keepdims=True), rarer])
        return counts[:, : layout.n_states].transpose(2, 0, 1)

    def _slabs(self, heads: range) -> Tensor:
        n_layers = self.layout.n_layers
        if not heads:
            return self.sums[:n_layers]
        return self.sums[n_layers : n_layers * (1 + len(heads) * self.layout.n_planes)]

    def _sorted_rows(self, heads: range) -> tuple[Tensor, Tensor]:
        """The rows by segment, and where each segment starts. Those of no segment come last."""
        layout, segments, n_segments = self.layout, self._labels, self.layout.n_classes
        if heads:
            states = self._codes[:, heads.start : heads.stop][self._rows].T.int()
            places = torch.arange(len(heads), dtype=torch.int32, device=self.device)[:, None]
            segments = (places * layout.n_planes + states - 1) * layout.n_classes + self._labels
            n_segments *= len(heads) * layout.n_planes
            segments = segments.masked_fill_(states == 0, n_segments).flatten()
        segments, by_segment = segments.sort()
        numbers = torch.arange(n_segments + 1, dtype=torch.int32, device=self.device)
        return self._rows[by_segment % len(self._rows)], torch.searchsorted(segments, numbers)

    def _gather(self, heads: range) -> Tensor:
        """Fill the planes and the slabs' first two lines. Returns each segment's first block."""
        layout, (rows, first_row) = self.layout, self._sorted_rows(heads)
        sizes, n_blocks = first_row.diff(), layout.n_blocks(len(heads))
        ends = ((sizes + BLOCK_ROWS - 1) // BLOCK_ROWS).cumsum(0)
        first_block = torch.nn.functional.pad(ends, (1, 0))
        segments = torch.searchsorted(ends, torch.arange(n_blocks, device=self.device), right=True)
        margins = sizes.new_zeros((len(sizes), 2, layout.n_items), dtype=torch.int32)
        margins[:, 0, 0] = sizes
        n_strips = -(-(heads[-1] if heads else layout.n_variables) // STRIP)
        gather[(n_blocks * n_strips,)](
            self._codes, rows, first_row, first_block, segments, self._planes, margins, n_strips,
            len(sizes), self._codes.shape[1], layout.n_items, layout.n_planes, **OPTIONS,
        )  # fmt: skip
        if self._is_weighted:  # In float64, which neither autocast nor TF32 rounds.
            by_class = margins.view(-1, layout.n_classes, 2 * layout.n_items).double()
            margins = (self._weights.double() @ by_class).view(-1, 2, layout.n_items)
        self._slabs(heads)[:, :2] = margins
        return first_block

    def _multiply(self, first_block: Tensor, slabs: Tensor, first_item: int, n_below: int) -> None:
        """For the seconds from this item on, among the first `n_below` variables."""
        layout, tiling = self.layout, choose_tiling(self.device, is_weighted=self._is_weighted)
        n_items = round_up(n_below, STRIP) * layout.n_planes
        across, down = -(-n_items // tiling.WIDTH), -(-(n_items - first_item) // tiling.HEIGHT)
        multiply[across, down, len(slabs) // (1 + self._is_weighted)](
            self._planes, first_block, self._weights, slabs, first_item, layout.n_items,
            slabs.stride(0), layout.n_classes, layout.n_layers // 2, layout.n_planes,
            self._is_weighted, **tiling._asdict(), **OPTIONS,
        )  # fmt: skip
