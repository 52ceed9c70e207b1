"""The neural estimators against known answers, with default settings and 100,000 rows.

Usage: python -m benchmarks.neural [CASE...] [--retina FILE.mat] [--density FOLDER]
"""

import argparse
import itertools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import infolevels as il
from benchmarks.timing import machine, peak_memory

N_ROWS = 100_000
N_SEEDS = 5
# The best test losses, in nats, in Di Mauro et al. (UAI 2021) and Dang et al. (PGM 2020).
PUBLISHED = {"nltcs": 5.99, "plants": 11.99, "dna": 79.66}


def timed_profile(data: object, **options: Any) -> tuple[il.Profile, str]:
    start, cpu_start = time.perf_counter(), time.process_time()
    profile = il.decompose(data, estimator="neural", **{"rng": 0} | options)
    cut_short = any(s["stopped_by"] == "time" for s in profile.settings["training"].values())
    seconds = (
        f"{time.perf_counter() - start:.0f} s ({time.process_time() - cpu_start:.0f} s of CPU)"
    )
    return profile, seconds + ", cut by the clock" * cut_short


def differences(profile: il.Profile) -> np.ndarray:
    return profile.to_frame()["local_difference"].to_numpy()


def against(name: str, data: object, truth: np.ndarray, **options: Any) -> None:
    profile, seconds = timed_profile(data, **options)
    found = differences(profile)
    print(
        f"{name}: {np.round(found, 3).tolist()}, largest error {np.abs(found - truth).max():.4f}, "
        f"total {found.sum():.3f} of {truth.sum():.3f}, {seconds}",
        flush=True,
    )


def from_entropies(h: np.ndarray) -> np.ndarray:
    """Local differences from the mean entropies of subsets of size 1 to n."""
    return -len(h) * np.diff(h / np.arange(1, len(h) + 1))


def code(n: int, k: int, **options: Any) -> None:
    rng = np.random.default_rng(options.get("rng", 0))
    words = il.datasets.reed_solomon(n, k, n_rows=N_ROWS, rng=rng).to_numpy()
    table = np.column_stack([rng.permutation(n)[symbols] for symbols in words.T])  # Relabelled.
    truth = from_entropies(np.minimum(np.arange(1, n + 1), k) * np.log(n))
    against(f"MDS({n},{k})", table, truth, **options)


def table_2(_: argparse.Namespace) -> None:
    for seed in range(N_SEEDS):
        table = il.datasets.parity(5, n_rows=N_ROWS, rng=seed)
        against("5-parity", table, np.array([0, 0, 0, np.log(2)]), rng=seed)
        code(7, 3, rng=seed)


def parities(_: argparse.Namespace) -> None:
    for size, n in ((10, 10), (15, 15), (20, 20), (4, 30), (6, 16)):
        rng = np.random.default_rng(n)
        table, members = rng.integers(2, size=(N_ROWS, n)), rng.permutation(n)[:size]
        table[:, members] = il.datasets.parity(size, n_rows=N_ROWS, rng=rng)
        profile, seconds = timed_profile(table)
        found = differences(profile)
        print(
            f"Parity of {size} among {n}: total {found.sum():.3f}, below order {size} "
            f"{np.abs(found[: size - 2]).sum():.4f}, {seconds}",
            flush=True,
        )


def harder_codes(_: argparse.Namespace) -> None:
    for n, k in ((7, 5), (11, 3), (11, 5)):
        code(n, k)


def independent(_: argparse.Namespace) -> None:
    rng = np.random.default_rng(0)
    for n_rows in (2000, N_ROWS):
        for name, table in (
            ("20 fair bits", rng.integers(2, size=(n_rows, 20))),
            ("20 sparse bits", rng.random((n_rows, 20)) < 0.04),
            ("7 seven-state columns", rng.integers(7, size=(n_rows, 7))),
            ("6 skewed continuous columns", rng.lognormal(size=(n_rows, 6))),
        ):
            profile, seconds = timed_profile(table)
            largest = np.abs(differences(profile)).max()
            print(f"{name}, {n_rows:,} rows: largest {largest:.4f}, {seconds}", flush=True)


