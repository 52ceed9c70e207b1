"""How many independent rows a counted series is worth, and a table of just so many."""

import numpy as np

from infolevels._core.arrays import Ints
from infolevels.data.columns import joint_codes
from infolevels.data.dataset import Dataset
from infolevels.estimators.resolution import PROBE_SEED

# Limits on work.
N_SUBSETS, MAX_ROWS, MAX_LAGS = 4, 20_000, 200


def thinned_rows(binned: Dataset, size: int) -> Ints:
    """Evenly spaced ones, which show the patterns of `size` variables as well as all the rows do.

    They are at most half, since the bias from dependent rows is measured on halves.
    """
    n_rows, rng = len(binned.counts), np.random.default_rng(PROBE_SEED)
    in_order = (
        np.arange(n_rows) if binned.groups is None else np.argsort(binned.groups, stable=True)
    )
    effects = []
    for _ in range(N_SUBSETS if size < len(binned.columns) else 1):
        columns = [binned.columns[at] for at in rng.permutation(len(binned.columns))[:size]]
        columns += binned.columns_and_target[len(binned.columns) :]
        effects.append(_design_effect(joint_codes([c.codes[in_order[:MAX_ROWS]] for c in columns])))
    n_kept = max(1, int(n_rows / max(2, float(np.mean(effects)))))
    return np.sort(in_order[np.linspace(0, n_rows - 1, n_kept).astype(np.intp)])


def _design_effect(patterns: Ints) -> float:
    """1 + 2 Σ Cohen's kappa between the rows at each lag, until they agree no more than chance."""
    chance, effect = np.sum((np.bincount(patterns) / len(patterns)) ** 2), 1.0
    for lag in range(1, min(MAX_LAGS, len(patterns) // 2)):
        if (excess := np.mean(patterns[lag:] == patterns[:-lag]) - chance) <= 0:
            break
        effect += 2 * excess / (1 - chance)
    return effect
