"""How often `time_course` finds a span where there is none, and finds a planted one.

Usage: python -m benchmarks.time_course [null|beyond|planted|speed] [PATTERN] [--runs N] [--seed S]
"""

import argparse
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
from scipy import signal, special

import infolevels as il
from benchmarks.timing import machine
from infolevels.analyses.time_course import call
from infolevels.analyses.time_course.estimates import Estimate


@dataclass(frozen=True)
class Experiment:
    """Latent Gaussians with a shared mean course, which `kind` turns into the columns."""

    n_trials: int = 100
    n_times: int = 20
    n_columns: int = 6
    kind: str = "bits"  # or "reals", "skewed", "counts" or "sparse"
    target: str | None = None  # "random", "rare", "eight", "blocks", "halves", "series" or "real"
    memory: float | str = 0.5  # the autocorrelation in a trial, or what it differs by
    lengths: bool = False  # whether trials stop early, and sooner in one condition
    gaps: float = 0.0
    drift: str | None = None  # "walk", "trend", "short" or "response"
    shared: float = 0.0  # how much of their variance the columns share
    covariate: str | None = None  # "label" or "real": a cause of every column and of the target
    jitter: float = 0.0
    effect: str | None = None  # "main", "weak", "moving", "xor" or "both", in the window

    @property
    def window(self) -> range:
        return range(2 * self.n_times // 5, 3 * self.n_times // 5 + 1)

    def run(self, rng: np.random.Generator, **options: Any) -> "il.TimeCourse":
        roles = {"target": self.target and "y", "given": self.covariate and "c"}
        roles |= {"time": "t", "groups": "trial", "rng": rng, "n_jobs": 1}
        return il.time_course(self.table(rng), **roles | options)

    def table(self, rng: np.random.Generator) -> pd.DataFrame:
        shape = n_trials, n_times, n_columns = self.n_trials, self.n_times, self.n_columns
        cause = rng.normal(size=(n_trials, 1)) if self.covariate else np.zeros((n_trials, 1))
        cause = np.digitize(cause, [-0.5, 0.5]) - 1.0 if self.covariate == "label" else cause
        target = np.broadcast_to(self._target(cause, rng), shape[:2])
        memory = {
            "condition": np.where(target[:, :1] > 0, 0.95, 0.0),
            "column": np.linspace(0, 0.95, n_columns),
        }.get(self.memory, self.memory)
        times = np.arange(n_times) + rng.uniform(-self.jitter, self.jitter, shape[:2])
        latent = (1 - self.shared) ** 0.5 * _series(shape, memory, rng)
        latent += self.shared**0.5 * _series((*shape[:2], 1), 0.5, rng)
        latent += (0.8 * np.sin(times / 2) + np.tanh(cause))[:, :, None] + self._drift(rng)
        window = slice(self.window.start, self.window.stop)
        if self.effect in ("main", "weak", "both"):
            driver = target[:, window] if self.target else rng.integers(2, size=(n_trials, 1))
            if self.effect == "weak":
                latent[:, window] += (0.4 if self.target else 1.0) * (driver - 0.5)[:, :, None]
            else:
                n_driven = 1 if self.target else 2
                latent[:, window, -n_driven:] += (2.5 - bool(self.target)) * (driver - 0.5)[
                    ..., None
                ]
        if self.effect == "moving":  # Each time has its own pair of tuned columns.
            for at in self.window:
                latent[:, at, [at % 3, 3 + at % 2]] += (-1) ** at * 2 * target[:, [at]]
        if self.effect in ("xor", "both"):
            centred = latent[:, window, :3] - latent[:, window, :3].mean(axis=0)
            other = target[:, window] > 0 if self.target else centred[..., 2] > 0
            is_odd = (centred[..., 1] > 0) ^ other ^ (rng.random(other.shape) < 0.1)
            latent[:, window, :3] = centred
            latent[:, window, 0] = np.abs(centred[..., 0]) * np.where(is_odd, 1, -1)

        table = pd.DataFrame(self._observed(latent, rng).reshape(-1, n_columns)).add_prefix("x")
        if self.gaps:
            table = table.mask(rng.random(table.shape) < self.gaps)
        table["trial"], table["t"] = np.repeat(np.arange(n_trials), n_times), times.ravel()
        if self.target:
            table["y"] = target.ravel()
        if self.covariate:
            table["c"] = np.repeat(cause, n_times)
        if self.lengths:
            longest = np.where(target[:, 0] > 0, 0.8, 1.2) * n_times
            table = table[table["t"] < np.repeat(rng.uniform(0.6, 1, n_trials) * longest, n_times)]
            table = table[rng.random(len(table)) > 0.05]
        return table.sample(frac=1, random_state=rng)

    def _target(self, cause: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        trials, noise = np.arange(self.n_trials)[:, None], cause + rng.normal(size=cause.shape)
        if self.target == "series":
            return 1 * (_series((self.n_trials, self.n_times, 1), 0.9, rng)[..., 0] > 0)
        return {
            None: 0 * trials,
            "random": 1 * (noise > 0),
            "rare": 1 * (noise > 0.85),
            "eight": rng.integers(8, size=cause.shape),
            "blocks": trials // 10 % 2,
            "halves": 2 * trials // self.n_trials,
            "real": noise,
        }[self.target]

    def _drift(self, rng: np.random.Generator) -> np.ndarray | float:
        steps = rng.normal(size=(self.n_trials, self.n_times, self.n_columns))
        walk = steps[:, :1].cumsum(axis=0) * 2 / self.n_trials**0.5
        return {
            None: 0.0,
            "walk": walk - walk.mean(axis=0),
            "trend": np.linspace(-1, 1, self.n_trials)[:, None, None],
            "short": signal.lfilter([1], [1, -0.6], steps[:, :1], axis=0),
            "response": walk * np.isin(np.arange(self.n_times), self.window)[:, None],
        }[self.drift]

    def _observed(self, latent: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        rates = np.geomspace(0.01, 0.15, self.n_columns)
        if self.kind == "counts":
            return rng.poisson(np.exp(0.5 * latent))
        return {
            "bits": 1 * (latent > 0),
            "sparse": 1 * (latent > -special.ndtri(rates)),
            "reals": latent,
            "skewed": np.exp(latent),
        }[self.kind]


def _series(shape: tuple[int, ...], memory: Any, rng: np.random.Generator) -> np.ndarray:
    """By [trial, time, column], with variance 1."""
    values = rng.normal(size=shape)
    for at in range(1, shape[1]):
        values[:, at] = memory * values[:, at - 1] + np.sqrt(1 - memory**2) * values[:, at]
    return values


E = Experiment
NULL = {
    "locked bits": E(),
    "columns of unequal memory, unequal lengths": E(kind="reals", memory="column", lengths=True),
    "sparse spikes": E(kind="sparse", n_columns=10),
    "counts with gaps": E(kind="counts", gaps=0.15),
    "24 trials": E(n_trials=24, memory=0.9),
    "random walks over trials": E(kind="reals", drift="walk"),
    "a shared trend": E(drift="trend"),
    "short memory over trials": E(kind="reals", drift="short"),
    "a continuous covariate": E(kind="skewed", covariate="real"),
    "jittered times": E(kind="reals", jitter=0.2),
    "stimulus, correlated sources": E(target="random", shared=0.5),
    "rare stimulus, slower and shorter": E(
        target="rare", kind="reals", memory="condition", lengths=True
    ),
    "rare stimulus, sparse spikes": E(target="rare", kind="sparse", memory="condition"),
    "eight stimuli, counts": E(target="eight", kind="counts"),
    "target that varies, gaps": E(target="series", memory=0.9, gaps=0.1, lengths=True),
    "stimulus and a discrete covariate": E(target="random", covariate="label"),
    "continuous target and covariate": E(target="real", kind="reals", covariate="real"),
    "blocks and random walks": E(target="blocks", kind="reals", drift="walk"),
    "blocks and a drifting response": E(target="blocks", drift="response"),
    "blocks and short memory": E(target="blocks", drift="short"),
    "two halves and a trend": E(target="halves", drift="trend"),
}
# There is dependence, and nothing beyond the first order.
BEYOND = {
    "a main effect": E(target="random", effect="main"),
    "weak main effects, reals": E(target="random", kind="reals", effect="weak"),
    "tuning that moves": E(target="random", effect="moving"),
    "a pair and a shared trend": E(effect="main", drift="trend"),
    "correlated reals": E(kind="reals", shared=0.3, n_times=8, n_columns=4),
}
WIDE = E(n_columns=10)
PLANTED = {
    "main effect": replace(WIDE, target="random", effect="main"),
    "weak main effects in all": replace(WIDE, target="random", effect="weak"),
    "main effect, sparse spikes": replace(WIDE, target="random", effect="main", kind="sparse"),
    "main effect, blocks and drift": replace(WIDE, target="blocks", effect="main", drift="walk"),
    "main effect, two halves": replace(WIDE, target="halves", effect="main"),
    "XOR about a stimulus": replace(WIDE, target="random", effect="xor", lengths=True),
    "XOR about a series, reals": replace(WIDE, target="series", effect="xor", kind="reals"),
    "XOR, blocks and drift": replace(WIDE, target="blocks", effect="xor", drift="walk"),
    "pair": replace(WIDE, effect="main"),
    "XOR of three": replace(WIDE, effect="xor"),
    "XOR of three, reals and drift": replace(WIDE, effect="xor", kind="reals", drift="walk"),
    "XOR beside a main effect": replace(WIDE, target="random", effect="both"),
    "XOR beside a pair": replace(WIDE, effect="both"),
}
SPEED = {
    f"{n} columns of {kind}{', a stimulus' * bool(target)}": E(
        n_trials=200, n_times=50, n_columns=n, kind=kind, target=target, effect="both"
    )
    for n in (10, 20)
    for kind in ("bits", "reals")
    for target in (None, "random")
}


def is_found(case: Experiment, course: "il.TimeCourse") -> bool:
    """Whether the lowest order in the window is the planted one, and any higher one is too."""
    spans, first = course.clusters(), 1 if case.target else 2
    spans = spans[(spans["start"] < case.window.stop) & (spans["stop"] >= case.window.start)]
    if spans.empty or spans["order"].min() != first + (case.effect == "xor"):
        return False
    return case.effect != "both" or first + 1 in spans["higher_order"].dropna().tolist()


Verdict = Callable[[Experiment, "il.TimeCourse"], bool]
SUITES: dict[str, tuple[dict[str, Experiment], Verdict, int]] = {
    "null": (NULL, lambda _, course: (course.to_frame()["p_value"] < 0.05).any(), 200),
    "beyond": (BEYOND, lambda _, course: course.clusters()["higher_order"].notna().any(), 100),
    "planted": (PLANTED, is_found, 50),
    "speed": (SPEED, is_found, 1),
}


def without_estimates() -> Any:
    """They take most of a small call's time, and no test reads them."""

    def unknown(analysis: Any, trials: Any, top: int, seed: int) -> list[Estimate]:
        n_orders = top - (analysis.dataset.target is None)
        return [Estimate(np.full(n_orders, np.nan))] * trials.n_times

    return mock.patch.object(call, "estimates_over_time", unknown)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", choices=SUITES)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--runs", type=int)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    print(machine())
    E(effect="main").run(np.random.default_rng(0))  # Load the kernels before any timing.
    for suite in [arguments.suite] if arguments.suite else SUITES:
        cases, verdict, n_runs = SUITES[suite]
        n_runs, counts = arguments.runs or n_runs, []
        for number, (name, case) in enumerate(cases.items()):
            if arguments.pattern in name:
                rng, start = np.random.default_rng([arguments.seed, number]), time.process_time()
                with nullcontext() if suite == "speed" else without_estimates():
                    counts.append(sum(verdict(case, case.run(rng)) for _ in range(n_runs)))
                seconds = (time.process_time() - start) / n_runs
                print(f"{suite}: {name:45}{counts[-1]:4} of {n_runs}{seconds:7.2f} s", flush=True)
        if counts:
            print(f"{suite}: pooled {sum(counts) / (n_runs * len(counts)):.1%}")


if __name__ == "__main__":
    main()
