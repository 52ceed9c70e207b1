"""Whether neighbouring trials are alike, and the blocks of trials that are then the units.

Each block is centred on its own means, which leaves the blocks' scores nearly independent however
slow the drift. See Canay, Romano and Shaikh, "Randomization Tests Under an Approximate Symmetry
Assumption".
"""

import numpy as np
from scipy import fft

from infolevels._core.arrays import Floats, Ints
from infolevels.data.dataset import Dataset
from infolevels.inference.over_time.contrasts import (
    NEGLIGIBLE,
    Contrasts,
    Slice,
    Trials,
    less,
    orthonormal,
)
from infolevels.inference.significance import LEVEL, NullTest

# A drift may hold only part of the trial, as when a response adapts.
N_PARTS = 4
# Limits on work.
N_DRAWS, MAX_SERIES, VALUES_AT_ONCE = 199, 256, 100_000
# Whether trials drift is a property of the data, so the caller's seed has no part in it.
SEED = 0
# Twelve blocks have 2,048 patterns of signs, which is more than are drawn.
TRIALS_PER_BLOCK, FEWEST_BLOCKS, MOST_BLOCKS = 10, 12, 64


def drifts(contrasts: Contrasts, slices: list[Slice]) -> bool:
    """With a target, only if both it and the sources do: one slow factor does no harm."""
    n_trials = contrasts.trials.n_trials
    parts = np.zeros((N_PARTS, contrasts.widths.sum(), n_trials))
    for place, piece in enumerate(slices):
        parts[place * N_PARTS // len(slices)][:, piece.trials] += piece.values
    series = np.concatenate([parts.sum(axis=0, keepdims=True), parts])
    fullest = max(slices, key=lambda piece: len(piece.trials))
    nuisance = np.zeros((len(fullest.nuisance), n_trials))
    nuisance[:, fullest.trials] = fullest.nuisance
    if not contrasts.has_target:
        return _is_slow(series, nuisance)
    sources, target = np.split(series, contrasts.starts[-1:], axis=1)
    # A response to a stimulus that comes in blocks is no drift.
    explained = orthonormal(np.vstack([nuisance, target[0] / len(slices)]))
    return _is_slow(target, nuisance) and _is_slow(sources, explained)


def blocks_of(dataset: Dataset, trials: Trials) -> Ints:
    """Each trial's block.

    A block must hold a change of the target to tell anything. So where the target stays the same
    for a run of trials, blocks end in the middle of a run. A trend then has opposite effects in
    neighbouring blocks.
    """
    n_trials = trials.n_trials
    wanted = np.clip(n_trials // TRIALS_PER_BLOCK, FEWEST_BLOCKS, MOST_BLOCKS)
    ends = np.arange(1, n_trials)
    if dataset.target is not None:
        differs = np.diff(dataset.target.codes) != 0
        are_neighbours = (np.diff(trials.times) == 0) & (np.diff(trials.trials) == 1)
        changes = np.unique(trials.trials[1:][differs & are_neighbours])
        ends = (changes[:-1] + changes[1:] + 1) // 2
    if len(ends) >= wanted:
        even = np.arange(1, wanted) * n_trials / wanted
        ends = np.unique(ends[np.abs(ends - even[:, None]).argmin(axis=1)])
    return np.searchsorted(ends, np.arange(n_trials), side="right")


def _is_slow(series: Floats, nuisance: Floats) -> bool:
    """Whether `series[..., trial]` have more power at low frequencies than with random signs.

    Weights of 1 / frequency give each octave the same say. Both the mean and the largest count.
    """
    series = less(series.reshape(-1, series.shape[-1]), nuisance)
    series = series[np.sum(series**2, axis=1) > NEGLIGIBLE]
    if not len(series):
        return False
    series, rng = series[:: -(-len(series) // MAX_SERIES)], np.random.default_rng(SEED)
    weights = 1 / np.arange(1, series.shape[1], dtype=np.float32)

    def slowness(signs: Floats) -> Floats:
        flipped = (signs[:, None] * series).astype(np.float32).reshape(-1, series.shape[1])
        power = fft.dct(less(flipped, nuisance.astype(np.float32)), norm="ortho")[:, 1:] ** 2
        shares = (power @ weights / (power.sum(axis=1) + NEGLIGIBLE)).reshape(len(signs), -1)
        return np.column_stack([shares.mean(axis=1), shares.max(axis=1)])

    signs = rng.choice([-1.0, 1.0], (1 + N_DRAWS, series.shape[1]))
    signs[0] = 1  # the table itself
    parts = np.array_split(signs, min(len(signs), 1 + len(signs) * series.size // VALUES_AT_ONCE))
    drawn = np.vstack([slowness(part) for part in parts])
    return bool(NullTest(drawn[0], drawn[1:]).family_p_values().min() <= LEVEL)
