"""How fast one core does the operations that no kernel can avoid, on data in its first cache."""

from dataclasses import dataclass

import numba
import numpy as np

from benchmarks.timing import best_seconds
from infolevels._core.arrays import aligned
from infolevels._kernels.popcount import LANES, count_tile

N_VALUES, N_WORDS, N_PASSES = 2048, 248, 5000


@dataclass(frozen=True)
class Operations:
    """How many of each, or the seconds that each takes."""

    words: float = 0.0  # ANDed and counted
    look_ups: float = 0.0  # of a cell's term, and added
    increments: float = 0.0  # of a histogram
    logs: float = 0.0

    def seconds(self, rates: "Operations") -> float:
        return float(np.dot(list(vars(self).values()), list(vars(rates).values())))


@numba.njit
def _count(bits: np.ndarray, words: np.ndarray, bounds: np.ndarray, out: np.ndarray) -> None:
    masks = bits[1]
    for _ in range(N_PASSES):
        count_tile(bits, masks, words, bounds, words, words, out, (0, 0, 1, 0, LANES, 0, 0, 0))


@numba.njit
def _look_up(terms: np.ndarray, cells: np.ndarray) -> float:
    total = 0.0
    for _ in range(N_PASSES):
        for four in cells:
            total += (terms[four[0]] + terms[four[1]]) + (terms[four[2]] + terms[four[3]])
    return total


@numba.njit
def _increment(table: np.ndarray, cells: np.ndarray) -> None:
    for _ in range(N_PASSES):
        for cell in cells:
            table[cell] += 1


def measure_rates() -> Operations:
    rng = np.random.default_rng(0)
    bits = aligned((2, N_WORDS, LANES), np.uint64)
    bits[:] = rng.integers(2**63, size=bits.shape)
    words, bounds = np.arange(N_WORDS, dtype=np.int32), np.array([0, N_WORDS], np.int32)
    out = np.zeros((1, LANES, LANES), np.int32)
    cells, values = rng.permutation(N_VALUES).astype(np.uint32), 1 + rng.random(N_VALUES)
    table, logs = np.zeros(N_VALUES, np.int64), np.empty(N_VALUES)
    calls = (
        (lambda: _count(bits, words, bounds, out), N_WORDS * LANES**2),
        (lambda: _look_up(values, cells.reshape(-1, 4)), N_VALUES),
        (lambda: _increment(table, cells), N_VALUES),
        (lambda: [np.log(values, out=logs) for _ in range(N_PASSES)], N_VALUES),
    )
    return Operations(*(best_seconds(call, 20) / (N_PASSES * size) for call, size in calls))
