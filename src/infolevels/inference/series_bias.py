"""The bias that autocorrelation leaves in the log-determinants of one stationary series.

A cosine transform turns the rows into nearly independent ones of unequal variance. Flipping their
signs, in each column by itself, gives independent columns with just the table's periodograms, and
the mean of a statistic over those is its bias if the columns are independent.

Dependent columns depart from that. If what they share is slower than the rest, for one, they agree
less by chance. The leverages h of the transformed rows show how far: with e = h / (1 - h), half
the log-determinant of d columns is off by (Σ log(1 + e) - d - d log(Σ e / d)) / 2. That is its
deterministic equivalent for a sum of unequally weighted outer products, written in the leverages.
"""

import numpy as np
import scipy
from scipy import fft

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels.data.columns import joint_codes
from infolevels.estimators import budgets
from infolevels.estimators.chains import random_chains
from infolevels.inference.resampler import Resampler
from infolevels.inference.statistic import Statistic

# A rhythm is a cosine with this many times the upper quartile of its neighbours' power, which for
# noise is seven standard deviations. The median would mistake the edge of a filter's band for one.
# Slower cosines, of under four cycles, are drift.
RHYTHM_POWER, N_NEIGHBOURS, FIRST_RHYTHM = 37, 31, 8
# A limit on work: a shared rhythm shows in the leading principal components.
MAX_RHYTHM_COMPONENTS = 8


def series_bias(
    statistic: Statistic, resampler: Resampler, runner: Runner, n_draws: int
) -> Floats | None:
    """By [part, quantity], for a statistic of the covariance. None if the rows are no such series.

    A steady rhythm is left to other methods: it would pass for one very large random cosine, and
    all that the columns share of it for chance.
    """
    rows, design = resampler.rows, resampler.design
    is_series = design.time_order is not None and not rows.is_weighted and rows.terms is None
    if not (is_series and statistic.is_dependence and rows.is_present(slice(None)).all()):
        return None
    # Runs are put end to end, without the steps between them or between strata.
    runs = np.zeros_like(rows.counts) if design.groups is None else design.groups
    in_order = np.argsort(runs, kind="stable")
    rows, n_strata = rows.take(in_order, rows.counts), len(rows.by_stratum())
    cells = runs[in_order] if rows.strata is None else joint_codes([runs[in_order], rows.strata])
    means = np.array([np.bincount(cells, values) for values in rows.values]) / np.bincount(cells)
    cosines = fft.dct(rows.values - means[:, cells], norm="ortho")
    cosines[:, 0] = 0
    if _has_rhythm(cosines[:, 1:]):
        return None
    has_target, n_rows = resampler.has_target, cosines.shape[1]
    n_variables, largest = len(cosines) - has_target, int(statistic.n_columns.max()) - has_target
    top = min(largest, n_variables, n_rows // 2)  # Past that, leverages are too near 1 to read.
    n_chains, charge = budgets.leverage_chains(n_rows, top + has_target, n_variables)

    def draw(rng: np.random.Generator) -> Floats:
        flipped, moving = cosines.copy(), slice(-1 if has_target else 0, None)
        flipped[moving] *= rng.choice([-1.0, 1.0], flipped[moving].shape)
        chance = statistic.evaluator(rng)(rows.with_values(fft.idct(flipped, norm="ortho")))
        chains = random_chains(n_variables, has_target, n_chains=n_chains, top=top, rng=rng)
        departures = _errors(cosines[:, 1:], chains) - _errors(flipped[:, 1:], chains)
        # Each stratum has a covariance of its own, from its share of the rows.
        by_size = n_strata * (departures if has_target else np.append(0, departures))
        departure = statistic.of_mean_entropies(np.pad(by_size, (0, n_variables - top), "edge"))
        return np.vstack([chance.mean(axis=0), departure])

    work = Workload.charged(n_draws, statistic.charge + charge)
    drawn = runner.repeat("Chance level of series", draw, work, resampler.rng, f"{top}")
    chances, departures = drawn[:, :-1], drawn[:, -1]
    chance = np.nan_to_num(chances.mean(axis=0))
    # Departures are as noisy as the rest of the estimate, and there are none without dependence.
    # So they count only as far as both stand out from chance.
    is_known = np.isfinite(statistic.values + chances.sum(axis=(0, 1)))
    levels, departed = (d[:, is_known].sum(axis=1) for d in (chances.mean(axis=1), departures))
    dependence = np.sum((statistic.values - chance.mean(axis=0))[is_known])
    weight = _shrinkage(dependence, levels) * _shrinkage(departed.mean(), departed)
    return chance + weight * departures.mean(axis=0)


def _shrinkage(value: float, draws: Floats) -> float:
    """James and Stein's, for a value with the variance of these draws."""
    return max(0.0, 1 - draws.var(ddof=1) / max(value**2, 1e-300))


def _errors(cosines: Floats, chains: Ints) -> Floats:
    """For each length of prefix, the mean over the chains."""
    bases = np.linalg.qr(cosines[chains].mT)[0]
    leverages = np.cumsum(bases**2, axis=2).clip(max=1 - 1e-9)
    odds, sizes = leverages / (1 - leverages), np.arange(1, chains.shape[1] + 1)
    # Centring took out the slowest cosine, whose share the next two stand in for.
    totals = odds.sum(axis=1) + odds[:, :2].mean(axis=1)
    return np.mean(np.log1p(odds).sum(axis=1) - sizes - sizes * np.log(totals / sizes), axis=0) / 2


def _has_rhythm(cosines: Floats) -> bool:
    axes = np.linalg.eigh(cosines @ cosines.T)[1][:, -MAX_RHYTHM_COMPONENTS:]
    powers = (axes.T @ cosines) ** 2
    usual = np.array([scipy.ndimage.percentile_filter(each, 75, N_NEIGHBOURS) for each in powers])
    # Beyond a filter's band there is only leakage, whose peaks are too faint to matter.
    usual = np.maximum(usual, 4 * powers.mean(axis=1, keepdims=True) / RHYTHM_POWER)
    return bool((powers > RHYTHM_POWER * usual)[:, FIRST_RHYTHM:].any())
