"""Which evidence a profile's claims rest on, for each kind of estimator, null and table."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import special

from infolevels._core.arrays import Floats
from infolevels._core.options import side_generator
from infolevels.analyses.analysis import Analysis
from infolevels.data.dataset import MIN_ROWS
from infolevels.inference.nulls import GroupPermutation
from infolevels.inference.order_tests.claims import Claim, Claims
from infolevels.inference.order_tests.tester import exact_claims, expected_seconds, tested_claims
from infolevels.inference.significance import LEVEL, NullTest

# Sums over millions of subsets round to about this.
NEGLIGIBLE_NATS = 1e-9


def rests_on_surrogates(analysis: Analysis) -> bool:
    """Otherwise the orders are tested against a model, and surrogates give only the null's band."""
    return not analysis.encoding.rows.is_discrete or analysis.resampler.null.name == "custom"


def has_too_few_surrogates(analysis: Analysis, test: NullTest | None) -> bool:
    """So that no p-value could be small. For a target that is by group, they count the groups."""
    resampler = analysis.resampler
    can_reject = test is None or not len(test.observed) or test.can_reject()
    if isinstance(resampler.null, GroupPermutation):
        return not resampler.design.has_enough_groups or not can_reject
    return rests_on_surrogates(analysis) and not can_reject


@contextmanager
def order_tests(analysis: Analysis, top: int) -> Iterator[Callable[[], Claims]]:
    """Yield what gives their claims. They need no estimate, so they may run beside the counting."""
    encoding, is_wanted = analysis.encoding, not analysis.exact and analysis.n_resamples != 0
    if not (is_wanted and encoding.rows.is_discrete and _can_test(analysis)):
        yield Claims
        return
    resampler = analysis.resampler
    _ = resampler.expanded_rows  # Now, since that draws from the call's generator.
    tests = partial(tested_claims, encoding, resampler, top, side_generator(analysis.rng, "tests"))
    with analysis.workers.starting_early(tests) as finish:

        def claims() -> Claims:
            with analysis.workers.running(expected_seconds(encoding)) as runner:
                return finish(runner)

        yield claims


def claims_of_a_sample(
    analysis: Analysis,
    tested: Callable[[], Claims],
    test: NullTest | None,
    shares: Floats,
    share_errors: Floats | float,
) -> Claims:
    """`test` is of the resolved local differences, and `shares` split those by variable."""
    if not _can_test(analysis):
        return Claims()
    by_surrogates = _by_surrogates(analysis, test, shares, share_errors)
    if has_too_few_surrogates(analysis, test):
        return Claims(by_surrogates) if by_surrogates.order is None else Claims()
    claims = tested()
    return replace(claims, dependence=by_surrogates) if rests_on_surrogates(analysis) else claims


def _can_test(analysis: Analysis) -> bool:
    rows = analysis.encoding.rows
    return rows.can_expand and rows.total >= MIN_ROWS and not analysis.resampler.memory.is_too_long


def _by_surrogates(
    analysis: Analysis, test: NullTest | None, shares: Floats, share_errors: Floats | float
) -> Claim:
    if test is None or not len(test.observed):
        return Claim()
    p_values, first = np.minimum.accumulate(test.family_p_values()), analysis.estimator.first_order
    if (last := analysis.estimator.last_first_order) is not None:
        p_values[last - first :] = p_values[-1]
    return Claim(
        dict(enumerate(p_values.tolist(), first)), above_noise(shares, share_errors, first)
    )


def claims_of_a_distribution(
    analysis: Analysis, orders: pd.DataFrame, shares: pd.DataFrame
) -> Claims:
    resolved = orders[orders["resolved"]]
    is_present = resolved["local_difference"].cummax() > NEGLIGIBLE_NATS * analysis.scale
    if not is_present.any():
        return Claims()
    carriers = np.flatnonzero(
        shares[is_present.idxmax()] > NEGLIGIBLE_NATS * analysis.scale / len(shares)
    )
    dependence = Claim((1.0 - is_present).to_dict(), frozenset(carriers.tolist()))
    if analysis.n_resamples == 0 or not analysis.encoding.rows.is_discrete:
        return Claims(dependence)
    with analysis.workers.running(expected_seconds(analysis.encoding)) as runner:
        claims = exact_claims(analysis.encoding, dependence, resolved.index[-1], runner)
    if (order := is_present.idxmax()) in (resolved.index[0], claims.beyond_pairs.order):
        return claims
    # Too faint for the tests, but no pair is dependent. The mean gains are a bound on the excess.
    gains = shares[order].to_numpy() * (1 if analysis.estimator.has_target else order)
    beyond = replace(dependence, p_values=(1.0 - is_present.iloc[1:]).to_dict())
    return Claims(dependence, beyond, gains.clip(0) / analysis.scale)


def above_noise(shares: Floats, errors: Floats | float, fewest: int) -> frozenset[int]:
    """The variables whose shares are significant together, and at least the `fewest` largest."""
    is_clear = shares > -special.ndtri(LEVEL / len(shares)) * errors
    return frozenset([*np.flatnonzero(is_clear).tolist(), *np.argsort(-shares)[:fewest].tolist()])
