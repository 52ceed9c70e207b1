"""Entropies of all subsets of one size, from bitmaps. `bitmaps` defines items, pivots and segments.

A subset's table follows from the *moments* of its items: the numbers of rows that have all of some
items. Only the moments that involve every one of its variables need counting, since the rest were
stored at lower orders. `moments` and `bit_scores` turn them into entropies.

From its highest variable down, a subset consists of a pivot if there are any, the variables of its
*head*, a *second* (second lowest) variable and a *last* one. All but the last are its *prefix*.
Subsets with the same prefix have consecutive ranks, and form a *run*. All but the second and the
last are its *stem*, whose runs are tabulated together.

Heads are visited depth first. For each choice of one item from each variable of a head, a *list*
holds the AND of their bitmaps, as just the words that are not empty. Under a head, a *band* of
consecutive second items is counted against every last item, in *tiles* of eight by eight items.
"""

from typing import NamedTuple

import numpy as np

from infolevels._core.arrays import Floats, Ints, Words, aligned
from infolevels._core.jit import bare_kernel, helper
from infolevels._kernels.bit_scores import score_bits
from infolevels._kernels.bitmaps import STRIP_WORDS, Bitmaps
from infolevels._kernels.moments import (
    MAX_PAIRS,
    Moments,
    Stem,
    keep_complete,
    list_cells,
    score_run,
    tabulate_stem,
)
from infolevels._kernels.nibble_tables import BAND_TILES, count_first_blocks
from infolevels._kernels.popcount import LANES, count_tile
from infolevels._kernels.subsets import advance, set_subset
from infolevels._kernels.table_gains import GainTables, add_gains

u64 = np.uint64


class Sizes(NamedTuple):
    """Upper bounds on the scratch space that any subset needs."""

    cells: int  # of a prefix
    lists: int  # choices of one item for each variable of a head
    masks: int  # words in all those lists
    band: int  # items, in whole tiles


class Scratch(NamedTuple):
    """Working arrays. They are made in Python, since allocation slows a kernel's compiling."""

    # At each depth of the head: by list and then segment, the words that are not empty.
    words: Ints
    masks: Words
    bounds: Ints
    n_lists: Ints
    tiles: Words
    places: Ints | None  # See `nibble_tables`.
    counted: Ints
    tables: Ints
    ranks: Ints
    cells: Ints
    scores: Floats  # zeros between stems
    members: Ints
    prefix: Ints


