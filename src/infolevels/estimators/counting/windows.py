"""Gains along rounds of chains, from a window that slides along each round's variables."""

from itertools import pairwise

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels._kernels.windows import run_terms
from infolevels.estimators.counting.refinement import NO_TARGET, Refiner

# Predicted on one core. They choose kernels and size chunks, and change no result.
SECONDS_PER_ROW, SECONDS_PER_LISTED_CELL, SECONDS_PER_SUMMED_CELL = 4e-9, 3e-9, 1.2e-9
SECONDS_PER_SIZE, SECONDS_PER_CALL = 20e-9, 30e-6


def window_gains(refiner: Refiner, chains: Ints) -> Floats:
    """By [chain, step]. There must be no gaps."""
    has_target = refiner.target != NO_TARGET
    variables, lists = chains[:, int(has_target) :], refiner.lists
    follows = (variables[1:, :-1] == variables[:-1, 1:]).all(axis=1)
    by_class = []
    if has_target:
        by_class = [lists._replace(counts=counts) for counts in _counts_by_class(refiner)]
    gains, length = [], variables.shape[1]
    for start, stop in pairwise([0, *(np.flatnonzero(~follows) + 1).tolist(), len(chains)]):
        sequence, n = np.append(variables[start], variables[start + 1 : stop, -1]), stop - start
        arguments = refiner.terms, refiner.rows.total, sequence, length
        sums = run_terms(lists, *arguments)
        if has_target:
            uncertainty = (sums - sum(run_terms(own, *arguments) for own in by_class))[:n]
        else:  # Of the first variable, given the run that follows it.
            uncertainty = sums[1 : n + 1, :-1] - sums[:n, 1:]
        gains.append(-np.diff(uncertainty))
    return np.vstack(gains) / refiner.rows.total


def window_seconds(refiner: Refiner, length: int) -> float:
    """For one chain of this many columns, in a whole round."""
    has_target, n = refiner.target != NO_TARGET, refiner.n_variables
    n_states, n_rows = refiner.n_states[:n].mean(), len(refiner.rows.counts)
    length, share = length - has_target, refiner.active_rows.mean() / n_rows

    def n_cells(size: int) -> float:
        """For each number of active variables, the fewer of its patterns and its rows."""
        active = np.arange(size + 1)
        log_ways = -special.betaln(active + 1, size - active + 1) - np.log(size + 1)
        of_rows = special.xlogy(active, share) + special.xlog1py(size - active, -share)
        of_patterns = special.xlogy(active, n_states - 1)
        return float(np.exp(log_ways + np.minimum(of_patterns, np.log(n_rows) + of_rows)).sum())

    seconds = SECONDS_PER_ROW * share * n_rows + SECONDS_PER_LISTED_CELL * n_states * n_cells(
        length
    )
    sizes = np.linspace(1, length, 4).round().astype(int).tolist()
    seconds += length * (
        SECONDS_PER_SIZE + SECONDS_PER_SUMMED_CELL * np.mean([*map(n_cells, sizes)])
    )
    n_passes = 1 + (refiner.n_states[n] if has_target else 0)
    return float(n_passes * (seconds * (n + length) + SECONDS_PER_CALL + n_rows * 1e-9) / n)


def _counts_by_class(refiner: Refiner) -> list[Ints]:
    """For each class that has rows: the listed rows' counts, with 0 outside it."""
    first_list, bounds, rows, counts = refiner.lists
    classes = np.zeros(len(counts), np.intp)
    own = bounds[first_list[refiner.target] : first_list[refiner.target + 1] + 1]
    classes[rows[own[0] : own[-1]]] = np.arange(len(own) - 1).repeat(np.diff(own))
    return [counts * (classes == label) for label in np.flatnonzero(np.bincount(classes))]
