"""The bias of Gaussian estimates for classes and for series, and false claims of transfer or codes.

Usage: python -m benchmarks.experiments [PART...] [--data FOLDER] [--tables N] [--jobs N]
"""

import argparse
import warnings
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import pandas as pd
from scipy import linalg, signal, special, stats

import infolevels as il
from benchmarks import known
from infolevels._core.phrases import counted

Generator = np.random.Generator
Row = tuple[str, float | None, Callable[[Generator], Any]]  # a name, the truth, and one outcome
ESTIMATORS, QUIET = ("gaussian", "copula"), {"n_jobs": 1, "progress": False}


def responses(rng: Generator, means: np.ndarray, roots: np.ndarray, n_each: int) -> tuple[Any, Any]:
    classes = np.repeat(np.arange(len(means)), n_each)
    noise = np.einsum("rij,rj->ri", roots[classes], rng.normal(size=(len(classes), means.shape[1])))
    return means[classes] + noise, classes


def true_information(means: np.ndarray, roots: np.ndarray, n_each: int = 40_000) -> float:
    values, _ = responses(np.random.default_rng(0), means, roots, n_each)
    densities = [
        stats.multivariate_normal(mean, root @ root.T).logpdf(values)
        for mean, root in zip(means, roots, strict=True)
    ]
    doubt = special.entr(special.softmax(densities, axis=0)).sum(axis=0).mean()
    return float(np.log(len(means)) - doubt)


def classes(_: Path | None) -> Iterator[Row]:
    """By the classes, the cells, the spread of their means, and that of their covariances."""
    for n_classes, n_cells, tuning, unlike in (
        (2, 3, 1, 0), (2, 2, 0.5, 0.4), (2, 20, 0.15, 0), (3, 2, 1.5, 0), (4, 4, 0.3, 0.2),
        (5, 3, 0.3, 0), (8, 12, 0.15, 0), (8, 12, 0.8, 0), (6, 12, 0.3, 0.1), (10, 1, 3, 0),
        (10, 5, 0.4, 0.05),
    ):  # fmt: skip
        rng = np.random.default_rng([n_classes, n_cells, 7])
        means = tuning * rng.normal(size=(n_classes, n_cells))
        roots = np.linalg.cholesky(0.3 + 0.7 * np.eye(n_cells))
        roots = roots + unlike * rng.normal(size=(n_classes, n_cells, n_cells))

        def outcome(rng: Generator, means: Any = means, roots: Any = roots) -> list[float]:
            table = responses(rng, means, roots, 100)
            return [
                il.mutual_information(*table, estimator=e, rng=rng, **QUIET) for e in ESTIMATORS
            ]

        name = f"{n_classes} classes, {counted(n_cells, 'cell')}"
        name += ", unlike covariances" * bool(unlike)
        yield name, true_information(means, roots), outcome


def series(data: Path | None) -> Iterator[Row]:
    def of(rng: Generator, n_rows: int, rho: Any, n_columns: int = 20) -> np.ndarray:
        rhos = np.broadcast_to(rho, n_columns)
        columns = [known.autoregressive(rng, (n_rows, 1), r) * (1 - r**2) ** 0.5 for r in rhos]
        return np.hstack(columns)

    def factor(rho: float, of_noise: float) -> Callable[[Generator], np.ndarray]:
        return lambda rng: 0.3**0.5 * of(rng, 200, rho, 1) + 0.7**0.5 * of(rng, 200, of_noise)

    chain, equal = linalg.toeplitz(0.5 ** np.arange(20)), 0.3 + 0.7 * np.eye(20)
    root, independent = np.linalg.cholesky(chain).T, np.eye(20)
    draws: dict[str, tuple[np.ndarray, Callable[[Generator], np.ndarray]]] = {
        "Independent, AR 0.5": (independent, lambda rng: of(rng, 200, 0.5)),
        "Independent, AR 0.9": (independent, lambda rng: of(rng, 200, 0.9)),
        "The same in 160 rows": (independent, lambda rng: of(rng, 160, 0.9)),
        "Independent, AR 0.5 to 0.9": (
            independent,
            lambda rng: of(rng, 200, np.linspace(0.5, 0.9, 20)),
        ),
        "A chain, AR 0.5": (chain, lambda rng: of(rng, 200, 0.5) @ root),
        "A chain, AR 0.9": (chain, lambda rng: of(rng, 200, 0.9) @ root),
        "One factor, AR 0.9": (equal, factor(0.9, 0.9)),
        "A slow factor in white noise": (equal, factor(0.9, 0)),
        "A white factor in slow noise": (equal, factor(0, 0.9)),
    }
    if data is not None:
        scans = pd.read_parquet(data / "signals" / "lifespan_fmri.parquet").groupby("subject")
        long = [scan.iloc[:, :20].to_numpy() for _, scan in scans if len(scan) == 200]

        def mixed(rng: Generator, n_rows: int) -> np.ndarray:
            chosen = rng.choice(len(long), 20, replace=False)
            return np.transpose([long[at][:n_rows, region] for region, at in enumerate(chosen)])

        draws["fMRI, each region from another subject"] = independent, lambda rng: mixed(rng, 200)
        draws["The same in 160 rows, fMRI"] = independent, lambda rng: mixed(rng, 160)
    for name, (correlations, draw) in draws.items():

        def outcome(rng: Generator, draw: Any = draw) -> list[float]:
            table = draw(rng)
            return [il.total_correlation(table, estimator=e, rng=rng, **QUIET) for e in ESTIMATORS]

        yield name, abs(np.linalg.slogdet(correlations)[1]) / 2, outcome