def new_scratch(
    bitmaps: Bitmaps, n_classes: int, n_slots: int, n_items: int, order: int, depth: int,
    n_variables: int, sizes: Sizes, places: Ints | None,
) -> Scratch:  # fmt: skip
    """For heads of `depth` variables."""
    n_words, n_segments = bitmaps.bits.shape[1], len(bitmaps.first_word) - 1
    words = np.empty((depth + 1, sizes.masks + 1), np.int32)
    masks = np.empty(words.shape, np.uint64)
    bounds = np.zeros((depth + 1, sizes.lists * n_segments + 1), np.int32)
    words[0, :n_words], masks[0, :n_words] = np.arange(n_words), ~u64(0)
    bounds[0, : n_segments + 1] = bitmaps.first_word
    # With an odd number of tiles a row, a tile's rows do not evict each other from the cache.
    width, n_rows = LANES * ((n_items // LANES + 2) | 1), (n_classes + 1) * sizes.cells
    return Scratch(
        words, masks, bounds, np.ones(depth + 1, np.int64),
        tiles=aligned((BAND_TILES * STRIP_WORDS, LANES), np.uint64),
        places=places,
        counted=aligned((n_classes * n_slots, sizes.lists * sizes.band, width), np.int32),
        tables=aligned((MAX_PAIRS + 2 * n_rows * (n_items + 3 * LANES),), np.int32),
        ranks=np.zeros((sizes.cells, 4), np.int64),
        cells=np.empty((n_rows, 2), np.int64),
        scores=np.zeros(MAX_PAIRS + n_variables),
        members=np.empty(depth + 1, np.int64),
        prefix=np.empty(order - 1, np.int64),
    )  # fmt: skip


@bare_kernel
def sum_scores(
    bitmaps: Bitmaps, moments: Moments, terms: Floats, splits: Floats | None, n_binary: int,
    has_target: bool, first_pivot: int, n_pivots: int, start: int, stop: int, band: int,
    scratch: Scratch, among_gaps: GainTables | None, sums: Floats, listed: Floats,
    first_ranks: Ints,
) -> tuple[int, int]:  # fmt: skip
    """Add to each variable's sum the scores of its subsets within steps [start, stop).

    A score is the subset's entropy, or the target's given the subset. A step is a head with a
    second variable, in rank order. Unless `listed` is empty, it gets every subset's score, and
    `first_ranks` the first rank of each run. Returns the numbers of scores and runs so listed.

    `among_gaps`, a variable's score is its gains within the subset, and nothing is listed.
    `splits`, from `bit_scores`, speed up the first `n_binary` variables, which have two states.
    """
    (
        words, masks, bounds, n_lists, tiles, places, counted, tables, ranks, cells, scores,
        members, prefix,
    ) = scratch  # fmt: skip
    first_item, n_segments = moments.first_item, len(bitmaps.first_word) - 1
    end_pivot, depth = first_pivot + n_pivots, len(members) - 1
    n_walked = end_pivot - 1 if n_pivots else len(sums)
    set_subset(members, start, moments.choose)
    unchanged, n_listed, n_runs = 0, 0, 0
    while start < stop:
        for position in range(depth + 1):
            prefix[position] = members[position] + 1  # Variable 0 has none below it.
        for level in range(unchanged, depth):
            low, high = first_item[prefix[depth - level]], first_item[prefix[depth - level] + 1]
            _narrow(
                bitmaps.bits, low, high, level, n_lists[level], n_segments, words, masks, bounds
            )
            n_lists[level + 1] = n_lists[level] * (high - low)

        first = prefix[0]
        end, limit = first + 1, min(prefix[1] if depth else n_walked, first + stop - start)
        base = first_item[first] // LANES * LANES
        while end < limit and first_item[end + 1] <= base + band:
            end += 1
        if not moments.is_complete:
            _count_band(
                bitmaps, words[depth], masks[depth], bounds[depth], n_lists[depth],
                first_item[first], first_item[end], first_item[end - 1], band, tiles, places,
                counted,
            )  # fmt: skip

        lowest = max(first_pivot, prefix[depth] + 1) if n_pivots else end_pivot - 1
        for pivot in range(lowest, end_pivot):
            prefix[0], first_slot, n_seconds = first, 0, end
            if n_pivots:
                prefix[depth + 1], n_seconds = pivot, min(end, pivot)
                first_slot = first_item[pivot] - first_item[first_pivot]
            while prefix[0] < n_seconds:
                stem = tabulate_stem(
                    prefix, n_seconds, moments, counted, first_slot, -base, band, n_lists[depth],
                    has_target, tables, ranks,
                )  # fmt: skip
                if among_gaps is not None:
                    _add_gains(tables, stem, prefix, first_item, cells, among_gaps, sums)
                else:
                    _score_stem(tables, stem, first_item, terms, splits, n_binary, cells, scores)
                    stem_sum, at = 0.0, u64(0)
                    for second in range(u64(stem.first), u64(stem.end)):
                        run_sum = 0.0
                        for last in range(second):
                            score, scores[at + last] = scores[at + last], 0.0
                            sums[last] += score
                            run_sum += score
                            if len(listed):
                                listed[u64(n_listed) + last] = score
                        sums[second] += run_sum
                        stem_sum, at = stem_sum + run_sum, at + second
                        if len(listed):
                            prefix[0], rank = second, 0
                            for position in range(len(prefix)):
                                rank += moments.choose[position + 2, u64(prefix[position])]
                            first_ranks[n_runs] = rank
                            n_listed, n_runs = n_listed + prefix[0], n_runs + 1
                    for position in range(1, len(prefix)):
                        sums[u64(prefix[position])] += stem_sum
                prefix[0] = stem.end
        start += end - first
        members[0] = end - 2
        unchanged = advance(members)
    return n_listed, n_runs


@helper
def _score_stem(
    tables: Ints, stem: Stem, first_item: Ints, terms: Floats, splits: Floats | None,
    n_binary: int, cells: Ints, scores: Floats,
) -> None:  # fmt: skip
    """Add its subsets' scores, run after run, to `scores`.

    The target's entropy given a subset is that with the classes apart less that with them pooled.
    """
    first_row, end_row, sign = 0, stem.n_apart, 1.0
    while first_row < stem.n_rows:
        if splits is not None and stem.end <= n_binary:
            score_bits(tables, stem, first_row, end_row, sign, terms, splits, cells, scores)
        else:
            at = 0
            for second in range(stem.first, stem.end):
                n_cells = list_cells(tables, stem, first_row, end_row, second, first_item, cells)
                score_run(tables, cells, n_cells, first_item, second, sign, terms, scores, at)
                at += second
        first_row, end_row, sign = end_row, stem.n_rows, -1.0


@helper
def _add_gains(
    tables: Ints, stem: Stem, prefix: Ints, first_item: Ints, cells: Ints, run: GainTables,
    sums: Floats,
) -> None:  # fmt: skip
    for second in range(stem.first, stem.end):
        prefix[0] = second
        n_cells = list_cells(tables, stem, 0, stem.n_apart, second, first_item, cells)
        size = keep_complete(tables, cells, n_cells, prefix, first_item, run)
        add_gains(run, size, prefix, 0, second, sums)


@helper
def _narrow(
    bits: Words, low: int, high: int, level: int, n_lists: int, n_segments: int,
    words: Ints, masks: Words, bounds: Ints,
) -> None:  # fmt: skip
    """AND each list at `level` with each of the items [low, high), into the next level."""
    end, n_done = u64(0), 0
    here, below = u64(level), u64(level + 1)
    for parent in range(n_lists):
        for item in range(low, high):
            block, lane = u64(item // LANES), u64(item % LANES)
            for segment in range(u64(parent * n_segments), u64((parent + 1) * n_segments)):
                for t in range(u64(bounds[here, segment]), u64(bounds[here, segment + u64(1)])):
                    word = words[here, t]
                    mask = masks[here, t] & bits[block, u64(word), lane]
                    words[below, end], masks[below, end] = word, mask
                    end += u64(mask != 0)
                n_done += 1
                bounds[below, u64(n_done)] = end


@helper
def _count_band(
    bitmaps: Bitmaps, words: Ints, masks: Words, bounds: Ints, n_lists: int,
    low: int, high: int, n_lower: int, band: int, tiles: Words, places: Ints | None, counted: Ints,
) -> None:  # fmt: skip
    """The moments of each list with each of the items [low, high) and each of the first `n_lower`.

    They go to `counted[slot, list * band + item - base, lower item]`, where the base is the first
    item of the block that `low` is in.
    """
    bits, first_word, first_slot, slots = bitmaps
    n_segments, n_blocks = len(first_word) - 1, (n_lower + LANES - 1) // LANES
    first_tile, end_tile = low // LANES, (high + LANES - 1) // LANES
    for head in range(n_lists):
        first_row, bound = head * band - first_tile * LANES, head * n_segments
        for slot in range(u64(len(counted))):
            for row in range(u64(first_row + low), u64(first_row + high)):
                for column in range(u64(n_blocks * LANES)):
                    counted[slot, row, column] = 0
        first = 0
        while first < n_segments:  # As many segments at a time as fit the cache.
            end, start = first + 1, bounds[bound + first]
            while end < n_segments and bounds[bound + end + 1] - start <= STRIP_WORDS:
                end += 1
            stop = bounds[bound + end]
            for lowest in range(first_tile, end_tile, BAND_TILES):
                highest = min(lowest + BAND_TILES, end_tile)
                for tile in range(lowest, highest):
                    line = (tile - lowest) * STRIP_WORDS - start
                    for t in range(start, stop):
                        word, mask = u64(words[u64(t)]), masks[u64(t)]
                        for lane in range(u64(LANES)):
                            tiles[u64(line + t), lane] = mask & bits[u64(tile), word, lane]
                n_done = 0
                if places is not None:
                    place = (
                        min(n_blocks, highest), first, end, max(low, lowest * LANES),
                        min(high, highest * LANES), lowest, bound, first_row,
                    )  # fmt: skip
                    n_done = count_first_blocks(
                        bits, tiles, words, bounds, first_slot, slots, counted, places, place
                    )
                for block in range(n_done, min(n_blocks, highest)):
                    for tile in range(max(lowest, block), highest):
                        place = (
                            block, first, end, max(low - tile * LANES, 0),
                            min(high - tile * LANES, LANES), (tile - lowest) * STRIP_WORDS - start,
                            bound, first_row + tile * LANES,
                        )  # fmt: skip
                        count_tile(bits, tiles, words, bounds, first_slot, slots, counted, place)
            first = end
