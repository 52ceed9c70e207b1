"""One analysis for each kind of work that can go to a cluster or into a checkpoint."""

from functools import partial

import numpy as np

import infolevels as il
from tests.tables import dependent_table, with_gaps


def _table(alphabets, gaps=0.0):
    rng = np.random.default_rng(0)
    table = dependent_table(rng, 2500, alphabets)
    return with_gaps(rng, table, gaps) if gaps else table


def _independent(shape):
    return np.random.default_rng(0).integers(3, size=shape)


def _orders(table, **options):
    return partial(il.decompose, table, **{"max_order": 4, "n_resamples": 5, "rng": 1} | options)


def _scan(table, **options):
    return partial(il.scan, table, **{"n_resamples": 5, "rng": 1} | options)


_HIERARCHIES = [il.random_hierarchy(200, rng=seed) for seed in range(40)]
ANALYSES = {
    "packed": _orders(_table([2] * 40)),
    "lattice": _orders(_table([2] * 15), max_order=8, estimator="grassberger"),
    "refinement": _orders(_table([40] * 9), estimator="plugin", n_resamples=0),
    "gaps": _orders(_table([3] * 9, 0.1), target=0, groups=np.arange(2500) // 100),
    "given": _orders(_table([2] * 12), given=0, max_order=3),
    "gaussian": _orders(_table([9] * 22), estimator="copula", max_order=22),
    "sampled": _orders(_table([9] * 6), estimator="gaussian", exhaustive=False),
    "scan": _scan(_table([3] * 60), target=0, score="connected"),
    "interactions": _scan(_table([3] * 150, 0.01), target=0, given=1, top=2, n_resamples=0),
    "interactions without a target": _scan(_independent((400, 170)), top=2, n_resamples=0),
    "scan among gaps": _scan(_table([3] * 12, 0.05), score="gain"),
    "beam": _scan(_table([2] * 12), order=5, search="beam", score="connected", n_resamples=0),
    "trials": _orders(_table([3] * 26), groups=np.arange(2500) // 100, null="trials"),
    "ensemble": partial(il.ensemble, _HIERARCHIES, align="depth"),
    "paired levels": partial(il.ensemble, _HIERARCHIES),
    "unrooted trees": partial(il.ensemble, 8 * _HIERARCHIES, rooted=False),
}
