"""Every workload beside its baseline, its floor and its peers. See docs/performance.md."""

import argparse
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from benchmarks import defaults, floors, measuring
from benchmarks.timing import machine
from benchmarks.workloads import all_workloads

RETINA_SOURCE = "https://doi.org/10.15479/AT:ISTA:61"


def alone(function: Callable[..., Any], *arguments: object) -> Any:
    """In a process of its own, which has its own peak memory and nobody else's threads."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--retina", type=Path, help=f"bint_fishmovie32_100.mat: {RETINA_SOURCE}")
    parser.add_argument(
        "--only",
        nargs="+",
        help="Just the workloads with any of these in their row, or 'defaults'.",
    )
    options = parser.parse_args()
    if options.retina is None:
        print(f"To include the retina, pass --retina: {RETINA_SOURCE}", file=sys.stderr)
    rates = floors.measure_rates()
    each = ", ".join(f"{name} {1e9 * seconds:.3f}" for name, seconds in vars(rates).items())
    print(f"{machine()}\nNanoseconds on one core: {each}")
    rows = []
    for workload in all_workloads(options.retina):
        if any(words.lower() in workload.title.lower() for words in options.only or [""]):
            timing = alone(measuring.time_ours, workload, 2)
            peers = alone(measuring.time_peers, workload)
            rows.append(measuring.cells(workload, timing, peers, rates))
            print(f"Timed: {rows[-1]['Workload']}", file=sys.stderr)
    for title, headings in measuring.TABLES.items() if rows else ():
        print(f"\n{title}\n\n{measuring.table(rows, headings)}", flush=True)
    if options.only is None or "defaults" in options.only:
        print(f"\n{defaults.HEADER}", *defaults.start_up_rows(), "", sep="\n", flush=True)
        print(*defaults.resampled_runs(options.retina), sep="\n")


if __name__ == "__main__":
    main()
