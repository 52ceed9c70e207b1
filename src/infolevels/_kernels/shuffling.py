"""Fisher and Yates's shuffle, with no branch on the random numbers."""

import numpy as np
from numpy.typing import NDArray

from infolevels._core.jit import bare_kernel

u64 = np.uint64

# For fewer values than this, drawing words in batches costs more than it saves.
FEWEST_BY_KERNEL = 4000


def shuffle(values: np.ndarray, rng: np.random.Generator) -> None:
    """What `rng.shuffle` does with the same random numbers, twice as quickly for many values."""
    n_left = len(values)
    while n_left >= FEWEST_BY_KERNEL:  # A word settles one value at most, so none is wasted.
        n_left = _settle(values, n_left, rng.integers(2**32, size=n_left - 1, dtype=np.uint32))
    values[:n_left] = values.take(rng.permutation(n_left))  # Quicker than shuffling small codes.


@bare_kernel
def _settle(values: np.ndarray, n_left: int, words: NDArray[np.uint32]) -> int:
    """A word's low bits pick the value that goes last, unless they point past the end."""
    last, mask, at, n_words = u64(n_left - 1), u64(2**32 - 1), u64(0), u64(len(words))
    while at < n_words:
        while last <= mask >> u64(1):
            mask >>= u64(1)
        # Within so many words, `last` cannot lose its highest bit.
        stop = min(n_words, at + last - (mask >> u64(1)))
        for word in words[at:stop]:
            pick = u64(word) & mask
            other = min(pick, last)
            values[last], values[other] = values[other], values[last]
            last -= u64(pick <= last)
        at = stop
    return int(last + u64(1))
