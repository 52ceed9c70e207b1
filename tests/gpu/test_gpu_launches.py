"""What the interpreter cannot show: launches at full size, and offsets past 32 bits."""

import math
import mmap

import numpy as np
import pytest
import torch

pytest.importorskip("triton", reason="Triton is not installed; it is for Linux only")

from infolevels._gpu import scores, slabs
from infolevels._gpu.layout import BLOCK_ROWS, STRIP, Layout, round_up
from infolevels._gpu.product_kernels import gather, multiply

CUDA_GRID = 2**31 - 1, 65_535, 65_535


class Recorder(list):
    """Stands in for a kernel."""

    def __getitem__(self, grid):
        return lambda *arguments, **_: self.append((grid, arguments))


@pytest.mark.parametrize(
    ("order", "n_variables", "n_rows", "n_classes"),
    [(3, 2048, 131_072, 2), (3, 64, 2000, 1024), (2, 500_000, 10_000, 2)],
)
def test_a_large_search_stays_on_its_device(order, n_variables, n_rows, n_classes, monkeypatch):
    """A meta tensor has no values, so waiting for one raises, as does mixing it with the host's."""
    launches = Recorder()
    monkeypatch.setattr(slabs, "gather", launches)
    monkeypatch.setattr(slabs, "multiply", launches)
    monkeypatch.setattr(slabs, "_is_hopper", lambda _: True)
    sizes = {"order": order, "n_variables": n_variables, "n_rows": n_rows, "n_classes": n_classes}
    layout = Layout(**sizes, n_states=3, has_gaps=False, n_layers=2)
    codes = torch.empty((n_rows, round_up(n_variables, STRIP)), dtype=torch.int8, device="meta")
    rows, weights = np.arange(n_rows), np.ones((2, n_classes)) if n_classes > 2 else None
    own, scoring = slabs.Slabs(layout, codes, rows, rows % n_classes, weights), Recorder()
    lowest = n_variables - 1 - (layout.n_heads or layout.band)
    ranks = range(math.comb(lowest, order), math.comb(n_variables, order))
    with pytest.raises(RuntimeError, match="meta"):
        next(scores.Leaders(own, scoring).above(ranks, lambda: 0.0))
    first, second = (arguments[2] for _, arguments in scoring)  # Each launch's number of subsets.
    assert first + second == len(ranks)
    for grid, arguments in (*launches, *scoring):
        assert all(0 < size <= most for size, most in zip(grid, CUDA_GRID, strict=False))
        assert all(each.is_meta for each in arguments if isinstance(each, torch.Tensor))
    assert codes.nbytes + own._planes.nbytes + own.sums.nbytes <= layout.n_bytes


def sparse_zeros(device, dtype, *shape):
    """On the host, only the pages that are touched take memory."""
    if device == "cuda":
        return torch.zeros(shape, dtype=dtype, device=device)
    pages = mmap.mmap(-1, math.prod(shape) * dtype.itemsize)
    return torch.frombuffer(pages, dtype=dtype).view(shape)


def test_planes_past_two_gigabytes(device):
    """Those of 2,048 SNPs in 131,072 rows are. Here the third block starts at 2^31."""
    n_rows, n_items = 3 * BLOCK_ROWS, 2**23
    bits = np.random.default_rng(0).integers(2, size=(n_rows, STRIP))
    codes = torch.tensor(bits, dtype=torch.int8, device=device)
    rows, first_row, first_block, segments = (
        torch.tensor(each, device=device)
        for each in (range(n_rows), [0, 2 * BLOCK_ROWS, n_rows], [0, 2, 3], [0, 0, 1])
    )
    planes = sparse_zeros(device, torch.int8, 3, n_items, BLOCK_ROWS)
    margins = sparse_zeros(device, torch.int32, 2, 2, n_items)
    sums = sparse_zeros(device, torch.int32, 2 + STRIP, n_items)
    gather[(3,)](
        codes, rows, first_row, first_block, segments, planes, margins, 1, 2, STRIP, n_items, 1,
        **slabs.OPTIONS,
    )  # fmt: skip
    multiply[1, 1, 1](
        planes, first_block[1:], sums, sums, 0, n_items, sums.numel(), 1, 0, 1, False, STRIP, STRIP,
        **slabs.OPTIONS,
    )  # fmt: skip
    last = bits[2 * BLOCK_ROWS :]
    assert planes[2, :STRIP].tolist() == last.T.tolist()
    assert sums[2:, :STRIP].tolist() == (last.T @ last).tolist()
