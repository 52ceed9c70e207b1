"""How often the default intervals and p-values are wrong, on seeded tables with known answers.

Usage: python -m benchmarks.calibration [independent] [known] [pairwise] [OPTIONS]
"""

import argparse
import zlib
from collections.abc import Callable, Iterator
from functools import partial

import joblib
import numpy as np
import pandas as pd

import infolevels as il
from benchmarks import known
from benchmarks.known import Case, Distribution

LEVEL = 0.05
N_DISTRIBUTIONS = 10
N_FOR_TRUE_SPREAD = 100
TRIALS = {"groups": np.repeat(np.arange(40), 50)}

INDEPENDENT = [
    Case("Fair bits, 200 × 8", lambda r: r.integers(2, size=(200, 8))),
    Case("Fair bits, 1,000 × 14", lambda r: r.integers(2, size=(1000, 14))),
    Case("Fair bits, 100,000 × 10", lambda r: r.integers(2, size=(100_000, 10)), 50),
    Case("Sparse (4%), 3,000 × 12", lambda r: r.random((3000, 12)) < 0.04),
    Case("Four states, 3,000 × 8", lambda r: r.integers(4, size=(3000, 8))),
    Case("Twelve skewed states, 2,000 × 5", lambda r: r.geometric(0.3, (2000, 5)).clip(max=12)),
    Case("Switching at 5%, 3,000 × 10", lambda r: known.switching(r, (3000, 10), 0.05)),
    Case("Switching at 1%, 3,000 × 10", lambda r: known.switching(r, (3000, 10), 0.01)),
    Case("15% gaps, 1,000 × 7", lambda r: known.with_gaps(r, r.integers(3, size=(1000, 7)), 0.15)),
    Case(
        "40 switching trials, 2,000 × 8", lambda r: known.switching(r, (2000, 8), 0.1), 200, TRIALS
    ),
    Case(
        "100 short trials, 2,000 × 12",
        lambda r: known.switching(r, (2000, 12), 0.1),
        options={"groups": np.arange(2000) // 20},
    ),
    Case("Continuous, 1,000 × 6", lambda r: r.normal(size=(1000, 6))),
    Case("AR(0.8), 250 × 12", lambda r: known.autoregressive(r, (250, 12), 0.8)),
    Case(
        "AR(0.8), 500 × 8, Gaussian",
        lambda r: known.autoregressive(r, (500, 8), 0.8),
        options={"estimator": "gaussian"},
    ),
    Case(
        "Switching target, 3,000 × 8",
        lambda r: known.switching(r, (3000, 8), 0.05),
        options={"target": 0},
    ),
]

# Each is a maker of distributions, and a maker of tables from one.
KNOWN: list[tuple[Callable[[np.random.Generator], Distribution], Case]] = [
    (
        lambda r: known.dirichlet(r, 4, 2, 1),
        Case("4 bits, Dirichlet(1), 300 rows", lambda r, d: d.draw(r, 300)),
    ),
    (
        lambda r: known.dirichlet(r, 8, 2, 0.5),
        Case("8 bits, Dirichlet(0.5), 2,000 rows", lambda r, d: d.draw(r, 2000)),
    ),
    (
        lambda r: known.dirichlet(r, 5, 3, 20),
        Case("5 trits, Dirichlet(20), 2,000 rows", lambda r, d: d.draw(r, 2000)),
    ),
    (
        lambda r: known.dirichlet(r, 5, 3, 1),
        Case("5 trits with a target, 1,000 rows", lambda r, d: d.draw(r, 1000), 200, {"target": 0}),
    ),
    (
        lambda r: known.ising(r, 15, 0.2),
        Case("15 spins, 2,000 rows", lambda r, d: d.draw(r, 2000)),
    ),
    (
        lambda r: known.dirichlet(r, 6, 2, 1),
        Case("6 bits, 10% gaps, 2,000 rows", lambda r, d: known.with_gaps(r, d.draw(r, 2000), 0.1)),
    ),
    (
        lambda r: known.dirichlet(r, 5, 2, 1),
        Case("5 bits in time, 5,000 rows", lambda r, d: known.held(r, d.draw(r, 5000), 0.2)),
    ),
]

PAIRWISE = [
    Case("Ising, 2,000 × 10", lambda r: known.ising(r, 10, 0.3).draw(r, 2000)),
    Case("Ferromagnet, 5,000 × 8", lambda r: known.ising(r, 8, 0.1, 0.25).draw(r, 5000)),
    Case("Markov chain, 1,000 × 10", lambda r: known.markov_chain(r, (1000, 10), 2)),
    Case("Three-state chain, 3,000 × 6", lambda r: known.markov_chain(r, (3000, 6), 3)),
    Case("Duplicates, 1,000 × 10", lambda r: r.integers(2, size=(1000, 5)).repeat(2, axis=1)),
    Case(
        "Ising, 10% gaps, 2,000 × 7",
        lambda r: known.with_gaps(r, known.ising(r, 7, 0.5).draw(r, 2000), 0.1),
    ),
    Case(
        "Ising in time, 3,000 × 7",
        lambda r: known.held(r, known.ising(r, 7, 0.3).draw(r, 3000), 0.2),
    ),
    Case("Binned Gaussians, 3,000 × 4", lambda r: r.normal(size=(3000, 4)) @ r.normal(size=(4, 4))),
    Case(
        "Logistic target, 2,000 × 8",
        lambda r: known.with_logistic_target(r, known.markov_chain(r, (2000, 7), 2)),
        options={"target": 0},
    ),
]

PLANTED = [
    Case(
        "XOR beside ten Ising spins, 1,000 rows",
        lambda r: known.with_xor(r, known.ising(r, 10, 0.3).draw(r, 1000), 0),
        50,
    ),
    Case(
        "XOR, 25% noise, beside a ten-column chain, 1,000 rows",
        lambda r: known.with_xor(r, known.markov_chain(r, (1000, 10), 2), 0.25),
        50,
    ),
]


def seeded(case: Case, *numbers: int) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(case.name.encode()), *numbers])


