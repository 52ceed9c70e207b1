"""Counting from the joint table: the quick way for few variables, whatever the rows or order."""

import math

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import LONGEST_CHUNK_SECONDS
from infolevels._kernels.lattice import sum_lattice
from infolevels.data.rows import Rows
from infolevels.entropies.estimators import Estimator

# Seconds on one core. They steer choices only, and are fixed so that results can be repeated.
SECONDS_PER_CELL = 2.5e-9
SECONDS_PER_SUBSET = 40e-9
SECONDS_PER_VALUE = 0.5e-9
SECONDS_PER_TERM = 25e-9
MAX_VARIABLES = 24
MAX_CELLS = 2**23


def lattice_seconds(rows: Rows, n_states: Ints, directed: bool) -> float:
    """Infinite unless the whole walk is one short chunk."""
    states = n_states.tolist()
    if len(states) > MAX_VARIABLES or math.prod(states) * (1 + states.count(1)) > MAX_CELLS:
        return math.inf
    n_cells = math.prod(size + 1 for size in states)
    seconds = SECONDS_PER_CELL * n_cells + SECONDS_PER_SUBSET * 2 ** (len(states) - directed)
    seconds += SECONDS_PER_VALUE * rows.values.size + SECONDS_PER_TERM * rows.total
    return seconds if seconds <= LONGEST_CHUNK_SECONDS else math.inf


def lattice_sums(
    rows: Rows, n_states: Ints, directed: bool, estimator: Estimator, top: int
) -> Floats:
    """For orders 1 to `top`: per variable, the summed entropy of its subsets, or the target's."""
    terms = estimator.entropy_terms(rows.total)
    n_variables = len(n_states) - directed
    return sum_lattice(rows.values, n_states, rows.counts, terms, n_variables, top)[1:]
