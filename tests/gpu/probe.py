"""A kernel that shows what a device function of ours returns."""

import triton
import triton.language as tl

from infolevels._gpu.table_kernels import subsets_of_program


@triton.jit(do_not_specialize=["first_rank"])
def list_members(members, first_rank, n_subsets, ORDER: tl.constexpr):
    _, _, heads, seconds, lasts = subsets_of_program(first_rank, n_subsets, ORDER, 128)
    tl.store(members + tl.arange(0, 128), lasts)
    tl.store(members + tl.arange(128, 256), seconds)
    tl.store(members + tl.arange(256, 384), heads)
