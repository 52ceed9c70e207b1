"""Carry out a plan: each variable's mean conditional mutual information at each order."""

from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import INLINE, Runner
from infolevels.estimators.base import Engine
from infolevels.estimators.plan import Plan

# Smaller gains are the rounding error of entropies that cancel.
ROUNDING_NATS = 1e-12


@dataclass(frozen=True)
class Gains:
    by_variable: Floats  # [variable, order]
    deviations: Floats  # [round, order]: how each round of sampling differs from the mean
    seed: int  # of the chains

    @property
    def mean(self) -> Floats:
        return self.by_variable.mean(axis=0)


def standard_error(deviations: Floats) -> Floats:
    """The standard error of a mean over rounds, which run along the first axis."""
    n_rounds = len(deviations)
    return np.sqrt(np.sum(deviations**2, axis=0) / max(n_rounds * (n_rounds - 1), 1))


def compute_gains(engine: Engine, plan: Plan, runner: Runner, seed: int) -> Gains:
    by_variable = _counted(engine, plan, runner)
    if not engine.corrected:  # Only a corrected count can truly be negative.
        by_variable = np.maximum(by_variable, 0)
    deviations = np.zeros((plan.n_rounds, by_variable.shape[1]))
    if plan.n_rounds:
        sampled = _sample(engine, plan, by_variable, runner, np.random.default_rng(seed))
        by_variable = np.hstack([by_variable, sampled.mean(axis=0)])
        deviations = np.hstack([deviations, sampled.mean(axis=1) - sampled.mean(axis=(0, 1))])
    return Gains(_snapped(by_variable), _snapped(deviations), seed)


def twin_gains(engine: Engine, plan: Plan, chains: Ints) -> Floats:
    """For a resample: gains by [twin, variable, order], each twin from half the rounds."""
    counted = _counted(engine, plan, INLINE)
    if not plan.n_rounds:
        return _snapped(np.array([counted, counted]))
    rounds = _by_owner(engine.chain_gains(chains, INLINE), chains, engine)
    twins = np.array([rounds[::2].mean(axis=0), rounds[1::2].mean(axis=0)])
    if n_counted := counted.shape[1]:
        # The chains' luck at the last counted order mostly lasts into the sampled ones.
        twins += (counted[:, -1] - twins[:, :, n_counted - 1])[:, :, None]
        twins[:, :, :n_counted] = counted
    return _snapped(twins)


def _snapped(values: Floats) -> Floats:
    return np.where(np.abs(values) < ROUNDING_NATS, 0.0, values)


def _counted(engine: Engine, plan: Plan, runner: Runner) -> Floats:
    if plan.exhaustive < engine.first_order:
        return np.zeros((engine.n_variables, 0))
    return engine.counted_gains(plan.kernels, runner)


def _owners(chains: Ints, has_target: bool) -> Ints:
    """A gain goes to the source that brought it or, with no target, to the variable it is about."""
    return chains[:, 1:] if has_target else np.broadcast_to(chains[:, :1], chains[:, 1:].shape)


def _by_owner(gains: Floats, chains: Ints, engine: Engine) -> Floats:
    """From [chain, step] to [round, variable, step]."""
    n, steps = engine.n_variables, np.arange(gains.shape[1])
    arranged = np.empty((len(chains) // n, n, len(steps)))
    arranged[np.arange(len(chains))[:, None] // n, _owners(chains, engine.has_target), steps] = (
        gains
    )
    return arranged


def _sample(
    engine: Engine, plan: Plan, counted: Floats, runner: Runner, rng: np.random.Generator
) -> Floats:
    """Gains by [round, variable, order], for the orders above those already `counted`."""
    n, n_counted = counted.shape
    chains = engine.chains(plan.n_rounds * n, plan.top, rng)
    gains = engine.chain_gains(chains, runner)
    owners, steps = _owners(chains, engine.has_target), np.arange(gains.shape[1])

    # A chain that happens to gain much early has less left to gain later. Its luck at the counted
    # orders is known, so it is regressed out; otherwise the errors would pile up over the orders.
    expected = counted[owners[:, :n_counted], steps[:n_counted]]
    luck = _snapped(np.nan_to_num(gains[:, :n_counted] - expected))
    spread = np.nan_to_num(gains - _by_owner(gains, chains, engine).mean(axis=0)[owners, steps])
    gains -= luck @ np.linalg.lstsq(luck, spread, rcond=1e-8)[0]
    return _by_owner(gains, chains, engine)[:, :, n_counted:]
