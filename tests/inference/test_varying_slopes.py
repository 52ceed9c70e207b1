"""Main effects that vary over more strata than can each have their own."""

import numpy as np
import pytest

import infolevels as il

TIME, TRIAL = np.tile(np.arange(40), 80), np.arange(3200) // 40
STIMULUS, IS_SHOWN = TRIAL % 2, (TIME >= 10) & (TIME < 25)


def tuned(rng):
    """Six of fifteen cells are tuned, but only while the stimulus is shown."""
    return rng.random((3200, 15)) < 0.3 + 0.35 * np.outer(IS_SHOWN * STIMULUS, np.arange(15) < 6)


def profile(cells, **options):
    return il.decompose(cells, target=STIMULUS, groups=TRIAL, max_order=2, rng=0, **options)


@pytest.mark.parametrize("seed", range(2))
def test_tuning_that_comes_and_goes_is_no_interaction(claims_only, seed):
    cells = tuned(np.random.default_rng(seed))
    assert profile(cells, given=TIME).higher_order is None
    assert not profile(cells).beyond_locking


def test_an_interaction_beside_it_is_found(claims_only):
    cells = tuned(rng := np.random.default_rng(2))
    is_coupled = IS_SHOWN & (rng.random(3200) < 0.5)
    cells[:, 14] = np.where(is_coupled, cells[:, 13] ^ (STIMULUS > 0), cells[:, 14])
    found = profile(cells, given=TIME)
    assert (found.higher_order, {*found.carriers}) == (2, {13, 14})