def transfer(_: Path | None) -> Iterator[Row]:
    def bits(rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        own, other = known.switching(rng, (1000, 2), 0.1).T
        return np.transpose([other, own ^ (rng.random(1000) < 0.1), np.roll(own, 1)]), own

    def rhythm(rng: Generator) -> tuple[np.ndarray, np.ndarray]:
        own = signal.lfilter([1], [1, -1.2, 0.6], rng.normal(size=1000))
        other = known.autoregressive(rng, (1000, 1), 0.9)[:, 0]
        return np.transpose([other, own, np.roll(own, 1)]) + rng.normal(size=(1000, 3)) / 2, own

    for name, draw, estimator in (
        ("Slow bits", bits, "auto"),
        ("AR(2) measurements", rhythm, "auto"),
        ("The same, copula", rhythm, "copula"),
    ):

        def outcome(rng: Generator, draw: Any = draw, estimator: str = estimator) -> list[bool]:
            sources, own = draw(rng)
            found = il.decompose(sources, target=own, lag=1, estimator=estimator, rng=rng, **QUIET)
            return [found.first_order is not None]

        yield name, None, outcome


def codes(_: Path | None) -> Iterator[Row]:
    """Each claim is of redundancy or synergy, of which only the last two have any."""

    def noisy(rng: Generator, bits: np.ndarray, noise: float = 0.2) -> np.ndarray:
        return bits ^ (rng.random(bits.shape) < noise)

    targets: dict[str, Callable[[Generator, np.ndarray], tuple[np.ndarray, np.ndarray]]] = {
        "One source of four tells": lambda rng, x: (x, noisy(rng, x[:, 0])),
        "Two tell of separate parts": lambda rng, x: (x, noisy(rng, x[:, :2]) @ [1, 2]),
        "The first, in held rows": lambda rng, x: (
            (table := known.held(rng, np.c_[x, noisy(rng, x[:, 0])], 0.4))[:, :4],
            table[:, 4],
        ),
        "Redundant: noisy copies": lambda rng, x: (noisy(rng, x[:, [0] * 4]), x[:, 0]),
        "Synergistic: a noisy XOR": lambda rng, x: (x, noisy(rng, x[:, 0] ^ x[:, 1])),
    }
    for name, draw in targets.items():

        def outcome(rng: Generator, draw: Any = draw) -> list[bool]:
            sources, target = draw(rng, rng.integers(2, size=(500, 4)))
            code = il.decompose(sources, target=target, rng=rng, **QUIET).code
            return [code == "redundant", code == "synergistic"]

        yield name, None, outcome


PARTS = {
    "classes": (classes, "Truth | Gaussian | Copula"),
    "series": (series, "Truth | Gaussian | Copula"),
    "transfer": (transfer, "Transfer claimed"),
    "codes": (codes, "Called redundant | Called synergistic"),
}


def seeded(outcome: Callable[[Generator], Any], name: str, number: int) -> Any:
    with warnings.catch_warnings(action="ignore", category=il.ResultWarning):
        return outcome(np.random.default_rng([zlib.crc32(name.encode()), number]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=[*PARTS], help=", ".join(PARTS))
    parser.add_argument("--data", type=Path, help="the folder of public data sets")
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    for part in arguments.parts:
        rows, headings = PARTS[part]
        print(f"\n| {part.capitalize()} | {headings} |\n|---|{'--:|' * (headings.count('|') + 1)}")
        for name, truth, outcome in rows(arguments.data):
            tasks = (joblib.delayed(seeded)(outcome, name, n) for n in range(arguments.tables))
            found = np.array(joblib.Parallel(arguments.jobs)(tasks), float)
            cells = [f"{rate:.1%}" for rate in found.mean(axis=0)]
            if truth is not None:
                means = zip(found.mean(axis=0), stats.sem(found), strict=True)
                cells = [f"{truth:.3f}", *(f"{mean:z.3f} ± {error:.3f}" for mean, error in means)]
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
