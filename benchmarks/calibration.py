"""How often the default intervals and claims are wrong, on seeded tables with known answers.

Usage: python -m benchmarks.calibration [PART...] [--data FOLDER] [OPTIONS]
"""

import argparse
import time
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd

import infolevels as il
from benchmarks import cases
from benchmarks.known import Case, Distribution
from benchmarks.public_cases import public_cases

N_DISTRIBUTIONS = 10
N_FOR_TRUE_SPREAD = 100


class Figure(NamedTuple):
    """One column of a report. `of` reads a frame that has a row for each order of each table."""

    heading: str
    of: Callable[[pd.DataFrame], float]
    worst: Callable[..., float] = max
    form: str = ".1%"


def seeded(case: Case, *numbers: int) -> np.random.Generator:
    return np.random.default_rng([zlib.crc32(case.name.encode()), *numbers])


def outcome(case: Case, number: int, *source: Distribution) -> pd.DataFrame:
    rng = seeded(case, 0, number)
    table, start = case.draw(rng, *source), time.perf_counter()
    profile = il.decompose(table, rng=rng, n_jobs=1, progress=False, **case.options)
    first, higher = profile.first_order, profile.higher_order
    is_found = (first, higher) == case.orders and profile.beyond_locking == case.beyond_locking
    frame = profile.to_frame().reset_index()
    return frame.assign(
        case=case.name,
        table=number,
        seconds=time.perf_counter() - start,
        claims_dependence=first is not None,
        claims_higher=higher is not None,
        is_too_low=(first or np.inf) < (case.orders[0] or 0),
        is_first_right=first == case.orders[0],
        is_found=is_found,
        is_all_right=is_found
        and (case.carriers is None or {*profile.carriers} == {*case.carriers}),
    )


def against_truth(
    make: Callable[[np.random.Generator], Distribution], case: Case, n_tables: int, number: int
) -> pd.DataFrame:
    """Some tables from one distribution. The true spread comes from many more, unresampled."""
    source = make(seeded(case, 1, number))
    first = number * (n_tables + N_FOR_TRUE_SPREAD)
    tables = range(first, first + n_tables + N_FOR_TRUE_SPREAD)
    frame = pd.concat(outcome(case, table, source) for table in tables[:n_tables]).query("resolved")
    top = {"max_order": frame["order"].max(), "estimator": "tapered", "n_resamples": 0}
    others = [
        il.decompose(case.draw(seeded(case, 0, table), source), n_jobs=1, **case.options, **top)
        .to_frame()["local_difference"]
        for table in tables[n_tables:]
    ]  # fmt: skip
    positions = frame["order"] - others[0].index[0]
    truth = source.truth(case.options.get("target"))[positions]
    needed = 2 * 1.96 * np.std(others, axis=0, ddof=1)[positions]
    return frame.assign(
        is_covered=(frame["low"] <= truth) & (truth <= frame["high"]),
        width=(frame["high"] - frame["low"]) / needed,
    )


def of_tables(column: str) -> Callable[[pd.DataFrame], float]:
    return lambda frame: frame.drop_duplicates(["case", "table"])[column].mean()


def of_resolved_orders(expression: str) -> Callable[[pd.DataFrame], float]:
    return lambda frame: frame.query("resolved").eval(expression).mean()


def worst_coverage(frame: pd.DataFrame) -> float:
    """Among the orders that at least 50 tables resolve."""
    by_order = frame.groupby(["case", "order"])["is_covered"]
    return by_order.mean()[by_order.size() >= 50].min()


FIRST_IS_RIGHT = Figure("First order right", of_tables("is_first_right"), min)
ORDERS_ARE_RIGHT = Figure("Both orders right", of_tables("is_found"), min)
ALL_IS_RIGHT = Figure("And the carriers", of_tables("is_all_right"), min)
FIGURES = {
    "independent": [
        Figure("Called dependent", of_tables("claims_dependence")),
        Figure("Interval excludes 0", of_resolved_orders("low > 0 or high < 0")),
    ],
    "known": [
        Figure("Covered", of_resolved_orders("is_covered"), min),
        Figure("At the worst order", worst_coverage, min),
        Figure("Width / needed", of_resolved_orders("width"), form=".2f"),
    ],
    "pairwise": [Figure("A higher order is claimed", of_tables("claims_higher"))],
    "planted": [ORDERS_ARE_RIGHT, ALL_IS_RIGHT],
    "codes": [Figure("First order too low", of_tables("is_too_low")), FIRST_IS_RIGHT],
    "paper": [FIRST_IS_RIGHT, Figure("Seconds", of_tables("seconds"), form=".0f")],
    "public": [ORDERS_ARE_RIGHT, ALL_IS_RIGHT],
}


def report(frames: Iterator[pd.DataFrame], figures: list[Figure]) -> None:
    def print_row(name: str, n_tables: str, values: list[float]) -> None:
        cells = [format(value, each.form) for value, each in zip(values, figures, strict=True)]
        print(f"| {' | '.join([name, n_tables, *cells])} |", flush=True)

    def measure(name: str, frame: pd.DataFrame) -> list[float]:
        values = [figure.of(frame) for figure in figures]
        print_row(name, f"{frame.groupby(['case', 'table']).ngroups:,}", values)
        return values

    headings = " | ".join(figure.heading for figure in figures)
    print(f"\n| Case | Tables | {headings} |\n|---|--:|{'--:|' * len(figures)}")
    seen = [(frame, measure(frame["case"].iloc[0], frame)) for frame in frames]
    if seen:
        by_figure = zip(figures, zip(*(values for _, values in seen), strict=True), strict=True)
        print_row("**Worst**", "", [figure.worst(values) for figure, values in by_figure])
        measure("Pooled", pd.concat(frame for frame, _ in seen))


def main(parts: list[str], data: Path | None, share: float, only: str, n_jobs: int) -> None:
    def in_parallel(task: Callable[[int], pd.DataFrame], n_tasks: int) -> pd.DataFrame:
        return pd.concat(joblib.Parallel(n_jobs)(map(joblib.delayed(task), range(n_tasks))))

    def run(listed: list[Case]) -> Iterator[pd.DataFrame]:
        for case in (case for case in listed if only in case.name):
            yield in_parallel(partial(outcome, case), max(1, round(share * case.n_tables)))

    def run_known() -> Iterator[pd.DataFrame]:
        for make, case in (pair for pair in cases.KNOWN if only in pair[1].name):
            n_tables = max(1, round(share * case.n_tables / N_DISTRIBUTIONS))
            yield in_parallel(partial(against_truth, make, case, n_tables), N_DISTRIBUTIONS)

    frames = {
        "independent": run(cases.INDEPENDENT),
        "known": run_known(),
        "pairwise": run(cases.PAIRWISE),
        "planted": run(cases.PLANTED),
        "codes": run(cases.CODES),
        "paper": run(cases.PAPER),
        "public": run([] if data is None else public_cases(data)),
    }
    for part in parts:
        report(frames[part], FIGURES[part])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(FIGURES), help=", ".join(FIGURES))
    parser.add_argument("--data", type=Path, help="a folder that holds the public files")
    parser.add_argument("--share", type=float, default=1.0, help="of each case's tables")
    parser.add_argument("--only", default="", help="the cases whose names hold this text")
    parser.add_argument("--jobs", dest="n_jobs", type=int, default=-1)
    main(**vars(parser.parse_args()))
