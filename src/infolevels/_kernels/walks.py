"""Entropies and gains of many subsets, by refining the partitions of `partition`.

Subsets are visited in rank order, so that each reuses the partition by the members that it shares
with the one before. A gain uses the rows that are complete on its focus, variable and context.
"""

from typing import cast

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.jit import helper, kernel
from infolevels._kernels.contingency import add_rare_shares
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
# The numbers of three partitions: of no variable, of the context, and of the context and focus.
UNSPLIT, CONTEXT, WITH_FOCUS = cast(list[int], np.arange(3))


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
        entropies[0] = refine(parts, UNSPLIT, UNSPLIT, lists, given, terms, YES, NO)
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
    """Start an empty context, on the rows in which the focus has no gap."""
    refine(parts, UNSPLIT, CONTEXT, lists, focus, terms, YES, YES)
    refine(parts, UNSPLIT, WITH_FOCUS, lists, focus, terms, YES, NO)


@helper
def _gain(
    parts: Partitions, source: int, into: int, lists: RowLists, variable: int,
    terms: CountTerms, with_rows: bool,
) -> float:  # fmt: skip
    """The gain of `variable`, which then joins the context.

    Partition `source` is by the context, and the next is by the context and the focus. Their
    refinements go to `into` and the next.
    """
    alone = refine(parts, source, into, lists, variable, terms, with_rows, NO)
    return alone - refine(parts, source + 1, into + 1, lists, variable, terms, with_rows, NO)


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
    full_context = 2 * n_context + 1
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
            gain = _gain(parts, full_context, full_context + 2, lists, variable, terms, NO)
            sums[variable] += gain
            if target < 0:
                sums[focus] += gain
    return sums


@kernel
def chain_gains(lists: RowLists, terms: CountTerms, chains: Ints) -> tuple[Floats, Floats]:
    """Along each chain, the gain of each variable about the first, given those between them.

    Also returns their *support*, by [4, place in the chain] and summed over chains: the number of
    complete rows, and the shares of them whose cell holds one, two and three rows.
    """
    n_chains, n_steps = len(chains), chains.shape[1] - 1
    parts = new_partitions(lists.counts, WITH_FOCUS + 1)
    masses = parts.masses[WITH_FOCUS]
    gains = np.empty((n_chains, n_steps), np.float64)
    support = np.zeros((4, n_steps), np.float64)
    for chain in range(n_chains):
        _set_focus(parts, lists, chains[chain, 0], terms)
        for step in range(n_steps):
            variable = chains[chain, step + 1]
            gains[chain, step] = _gain(parts, CONTEXT, CONTEXT, lists, variable, terms, YES)
            n_complete = parts.total - masses[0]
            add_rare_shares(masses, 1, parts.n_cells[WITH_FOCUS], n_complete, support, step)
    return gains, support
