"""How fast one core does the operations that no kernel can avoid, on data in its first cache."""

from dataclasses import dataclass
from functools import partial

import numba
import numpy as np

from benchmarks.timing import best_seconds
from infolevels._core.arrays import aligned
from infolevels._kernels.bitmaps import STRIP_WORDS
from infolevels._kernels.logs import half_logs
from infolevels._kernels.nibble_tables import BAND_TILES, N_BLOCKS, count_first_blocks, new_places
from infolevels._kernels.popcount import LANES, count_tile

N_VALUES, N_WORDS, N_PASSES = 2048, 248, 4800


@dataclass(frozen=True)
class Operations:
    """How many of each, or the seconds that each takes."""

    words: float = 0.0  # ANDed and counted
    look_ups: float = 0.0  # of a cell's term, and added
    increments: float = 0.0  # of a histogram
    logs: float = 0.0
    factors: float = 0.0  # conditional variances, multiplied into a product

    def seconds(self, rates: "Operations") -> float:
        return float(np.dot(list(vars(self).values()), list(vars(rates).values())))


@numba.njit
def _count(bits: np.ndarray, words: np.ndarray, bounds: np.ndarray, out: np.ndarray) -> None:
    masks = bits[1]
    for _ in range(N_PASSES):
        count_tile(bits, masks, words, bounds, words, words, out, (0, 0, 1, 0, LANES, 0, 0, 0))


@numba.njit
def _count_by_tables(
    bits: np.ndarray, words: np.ndarray, bounds: np.ndarray, out: np.ndarray, places: np.ndarray
) -> None:
    masks, place = bits.reshape(-1, LANES), (N_BLOCKS, 0, 1, 0, BAND_TILES * LANES, 0, 0, 0)
    for _ in range(N_PASSES // (BAND_TILES * N_BLOCKS)):
        count_first_blocks(bits, masks, words, bounds, words, words, out, places, place)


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


@numba.njit(error_model="numpy")
def _take_logs(values: np.ndarray) -> None:
    for _ in range(N_PASSES):
        half_logs(values, 2.0)


@numba.njit
def _multiply(products: np.ndarray, variances: np.ndarray, shared: np.ndarray) -> None:
    for _ in range(2 * N_PASSES):
        for at in range(np.uint64(N_VALUES // 2)):
            products[at] *= variances[at] - shared[at] * shared[at] * 0.5


def measure_rates() -> Operations:
    rng = np.random.default_rng(0)
    bits = aligned((BAND_TILES, STRIP_WORDS, LANES), np.uint64)
    bits[:] = rng.integers(2**63, size=bits.shape)
    words, bounds = np.arange(N_WORDS, dtype=np.int32), np.array([0, N_WORDS], np.int32)
    out = np.zeros((1, BAND_TILES * LANES, N_BLOCKS * LANES), np.int32)
    cells, values = rng.permutation(N_VALUES).astype(np.uint32), 1 + rng.random(N_VALUES)
    table, (products, variances) = np.zeros(N_VALUES, np.int64), np.ones((2, N_VALUES))
    count = partial(_count, bits, words, bounds, out)
    if (places := new_places(n_items=400, n_rows=100_000)) is not None:
        count = partial(_count_by_tables, bits, words, bounds, out, places)
    calls = (
        (count, N_WORDS * LANES**2),
        (partial(_look_up, values, cells.reshape(-1, 4)), N_VALUES),
        (partial(_increment, table, cells), N_VALUES),
        (partial(_take_logs, values.copy()), N_VALUES),
        (partial(_multiply, products, variances, np.zeros(N_VALUES)), N_VALUES),
    )
    return Operations(*(best_seconds(call, 20) / (N_PASSES * size) for call, size in calls))
