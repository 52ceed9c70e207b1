"""Ways to walk over subsets by refining partitions.

The *gain* of a variable is what it tells about a *focus* variable beyond a *context*:
I(focus; variable | context), on the rows that are complete on all three.
"""

from typing import cast

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._kernels.partition import (
    CountTerms,
    Partitions,
    RowLists,
    new_partitions,
    refine,
)
from infolevels._kernels.subsets import advance, subset_at

# Numba compiles a function afresh for each literal argument. These have ordinary types.
YES, NO = cast(list[bool], np.array([True, False]))
SLOT_0, SLOT_1, SLOT_2 = cast(list[int], np.arange(3))


@kernel
def sum_entropies(
    lists: RowLists, terms: CountTerms, choose: Ints, n_variables: int, order: int,
    given: int, start: int, stop: int,
) -> Floats:  # fmt: skip
    """For each variable, the summed entropy of its subsets that rank in [start, stop).

    If `given` is not -1, the entropies are joint with that variable. There must be no gaps.
    """
    parts = new_partitions(lists.counts, order + 1)
    entropies = np.zeros(order + 1, np.float64)
    if given >= 0:
        entropies[0] = refine(parts, SLOT_0, SLOT_0, lists, given, terms, YES, NO)
    sums = np.zeros(n_variables, np.float64)
    members = subset_at(start, order, choose)
    unchanged = 0
    for _ in range(start, stop):
        for level in range(unchanged, order):
            variable = members[order - 1 - level]
            added = refine(parts, level, level + 1, lists, variable, terms, level + 1 < order, NO)
            entropies[level + 1] = entropies[level] + added
        for variable in members:
            sums[variable] += entropies[order]
        unchanged = advance(members)
    return sums


@helper
def _set_focus(parts: Partitions, lists: RowLists, focus: int, terms: CountTerms) -> None:
    """From slot 0, put the empty context in slot 1, and in slot 2 the same split by the focus."""
    refine(parts, SLOT_0, SLOT_1, lists, focus, terms, YES, YES)
    refine(parts, SLOT_0, SLOT_2, lists, focus, terms, YES, NO)


@helper
def _gain(
    parts: Partitions, source: int, slot: int, lists: RowLists, variable: int,
    terms: CountTerms, with_rows: bool,
) -> float:  # fmt: skip
    """Add `variable` to a pair of slots: the context alone, and the context with the focus."""
    alone = refine(parts, source, slot, lists, variable, terms, with_rows, NO)
    return alone - refine(parts, source + 1, slot + 1, lists, variable, terms, with_rows, NO)


@kernel
def sum_gains(
    lists: RowLists, terms: CountTerms, choose: Ints, n_variables: int, n_context: int,
    target: int, start: int, stop: int,
) -> Floats:  # fmt: skip
    """For each variable, its summed gains over steps [start, stop) of (focus, context, variable).

    The focus is `target`, or if that is -1, each variable in turn. Gaps make the same subset's
    entropy differ from one gain to the next, so this walk cannot be replaced by `sum_entropies`.
    """
    n_others = n_variables if target >= 0 else n_variables - 1
    steps_per_focus = choose[n_context, n_others] * n_others
    parts = new_partitions(lists.counts, 2 * n_context + 5)
    context_slot = 2 * n_context + 1
    sums = np.zeros(n_variables, np.float64)
    members: Ints = np.empty(n_context, np.int64)
    focus, unchanged = target, 0
    for step in range(start, stop):
        other = step % n_others
        if step == start or step % steps_per_focus == 0:
            focus = target if target >= 0 else step // steps_per_focus
            _set_focus(parts, lists, focus, terms)
            members = subset_at(step % steps_per_focus // n_others, n_context, choose)
            unchanged = 0
        elif other == 0:
            unchanged = advance(members)
        for level in range(unchanged, n_context):
            member = members[n_context - 1 - level]
            _gain(
                parts, 2 * level + 1, 2 * level + 3, lists, member + (member >= focus), terms, YES
            )
        unchanged = n_context

        variable = other + (other >= focus)
        # A pair's gain is symmetric, so each pair is counted once, for both its variables.
        wanted = variable < focus
        for member in members:
            wanted &= member != other
        if wanted:
            gain = _gain(parts, context_slot, context_slot + 2, lists, variable, terms, NO)
            sums[variable] += gain
            if target < 0:
                sums[focus] += gain
    return sums


@kernel
def chain_gains(lists: RowLists, terms: CountTerms, chains: Ints) -> tuple[Floats, Floats]:
    """Along each chain, the gain of each variable about the first, given those between them.

    Also per step, summed over chains: the complete rows, and the shares of them whose pattern on
    the chain so far occurs once, twice and three times.
    """
    n_chains, n_steps = len(chains), chains.shape[1] - 1
    parts = new_partitions(lists.counts, SLOT_2 + 1)
    masses = parts.masses[SLOT_2]
    gains = np.empty((n_chains, n_steps), np.float64)
    support = np.zeros((4, n_steps), np.float64)
    for chain in range(n_chains):
        _set_focus(parts, lists, chains[chain, 0], terms)
        for step in range(n_steps):
            variable = chains[chain, step + 1]
            gains[chain, step] = _gain(parts, SLOT_1, SLOT_1, lists, variable, terms, YES)
            once, twice, thrice = 0, 0, 0
            for cell in range(np.uint64(1), np.uint64(parts.n_cells[SLOT_2])):
                once += masses[cell] == 1
                twice += masses[cell] == 2
                thrice += masses[cell] == 3
            n_complete = parts.total - masses[0]
            support[0, step] += n_complete
            support[1, step] += once / max(n_complete, 1)
            support[2, step] += 2 * twice / max(n_complete, 1)
            support[3, step] += 3 * thrice / max(n_complete, 1)
    return gains, support