def resolved_orders(case: Case, number: int, *source: Distribution, **options: int) -> pd.DataFrame:
    rng = seeded(case, 0, number)
    profile = il.decompose(case.draw(rng, *source), rng=rng, n_jobs=1, **case.options, **options)
    frame = profile.to_frame().assign(
        table=number,
        claims_dependence="shows from" in profile.headline,
        claims_beyond="do not explain" in profile.headline,
    )
    return frame[frame["resolved"]].reset_index()


def against_truth(
    make: Callable[[np.random.Generator], Distribution], case: Case, n_tables: int, number: int
) -> pd.DataFrame:
    """Some tables from one distribution. The true spread comes from many more, unresampled."""
    source = make(seeded(case, 1, number))
    first = number * (n_tables + N_FOR_TRUE_SPREAD)
    tables = range(first, first + n_tables + N_FOR_TRUE_SPREAD)
    frame = pd.concat(resolved_orders(case, table, source) for table in tables[:n_tables])
    top = {"max_order": frame["order"].max(), "estimator": "tapered", "n_resamples": 0}
    others = [
        il.decompose(case.draw(seeded(case, 0, table), source), n_jobs=1, **case.options, **top)
        .to_frame()["local_difference"]
        for table in tables[n_tables:]
    ]  # fmt: skip
    positions = frame["order"] - others[0].index[0]
    return frame.assign(
        truth=source.truth(case.options.get("target"))[positions],
        needed=2 * 1.96 * np.std(others, axis=0, ddof=1)[positions],
    )


def in_parallel(task: Callable[[int], pd.DataFrame], n_tasks: int, n_jobs: int) -> pd.DataFrame:
    return pd.concat(joblib.Parallel(n_jobs)(map(joblib.delayed(task), range(n_tasks))))


def false_alarms(frame: pd.DataFrame) -> dict[str, str]:
    return {
        "p < 0.05": f"{(frame['p_value'] < LEVEL).mean():.1%}",
        "Interval excludes 0": f"{((frame['low'] > 0) | (frame['high'] < 0)).mean():.1%}",
        "Headline claims any": f"{by_table(frame)['claims_dependence'].any().mean():.1%}",
        "Highest resolved": "{} to {}".format(*by_table(frame)["order"].max().agg(["min", "max"])),
    }


def coverage(frame: pd.DataFrame) -> dict[str, str]:
    widths = (frame["high"] - frame["low"]) / frame["needed"]
    return {
        "Covered": f"{frame['truth'].between(frame['low'], frame['high']).mean():.1%}",
        "Width / needed": f"{widths.mean():.2f}",
        "At the worst order": f"{widths.groupby(frame['order'].to_numpy()).mean().max():.2f}",
    }


def beyond_pairs(frame: pd.DataFrame) -> dict[str, str]:
    return {
        "p_beyond_pairs < 0.05": f"{(frame['p_beyond_pairs'].dropna() < LEVEL).mean():.1%}",
        "Headline claims it": f"{by_table(frame)['claims_beyond'].any().mean():.1%}",
    }


def by_table(frame: pd.DataFrame) -> "pd.api.typing.DataFrameGroupBy":
    return frame.groupby(["case", "table"])


def report(frames: Iterator[pd.DataFrame], summarise: Callable[[pd.DataFrame], dict]) -> None:
    seen: list[pd.DataFrame] = []

    def print_row(name: str, frame: pd.DataFrame) -> None:
        cells = {"Case": name, "Tables": f"{by_table(frame).ngroups:,}"} | summarise(frame)
        if not seen:
            print(f"\n| {' | '.join(cells)} |\n|---|{'--:|' * (len(cells) - 1)}")
        print(f"| {' | '.join(cells.values())} |", flush=True)

    for frame in frames:
        print_row(frame["case"].iloc[0], frame)
        seen.append(frame)
    if seen:
        print_row("Pooled", pd.concat(seen))


def main(parts: list[str], share: float, only: str, n_jobs: int) -> None:
    def run(cases: list[Case]) -> Iterator[pd.DataFrame]:
        for case in (case for case in cases if only in case.name):
            n_tables = round(share * case.n_tables)
            yield in_parallel(partial(resolved_orders, case), n_tables, n_jobs).assign(
                case=case.name
            )

    def run_known() -> Iterator[pd.DataFrame]:
        for make, case in (pair for pair in KNOWN if only in pair[1].name):
            task = partial(
                against_truth, make, case, round(share * case.n_tables / N_DISTRIBUTIONS)
            )
            yield in_parallel(task, N_DISTRIBUTIONS, n_jobs).assign(case=case.name)

    if "independent" in parts:
        report(run(INDEPENDENT), false_alarms)
    if "known" in parts:
        report(run_known(), coverage)
    if "pairwise" in parts:
        report(run(PAIRWISE), beyond_pairs)
        report(run(PLANTED), beyond_pairs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["independent", "known", "pairwise"])
    parser.add_argument("--share", type=float, default=1.0, help="of each case's tables")
    parser.add_argument("--only", default="", help="the cases whose names hold this text")
    parser.add_argument("--jobs", dest="n_jobs", type=int, default=-1)
    main(**vars(parser.parse_args()))
