"""`pid` with default settings: its agreement with oracles, its speed, and its calibration.

Usage: python -m benchmarks.pid [agreement] [speed] [bias] [alarms] [power] [--tables N] [--seed S]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import Any

import dit
import numpy as np
import pandas as pd
from dit.pid import PID_BROJA, PID_MMI, PID_WB
from scipy import signal, special

import infolevels as il
from benchmarks.timing import machine
from tests.pid.oracles import ATOMS, as_table, cone_program, random_distribution

Random = np.random.Generator
# The sources, the target and the options of the call.
Sample = tuple[np.ndarray, Any, dict[str, Any]]


def atoms(table: Any, target: Any = "y", **options: Any) -> np.ndarray:
    found = il.pid(table, target=target, unit="bits", n_jobs=1, **options)
    return found.to_frame()[ATOMS].to_numpy()[0]


def by_dit(kind: Callable[..., Any], table: pd.DataFrame) -> np.ndarray:
    shares = table.astype(str).value_counts(normalize=True)
    found = kind(dit.Distribution(shares.index.tolist(), shares.tolist()), ((0,), (1,)), (2,))
    return np.array([found.get_pi(atom) for atom in (((0,), (1,)), ((0,),), ((1,),), ((0, 1),))])


def agreement(n_tables: int, rng: Random) -> None:
    # dit's default solver starts at random, and now and then misses even XOR's optimum.
    broja = partial(PID_BROJA, method="admui")
    gates = [il.datasets.gate(name) for name in il.datasets.GATES if not name.endswith("3")]
    for measure, kind in (("broja", broja), ("imin", PID_WB), ("mmi", PID_MMI)):
        errors = [atoms(gate, exact=True, measure=measure) - by_dit(kind, gate) for gate in gates]
        print(f"{measure} on {len(gates)} gates: within {np.abs(errors).max():.0e} bits of dit")
    for shape in ((2, 2, 2), (3, 3, 3), (2, 5, 4), (6, 6, 6), (10, 8, 9)):
        errors, gaps = [], []
        for empty_share in np.resize([0, 0.5, 0.8], n_tables // 4):
            joint = random_distribution(shape, empty_share, rng)
            found = il.pid(as_table(joint), target="y", weights="p", exact=True, unit="bits")
            errors.append(found.to_frame()[ATOMS].to_numpy()[0] - cone_program(joint))
            gaps.append(found.duality_gap)
        print(
            f"{len(errors)} distributions of {shape}: within {np.abs(errors).max():.0e} bits of "
            f"the cone program, and a duality gap of at most {max(gaps):.0e}"
        )


def speed(n_tables: int, rng: Random) -> None:
    """In CPU time. dit's is for the decomposition alone, on a dozen of the pairs."""
    cases = {
        "2,000 rows, 2 classes": lambda: planted_xor(rng, 2000, 100, 0.1),
        "20,000 rows, 2 classes": lambda: planted_xor(rng, 20_000, 100, 0.1),
        "2,000 rows, 8 classes, every source tuned": lambda: tuned_cells(rng, 2000, 100, 8),
        "2,000 rows in time order, every source tuned": lambda: tuned_series(rng, 2000, 100),
    }
    for name, draw in cases.items():
        sources, target, _ = draw()
        il.pid(sources[:, :3], target=target, n_jobs=1)  # Compile, and import what is needed.
        start = time.process_time()
        n_pairs = len(il.pid(sources, target=target, n_jobs=1, rng=0).to_frame())
        ours, theirs = (time.process_time() - start) / n_pairs, []
        for pair in list(combinations(range(100), 2))[:: n_pairs // 12]:
            table = pd.DataFrame(sources[:, pair]).assign(y=target)
            shares = table.astype(str).value_counts(normalize=True)
            distribution = dit.Distribution(shares.index.tolist(), shares.tolist())
            start = time.process_time()
            PID_BROJA(distribution, ((0,), (1,)), (2,)).get_pi(((0, 1),))
            theirs.append(time.process_time() - start)
        print(
            f"100 binary sources, {name}: {1e3 * ours:.2f} ms a pair, and dit "
            f"{1e3 * np.median(theirs):.0f} ms: {np.median(theirs) / ours:.0f} times as fast"
        )


def flipped(bits: np.ndarray, chance: float, rng: Random) -> np.ndarray:
    return bits ^ (rng.random(bits.shape) < chance)


def coins(rng: Random, *shape: int, chance: float = 0.5) -> np.ndarray:
    return (rng.random(shape) < chance).astype(int)


def series(rng: Random, *shape: int, memory: float = 0.9) -> np.ndarray:
    noise = rng.normal(size=(shape[0] + 100, *shape[1:])) * (1 - memory**2) ** 0.5
    return signal.lfilter([1], [1, -memory], noise, axis=0)[100:]


def unrelated(rng: Random, n_rows: int, n_sources: int) -> Sample:
    return coins(rng, n_rows, n_sources), coins(rng, n_rows), {}


def one_informative(rng: Random, n_rows: int, n_sources: int) -> Sample:
    sources = coins(rng, n_rows, n_sources)
    return sources, flipped(sources[:, 0], 0.2, rng), {}


def sparse_spikes(rng: Random, n_rows: int, n_sources: int) -> Sample:
    sources = coins(rng, n_rows, n_sources, chance=0.03)
    return sources, (rng.random(n_rows) < 0.1 + 0.6 * sources[:, 0]).astype(int), {}


def many_states(rng: Random, n_rows: int, n_sources: int) -> Sample:
    sources = rng.integers(6, size=(n_rows, n_sources))
    return sources, (sources[:, 0] + rng.binomial(3, 0.3, n_rows)) % 6, {}


def copy_with_gaps(rng: Random, n_rows: int, n_sources: int) -> Sample:
    sources, target, _ = one_informative(rng, n_rows, n_sources)
    sources[:, 1] = flipped(sources[:, 0], 0.05, rng)
    return np.where(rng.random(sources.shape) < 0.2, np.nan, sources), target, {}


def separate_features(rng: Random, n_rows: int, n_sources: int) -> Sample:
    sources = coins(rng, n_rows, n_sources)
    return sources, flipped(sources[:, :2], 0.15, rng) @ [2, 1], {}


def measured_twice(rng: Random, n_rows: int, n_sources: int, noise: float = 0.5) -> Sample:
    sources = rng.normal(size=(n_rows, n_sources))
    sources[:, 1] = sources[:, 0] + noise * sources[:, 1]
    return sources, sources[:, 0] + noise * rng.normal(size=n_rows), {}


def confounded(rng: Random, n_rows: int, n_sources: int) -> Sample:
    age = rng.normal(size=n_rows)
    columns = rng.random((n_rows, n_sources + 1)) < special.expit(2 * age)[:, None]
    return columns[:, 1:].astype(int), columns[:, 0].astype(int), {"given": age}


def binary_series(rng: Random, n_rows: int, n_sources: int) -> Sample:
    sources = (series(rng, n_rows, n_sources) > 0).astype(int)
    return sources, (sources[:, 0] + series(rng, n_rows) > 0.5).astype(int), {}


def slow_residuals(rng: Random, n_rows: int, n_sources: int) -> Sample:
    """The informative source is quick, and hides how slow the rest of the target is."""
    sources = series(rng, n_rows, n_sources)
    sources[:, 0] = rng.normal(size=n_rows)
    return sources, 2 * sources[:, 0] + series(rng, n_rows), {}


def trials(rng: Random, n_rows: int, n_sources: int, n_trials: int = 40) -> Sample:
    """One stimulus a trial. Each source's rate also varies from trial to trial."""
    trial = np.arange(n_rows) * n_trials // n_rows
    stimulus = rng.permutation(n_trials) % 2
    drive = rng.normal(size=(n_trials, n_sources))
    drive[:, 0] = 2 * stimulus - 1
    sources = rng.random((n_rows, n_sources)) < special.expit(drive[trial])
    return sources.astype(int), stimulus[trial], {"groups": trial}


def classes(rng: Random, n_rows: int, n_sources: int) -> Sample:
    sources, target = rng.normal(size=(n_rows, n_sources)), rng.integers(3, size=n_rows)
    sources[:, 0] += target
    sources[:, 1] += sources[:, 0]
    return sources, pd.Categorical(target), {}


def planted_xor(rng: Random, n_rows: int, n_sources: int, noise: float) -> Sample:
    sources = coins(rng, n_rows, n_sources)
    return sources, flipped(sources[:, 0] ^ sources[:, 1], noise, rng), {}


def xor_in_time(rng: Random, n_rows: int, n_sources: int) -> Sample:
    sources = (series(rng, n_rows, n_sources) > 0).astype(int)
    return sources, sources[:, 0] ^ sources[:, 1] ^ (series(rng, n_rows) > 0.6), {}


def additive(rng: Random, n_rows: int, n_sources: int) -> Sample:
    sources = rng.normal(size=(n_rows, n_sources))
    return sources, 0.3 * sources[:, :2].sum(axis=1) + rng.normal(size=n_rows), {}


def product(rng: Random, n_rows: int, n_sources: int) -> Sample:
    sources = rng.normal(size=(n_rows, n_sources))
    return sources, 0.7 * sources[:, :2].prod(axis=1) + rng.normal(size=n_rows), {}


def tuned_cells(rng: Random, n_rows: int, n_sources: int, n_classes: int) -> Sample:
    target, rates = rng.integers(n_classes, size=n_rows), rng.beta(2, 4, (n_classes, n_sources))
    return (rng.random((n_rows, n_sources)) < rates[target]).astype(int), target, {}


def tuned_series(rng: Random, n_rows: int, n_sources: int) -> Sample:
    drive = series(rng, n_rows)
    return (drive[:, None] + series(rng, n_rows, n_sources) > 0).astype(int), drive > 0, {}


GAUSSIAN = {"estimator": "gaussian", "n_resamples": 99}
# A name, what draws a table, its rows, and more options. No pair has synergy.
Case = tuple[str, Callable[[Random, int, int], Sample], int, dict[str, Any]]
NULLS: list[Case] = [
    ("Unrelated bits", unrelated, 500, {}),
    ("One informative bit", one_informative, 500, {}),
    ("The same, by I_min", one_informative, 500, {"measure": "imin"}),
    ("Sparse spikes, one informative", sparse_spikes, 2000, {}),
    ("Six states, one informative", many_states, 800, {}),
    ("A noisy copy, with gaps", copy_with_gaps, 500, {}),
    ("Two sources, each of its own feature", separate_features, 500, {}),
    ("A measurement and a noisy copy, binned", measured_twice, 2000, {}),
    ("The same, with little noise", lambda *size: measured_twice(*size, 0.1), 2000, {}),
    ("A continuous confounder, given", confounded, 2000, {}),
    ("Binary series, one informative", binary_series, 2000, {}),
    ("Series with slow residuals, binned", slow_residuals, 1000, {}),
    ("40 trials", trials, 2000, {}),
    ("10 trials", lambda *size: trials(*size, 10), 2000, {}),
    ("Gaussian: a noisy copy", measured_twice, 200, GAUSSIAN),
    ("Gaussian: series with slow residuals", slow_residuals, 500, GAUSSIAN),
    ("Gaussian: three classes", classes, 200, GAUSSIAN),
]
WIDE_NULLS = [case for case in NULLS if case[1] in (unrelated, sparse_spikes)]
# The first two sources have synergy.
PLANTED: list[Case] = [
    ("XOR with 35% of the targets flipped", lambda *size: planted_xor(*size, 0.35), 500, {}),
    ("XOR with 40% flipped", lambda *size: planted_xor(*size, 0.4), 500, {}),
    ("A noisy XOR of series", xor_in_time, 2000, {}),
    ("A product of measurements, binned", product, 1000, {}),
    ("Gaussian: two slopes of 0.3", additive, 300, GAUSSIAN),
]


def rates(cases: list[Case], sizes: dict[int, int], rng: Random, *, is_planted: bool) -> None:
    """`sizes` says how many tables to draw for each number of sources."""
    for name, draw, n_rows, more in cases:
        found = []
        for n_sources, n_tables in sizes.items():
            n_called = 0
            for _ in range(n_tables):
                sources, target, options = draw(rng, n_rows, n_sources)
                result = il.pid(sources, target=target, n_jobs=1, rng=rng, **options, **more)
                called = result.to_frame().query("p_value < 0.05")["variables"].tolist()
                n_called += (0, 1) in called if is_planted else bool(called)
            found.append(f"{n_called} of {n_tables} with {n_sources} sources")
        print(f"{name}, {n_rows:,} rows: {', '.join(found)}", flush=True)


def alarms(n_tables: int, rng: Random) -> None:
    rates(NULLS, {2: n_tables, 10: n_tables // 2}, rng, is_planted=False)
    rates(WIDE_NULLS, {100: n_tables // 5}, rng, is_planted=False)


def power(n_tables: int, rng: Random) -> None:
    rates(PLANTED, {2: n_tables // 2, 10: n_tables // 4}, rng, is_planted=True)


def bias(n_tables: int, rng: Random) -> None:
    noisy = np.array([[0.9, 0.1], [0.1, 0.9]])
    cases = {
        "Unrelated, 4 states": (np.ones((4, 4, 4)), 500),
        "One informative, 4 states": (np.ones((4, 4, 4)) + 4 * np.eye(4)[:, None], 500),
        "Noisy XOR": (noisy[[[0, 1], [1, 0]]], 200),
        "Noisy AND, whose sources tie": (noisy[[[0, 0], [0, 1]]], 200),
        "Random, 3 states": (random_distribution((3, 3, 3), 0, rng), 200),
        "Random, 5 states": (random_distribution((5, 5, 5), 0, rng), 1000),
    }
    print("In bits: redundancy, unique 1, unique 2, synergy")
    for name, (joint, n_rows) in cases.items():
        table = as_table(joint / joint.sum())
        truth, errors = atoms(table, weights="p", exact=True), []
        for _ in range(n_tables):
            rows = table.drop(columns="p").sample(
                n_rows, replace=True, weights=table["p"], random_state=rng
            )
            options = {"n_resamples": 0, "null": "permute", "rng": rng}
            errors.append([atoms(rows, estimator=e, **options) - truth for e in ("auto", "plugin")])
        ours, plugin = (" ".join(f"{v:+.4f}" for v in mean) for mean in np.nanmean(errors, axis=0))
        noise = np.nanstd(errors, axis=0).max() / n_tables**0.5
        print(
            f"{name}, {n_rows:,} rows: {ours} (plug-in {plugin}; SE under {noise:.4f})", flush=True
        )


PARTS = {part.__name__: part for part in (agreement, speed, bias, alarms, power)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown parts: {', '.join(unknown)}")
    print(machine())
    for name in arguments.parts or PARTS:
        print(f"\n{name.capitalize()}", flush=True)
        PARTS[name](arguments.tables, np.random.default_rng(arguments.seed))


if __name__ == "__main__":
    main()
