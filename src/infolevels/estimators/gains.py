"""Carrying out a plan, to give each variable's mean gain at each order."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import INLINE, Runner
from infolevels.estimators.base import Estimator, EverySubset
from infolevels.estimators.plan import Plan

# Smaller amounts are the rounding error of entropies that cancel.
ROUNDING_NATS = 1e-12


@dataclass(frozen=True)
class Gains:
    by_variable: Floats  # [variable, order]
    deviations: Floats  # [round, order]: how each round of chains differs from the mean
    kernels: Sequence[str]  # what counted each order that was not sampled, from 1
    seed: int  # of the chains

    @property
    def mean(self) -> Floats:
        return self.by_variable.mean(axis=0)


def standard_error(deviations: Floats) -> Floats:
    """The standard error of a mean over rounds, which run along the first axis."""
    n_rounds = len(deviations)
    return np.sqrt(np.sum(deviations**2, axis=0) / max(n_rounds * (n_rounds - 1), 1))


def without_rounding(values: Floats) -> Floats:
    return np.where(np.abs(values) < ROUNDING_NATS, 0.0, values)


def plan_chains(estimator: Estimator, plan: Plan, rng: np.random.Generator) -> Ints:
    return estimator.chains(plan.n_rounds * estimator.n_variables, plan.top, rng)


def plan_seconds(estimator: Estimator, plan: Plan) -> float:
    """For a progress bar."""
    seconds = estimator.every_subset_seconds(plan.counted) if plan.counted else 0.0
    if n_chains := plan.n_rounds * estimator.n_variables:
        seconds += n_chains * estimator.chain_seconds(plan.top + estimator.has_target)
    return seconds


def compute_gains(estimator: Estimator, plan: Plan, runner: Runner, seed: int) -> Gains:
    by_variable, kernels = _counted(estimator, plan, runner)
    if not estimator.is_corrected:  # Then only rounding can make a gain negative.
        by_variable = np.maximum(by_variable, 0)
    deviations = np.zeros((plan.n_rounds, by_variable.shape[1]))
    if plan.n_rounds:
        chains = plan_chains(estimator, plan, np.random.default_rng(seed))
        sampled = _sampled(estimator, chains, by_variable, runner)
        by_variable = np.hstack([by_variable, sampled.mean(axis=0)])
        deviations = np.hstack([deviations, sampled.mean(axis=1) - sampled.mean(axis=(0, 1))])
    return Gains(without_rounding(by_variable), without_rounding(deviations), kernels, seed)


def replicate_gains(estimator: Estimator, plan: Plan, chains: Ints) -> Floats:
    """For a resample: gains by [replicate, variable, order].

    Each of the two replicates has half of the rounds, so they differ by the noise of sampling
    subsets, and share the noise of the rows.
    """
    counted = _counted(estimator, plan, INLINE).gains
    if not plan.n_rounds:
        return without_rounding(np.array([counted, counted]))
    rounds = _by_owner(estimator.chain_gains(chains, INLINE), chains, estimator)
    replicates = np.array([rounds[::2].mean(axis=0), rounds[1::2].mean(axis=0)])
    if n_counted := counted.shape[1]:
        # The chains' error at the last counted order is known, and most of it persists above.
        replicates += (counted[:, -1] - replicates[:, :, n_counted - 1])[:, :, None]
        replicates[:, :, :n_counted] = counted
    return without_rounding(replicates)


def _counted(estimator: Estimator, plan: Plan, runner: Runner) -> EverySubset:
    if plan.counted < estimator.first_order:
        return EverySubset(np.zeros((estimator.n_variables, 0)), ["none"] * plan.counted)
    return estimator.every_subset(plan.counted, runner)


def _sampled(estimator: Estimator, chains: Ints, counted: Floats, runner: Runner) -> Floats:
    """Gains by [round, variable, order], for the orders above those already `counted`."""
    gains, n_counted = estimator.chain_gains(chains, runner), counted.shape[1]
    owners, steps = _owners(chains, estimator.has_target), np.arange(gains.shape[1])

    # A chain that happens to gain much early has less left to gain later. Its errors at the counted
    # orders are known, so they serve as control variates.
    expected = counted[owners[:, :n_counted], steps[:n_counted]]
    known_errors = without_rounding(np.nan_to_num(gains[:, :n_counted] - expected))
    spread = np.nan_to_num(gains - _by_owner(gains, chains, estimator).mean(axis=0)[owners, steps])
    gains -= known_errors @ np.linalg.lstsq(known_errors, spread, rcond=1e-8)[0]
    return _by_owner(gains, chains, estimator)[:, :, n_counted:]


def _owners(chains: Ints, has_target: bool) -> Ints:
    """Whose share each gain is: the variable's that brought it or, with no target, the first's."""
    return chains[:, 1:] if has_target else np.broadcast_to(chains[:, :1], chains[:, 1:].shape)


def _by_owner(gains: Floats, chains: Ints, estimator: Estimator) -> Floats:
    """From [chain, step] to [round, variable, step]."""
    n, steps = estimator.n_variables, np.arange(gains.shape[1])
    rounds = np.arange(len(chains))[:, None] // n
    arranged = np.empty((len(chains) // n, n, len(steps)))
    if estimator.has_target:
        arranged[rounds, chains[:, 1:], steps] = gains
    else:  # A chain has one owner, and whole rows are far quicker to place.
        arranged[rounds[:, 0], chains[:, 0]] = gains
    return arranged
