"""Triton kernels that score some subsets each, and list the scores or keep only the leaders.

The scores are those of `_kernels/screening.py` and `_kernels/interaction_screen.py`.
"""

import triton
import triton.language as tl

from infolevels._gpu.table_kernels import (
    HEAD,
    LAST,
    SECOND,
    load_table,
    locate,
    subsets_of_program,
    sum_cells,
    sum_out,
    summed_entropy,
)
from infolevels._kernels import interactions, scores

GAIN, INFORMATION = tl.constexpr(scores.GAIN), tl.constexpr(scores.INFORMATION)
CONNECTED, SIZE_OF_SUM = tl.constexpr(scores.CONNECTED), tl.constexpr(scores.SIZE_OF_SUM)
# One more kind of score: the subset's entropy, or the target's given it.
ENTROPY = tl.constexpr(-1)
PRIOR_VARIANCE = tl.constexpr(interactions.PRIOR_VARIANCE)

# Triton would compile again whenever one of these became 1 or a multiple of 16.
_VARYING = [
    "first_rank",
    "n_subsets",
    "first_member",
    "n_layers",
    "n_rows",
    "n_variables",
    "box_size",
]


@triton.jit(do_not_specialize=_VARYING)
def list_shares(
    slabs: tl.tensor, first_rank: tl.tensor, n_subsets: tl.tensor, first_member: tl.tensor,
    first_item: tl.tensor, n_items: tl.tensor, slab_size: tl.tensor, n_layers: tl.tensor,
    cell_logs: tl.tensor, whole_logs: tl.tensor, boxes: tl.tensor, box_size: tl.tensor,
    n_variables: tl.tensor, ORDER: tl.constexpr, N_STATES: tl.constexpr, N_PLANES: tl.constexpr,
    DEPTH: tl.constexpr, SIDE: tl.constexpr, AT_ONCE: tl.constexpr, HAS_TARGET: tl.constexpr,
) -> None:  # fmt: skip
    """What a subset adds to each member's sum: its entropy or, among gaps, the member's gains.

    There is a box for each member, from the highest down. It has an axis for each member in the
    same order, and the first counts from `first_member`. With no complete row, the gains are NaN.
    """
    _, is_real, heads, seconds, lasts = subsets_of_program(first_rank, n_subsets, ORDER, AT_ONCE)
    heads -= first_member
    sums = locate(
        slabs, heads, seconds, lasts, first_item, n_items, slab_size, n_layers, N_PLANES, DEPTH,
        SIDE,
    )  # fmt: skip
    pooled = _pooled(sums, slab_size, n_layers, N_STATES, N_PLANES)
    total = sum_cells(pooled)
    formula = total, tl.load(whole_logs + total), cell_logs, cell_logs
    HAS_GAPS: tl.constexpr = N_PLANES == N_STATES
    entropies = _entropies(
        sums, slab_size, n_layers, pooled, formula, N_STATES, N_PLANES, HAS_TARGET,
        GAIN if HAS_GAPS else ENTROPY, True,
    )  # fmt: skip
    joint, no_head, no_second, no_last = entropies
    if not HAS_GAPS:
        shares = joint, joint, joint
    elif HAS_TARGET:
        shares = no_head - joint, no_second - joint, no_last - joint
    else:
        gains = _pair_gains(entropies, _alone(pooled, formula, True))
        if ORDER == 3:
            shares = gains[1] + gains[2], gains[0] + gains[2], gains[0] + gains[1]
        else:
            shares = gains[0], gains[0], gains[0]
    lines = heads * n_variables + seconds if ORDER == 3 else seconds - first_member
    for member in tl.static_range(ORDER):
        own = boxes + member * box_size.to(tl.int64) + lines * n_variables + lasts
        tl.store(own, shares[3 - ORDER + member] / total.to(tl.float64), mask=is_real)