def gaussian(_: argparse.Namespace) -> None:
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(8, 11))
    for name, covariance in (("equal", 0.6 + 0.4 * np.eye(6)), ("random", factors @ factors.T)):
        n = len(covariance)
        entropies = [
            np.mean([np.linalg.slogdet(covariance[np.ix_(s, s)])[1] / 2 for s in subsets])
            for subsets in (itertools.combinations(range(n), k) for k in range(1, n + 1))
        ]
        table = rng.multivariate_normal(np.zeros(n), covariance, N_ROWS)
        against(f"Gaussian, {name} correlations", table, from_entropies(np.array(entropies)))


def nid(_: argparse.Namespace) -> None:
    for name, table in (
        ("5-parity", il.datasets.parity(5, n_rows=N_ROWS, rng=0)),
        ("MDS(7,3)", il.datasets.reed_solomon(7, 3, n_rows=N_ROWS, rng=0)),
    ):
        train, held_out = table[: N_ROWS * 7 // 10], table[N_ROWS * 7 // 10 :]
        start = time.perf_counter()
        model = il.neural.NID(rng=0).fit(train)
        seconds = time.perf_counter() - start
        print(
            f"NID on {name}: NLL by layer {model.nll(held_out).sum(axis=1).round(4).tolist()}, "
            f"layer differences {model.layer_differences(held_out).round(3).tolist()}, "
            f"{seconds:.0f} s; with the probe {model.probe().nll(held_out).sum():.4f}",
            flush=True,
        )


def retina(arguments: argparse.Namespace) -> None:
    if arguments.retina is None:
        print("Retina: skipped, since --retina was not given")
        return
    profile, seconds = timed_profile(il.read_table(arguments.retina, variable_axis=1))
    h, frame = profile.mean_entropies().to_numpy(), profile.to_frame()
    n = len(h) - 1
    print(
        f"Retina, {n} orders, held out by {profile.settings['held_out']}: independent "
        f"{n * h[1]:.2f}, joint entropy at most {h[n]:.2f}, leave-one-out "
        f"{n * (h[n] - h[n - 1]):.2f}, total correlation at least {frame['cumulative'][n]:.2f} ± "
        f"{frame['cumulative_error'][n]:.2f}, orders 2 to 4 {differences(profile)[:3].round(3)}, "
        f"{seconds}, {peak_memory()}"
    )


def density(arguments: argparse.Namespace, *, own_split: bool = True) -> None:
    """The joint-entropy bound, on the test rows of the standard binary benchmarks."""
    if arguments.density is None:
        print("Density benchmarks: skipped, since --density was not given")
        return
    for name, published in PUBLISHED.items():
        parts = {
            part: pd.read_csv(arguments.density / f"{name}.{part}.csv.gz", header=None)
            for part in ("train", "valid", "test")
        }
        table = pd.concat(parts)
        held_out = table.index.get_level_values(0).to_numpy() if own_split else None
        profile, seconds = timed_profile(table.to_numpy(), held_out=held_out)
        print(
            f"{name}, held out {profile.settings['held_out']}: joint entropy at most "
            f"{profile.mean_entropies().iloc[-1]:.3f}, published {published}, {seconds}",
            flush=True,
        )


def density_joined(arguments: argparse.Namespace) -> None:
    density(arguments, own_split=False)


CASES: dict[str, Callable[[argparse.Namespace], None]] = {
    case.__name__: case
    for case in (
        table_2,
        parities,
        independent,
        gaussian,
        nid,
        retina,
        harder_codes,
        density,
        density_joined,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    parser.add_argument("--retina", help="the salamander recording, bint_fishmovie32_100.mat")
    parser.add_argument("--density", type=Path, help="a folder of nltcs.train.csv.gz and the like")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"unknown cases: {', '.join(unknown)}")
    print(machine())
    for name in arguments.cases:
        CASES[name](arguments)


if __name__ == "__main__":
    main()