@triton.jit(do_not_specialize=_VARYING)
def screen_scores(
    slabs: tl.tensor, first_rank: tl.tensor, n_subsets: tl.tensor, first_member: tl.tensor,
    first_item: tl.tensor, n_items: tl.tensor, slab_size: tl.tensor, n_layers: tl.tensor,
    floor: tl.tensor, n_kept: tl.tensor, kept_ranks: tl.tensor, kept_bounds: tl.tensor,
    cell_logs: tl.tensor, whole_logs: tl.tensor, excesses: tl.tensor, weights: tl.tensor,
    margin: tl.tensor, n_rows: tl.tensor, ORDER: tl.constexpr, N_STATES: tl.constexpr,
    N_PLANES: tl.constexpr, DEPTH: tl.constexpr, SIDE: tl.constexpr, AT_ONCE: tl.constexpr,
    ROOM: tl.constexpr, HAS_TARGET: tl.constexpr, KIND: tl.constexpr, MIN_ROWS: tl.constexpr,
    MAX_SEEN_ONCE: tl.constexpr,
) -> None:  # fmt: skip
    """Keep the subsets whose bounds, times their share of the `n_rows`, reach the floor.

    A program whose float32 bounds come within `margin` of it works them out again in float64.
    Among gaps, a subset that may be unresolved has an infinite bound, since a scan reports those.
    """
    ranks, is_real, heads, seconds, lasts = subsets_of_program(
        first_rank, n_subsets, ORDER, AT_ONCE
    )
    sums = locate(
        slabs, heads - first_member, seconds, lasts, first_item, n_items, slab_size, n_layers,
        N_PLANES, DEPTH, SIDE,
    )  # fmt: skip
    pooled = _pooled(sums, slab_size, n_layers, N_STATES, N_PLANES)
    total, least, n_rows = sum_cells(pooled), tl.load(floor), n_rows.to(tl.float64)
    is_doubtful = total < 0
    if N_PLANES == N_STATES:
        once = sum_cells((pooled == 1).to(tl.int32))
        if HAS_TARGET:
            once *= 0
            for layer in range(n_layers):
                table = load_table(sums + layer * slab_size.to(tl.int64), N_STATES, N_PLANES)
                once += sum_cells((table == 1).to(tl.int32))
        is_doubtful = (total < MIN_ROWS) | (once + 0.5 > MAX_SEEN_ONCE * total)
    formula = total, tl.load(whole_logs + total), cell_logs, excesses
    rough = _summed_score(
        sums, slab_size, n_layers, pooled, formula, weights, N_STATES, N_PLANES, HAS_TARGET, KIND,
        False,
    )  # fmt: skip
    is_close = is_doubtful | (rough.to(tl.float64) >= (least - margin) * n_rows)
    if tl.sum(is_close.to(tl.int32), 0) > 0:
        summed = _summed_score(
            sums, slab_size, n_layers, pooled, formula, weights, N_STATES, N_PLANES, HAS_TARGET,
            KIND, True,
        )  # fmt: skip
        bounds = tl.where(is_doubtful, float("inf"), summed / n_rows)
        _keep(ranks, bounds, is_real & (bounds >= least), n_kept, kept_ranks, kept_bounds, ROOM)


@triton.jit(do_not_specialize=_VARYING)
def screen_interactions(
    slabs: tl.tensor, first_rank: tl.tensor, n_subsets: tl.tensor, first_member: tl.tensor,
    first_item: tl.tensor, n_items: tl.tensor, slab_size: tl.tensor, n_layers: tl.tensor,
    floor: tl.tensor, n_kept: tl.tensor, kept_ranks: tl.tensor, kept_bounds: tl.tensor,
    skews: tl.tensor, ORDER: tl.constexpr, N_STATES: tl.constexpr, N_PLANES: tl.constexpr,
    DEPTH: tl.constexpr, SIDE: tl.constexpr, AT_ONCE: tl.constexpr, ROOM: tl.constexpr,
) -> None:  # fmt: skip
    """Keep those for which √explained - √freedom, beyond each margin, reaches the floor."""
    ranks, is_real, heads, seconds, lasts = subsets_of_program(
        first_rank, n_subsets, ORDER, AT_ONCE
    )
    sums = locate(
        slabs, heads - first_member, seconds, lasts, first_item, n_items, slab_size, n_layers,
        N_PLANES, DEPTH, SIDE,
    )  # fmt: skip
    # By [axis that is summed out, subset]. The fourth line is spare, as is a pair's first.
    axes = tl.arange(0, 4)[:, None]
    gains, freedoms = tl.zeros((4, AT_ONCE), tl.float32), tl.zeros((4, AT_ONCE), tl.float32)
    for statistic in range(n_layers // 2):
        own, skew = sums + 2 * statistic * slab_size.to(tl.int64), tl.load(skews + statistic)
        totals = load_table(own, N_STATES, N_PLANES)
        variances = load_table(own + slab_size, N_STATES, N_PLANES)
        explained, freedom = _explained(totals, variances, skew)
        for axis in tl.static_range(3 - ORDER, 3):
            less, fewer = _explained(
                sum_out(totals, 1 << axis), sum_out(variances, 1 << axis), skew
            )
            gains += tl.where(axes == axis, (explained - less)[None, :], 0.0)
            freedoms += tl.where(axes == axis, (freedom - fewer)[None, :], 0.0)
    by_axis = tl.sqrt(tl.maximum(gains, 0.0)) - tl.sqrt(tl.maximum(freedoms, 0.0))
    by_axis = tl.where((axes >= 3 - ORDER) & (axes < 3), by_axis, float("inf"))
    bounds = tl.min(by_axis, 0).to(tl.float64)
    is_kept = is_real & (bounds >= tl.load(floor))
    _keep(ranks, bounds, is_kept, n_kept, kept_ranks, kept_bounds, ROOM)


@triton.jit
def _explained(totals: tl.tensor, variances: tl.tensor, skew: tl.tensor) -> "tuple[tl.tensor, ...]":
    """With its freedom. The divisor is `_kernels.interactions.deviance_scale`."""
    inverse = 1 / (tl.maximum(variances + skew * (1 / 3) * totals, variances / 2) + PRIOR_VARIANCE)
    return sum_cells(totals * totals * inverse), sum_cells(variances * inverse)


@triton.jit
def _pooled(
    sums: tl.tensor, slab_size: tl.tensor, n_layers: tl.tensor, N_STATES: tl.constexpr,
    N_PLANES: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    pooled = tl.zeros(sums.shape, tl.int32)
    for layer in range(n_layers):
        pooled += load_table(sums + layer * slab_size.to(tl.int64), N_STATES, N_PLANES)
    return pooled


@triton.jit
def _summed_score(
    sums: tl.tensor, slab_size: tl.tensor, n_layers: tl.tensor, pooled: tl.tensor,
    formula: "tuple[tl.tensor, ...]", weights: tl.tensor, N_STATES: tl.constexpr,
    N_PLANES: tl.constexpr, HAS_TARGET: tl.constexpr, KIND: tl.constexpr, IS_EXACT: tl.constexpr,
) -> tl.tensor:  # fmt: skip
    """A bound on the score, times the complete rows."""
    entropies = _entropies(
        sums, slab_size, n_layers, pooled, formula, N_STATES, N_PLANES, HAS_TARGET, KIND, IS_EXACT
    )
    joint, no_head, no_second, no_last = entropies
    IS_TRIPLE: tl.constexpr = pooled.shape[0] > 1
    if HAS_TARGET:
        score = tl.minimum(no_second, no_last) - joint
        if IS_TRIPLE:
            score = tl.minimum(score, no_head - joint)
    else:
        alone = _alone(pooled, formula, IS_EXACT)
        head, second, last = alone
        if KIND == CONNECTED:
            score, given_second, given_last = _pair_gains(entropies, alone)
            if IS_TRIPLE:
                score = tl.minimum(score, tl.minimum(given_second, given_last))
        elif KIND == GAIN:
            score = tl.minimum(second + no_second, last + no_last) - joint
            if IS_TRIPLE:
                score = tl.minimum(score, head + no_head - joint)
        else:
            without = no_second + no_last
            if IS_TRIPLE:
                without += no_head
            score = tl.load(weights) * joint + tl.load(weights + 1) * without
            score += tl.load(weights + 2) * (head + second + last)
            if KIND == SIZE_OF_SUM:
                score = tl.abs(score)
    return score


@triton.jit
def _pair_gains(
    entropies: "tuple[tl.tensor, ...]", alone: "tuple[tl.tensor, ...]"
) -> "tuple[tl.tensor, ...]":
    """What two members share given the third: the head, the second or the last."""
    joint, no_head, no_second, no_last = entropies
    return (
        (no_second - joint) + (no_last - alone[0]),
        (no_head - joint) + (no_last - alone[1]),
        (no_head - joint) + (no_second - alone[2]),
    )


@triton.jit
def _alone(
    table: tl.tensor, formula: "tuple[tl.tensor, ...]", IS_EXACT: tl.constexpr
) -> "tuple[tl.tensor, ...]":
    return (
        summed_entropy(table, SECOND | LAST, formula, IS_EXACT),
        summed_entropy(table, HEAD | LAST, formula, IS_EXACT),
        summed_entropy(table, HEAD | SECOND, formula, IS_EXACT),
    )


@triton.jit
def _entropies(
    sums: tl.tensor, slab_size: tl.tensor, n_layers: tl.tensor, pooled: tl.tensor,
    formula: "tuple[tl.tensor, ...]", N_STATES: tl.constexpr, N_PLANES: tl.constexpr,
    HAS_TARGET: tl.constexpr, KIND: tl.constexpr, IS_EXACT: tl.constexpr,
) -> "tuple[tl.tensor, ...]":  # fmt: skip
    """As `_entropies_of_table`. With a target, each is the target's given those members."""
    joint, no_head, no_second, no_last = _entropies_of_table(pooled, formula, KIND, IS_EXACT)
    if HAS_TARGET:
        joint, no_head, no_second, no_last = -joint, -no_head, -no_second, -no_last
        for layer in range(n_layers):
            table = load_table(sums + layer * slab_size.to(tl.int64), N_STATES, N_PLANES)
            own = _entropies_of_table(table, formula, KIND, IS_EXACT)
            joint, no_head = joint + own[0], no_head + own[1]
            no_second, no_last = no_second + own[2], no_last + own[3]
    return joint, no_head, no_second, no_last


@triton.jit
def _entropies_of_table(
    table: tl.tensor, formula: "tuple[tl.tensor, ...]", KIND: tl.constexpr, IS_EXACT: tl.constexpr
) -> "tuple[tl.tensor, ...]":
    """Of the whole table, and then of what the score compares it with, for each axis."""
    joint = summed_entropy(table, 0, formula, IS_EXACT)
    if KIND == ENTROPY:
        no_head, no_second, no_last = joint, joint, joint
    elif KIND == INFORMATION:
        alone = summed_entropy(table, HEAD | SECOND | LAST, formula, IS_EXACT)
        no_head, no_second, no_last = alone, alone, alone
    else:
        no_head = summed_entropy(table, HEAD, formula, IS_EXACT)
        no_second = summed_entropy(table, SECOND, formula, IS_EXACT)
        no_last = summed_entropy(table, LAST, formula, IS_EXACT)
    return joint, no_head, no_second, no_last


@triton.jit
def _keep(
    ranks: tl.tensor, bounds: tl.tensor, is_kept: tl.tensor, n_kept: tl.tensor,
    kept_ranks: tl.tensor, kept_bounds: tl.tensor, ROOM: tl.constexpr,
) -> None:  # fmt: skip
    """Append them while there is room. `n_kept` counts on, so that an overflow shows."""
    flags = is_kept.to(tl.int32)
    n_new = tl.sum(flags, 0)
    if n_new > 0:
        places = tl.atomic_add(n_kept, n_new.to(tl.int64), sem="relaxed") + tl.cumsum(flags, 0) - 1
        tl.store(kept_ranks + places, ranks, mask=is_kept & (places < ROOM))
        tl.store(kept_bounds + places, bounds, mask=is_kept & (places < ROOM))
