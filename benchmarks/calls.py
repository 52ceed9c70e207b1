"""Every public call and command with default settings, on an input and on ten times as much.

Usage: python -m benchmarks.calls [--cpu] [FILTER...]

A row is timed if its call and input have every word of some filter: `scan "pid gaps"`.
"""

import argparse
import time
import warnings
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from numba.core import event

import infolevels as il
from benchmarks.call_cases import Case, all_cases
from benchmarks.timing import Clock, best_seconds, machine, processor_time

GROWTH, HIGHEST_RATIO = 10, 12
# Quicker calls are repeated for about this long, up to so many times.
REPEATING_SECONDS, MAX_REPEATS = 0.2, 5
COLD_SECONDS = 1.0
HEADER = "| Call | Input | Size | Time | At 10 × | Ratio |\n|---|---|--:|--:|--:|--:|"


def warm_seconds(case: Case, growth: int, clock: Clock) -> float:
    """A run is repeated if it compiled, or if it is short enough for loading to be much of it."""
    with TemporaryDirectory() as folder:
        task = case.prepare(growth * case.size, Path(folder))
        with event.install_recorder("numba:compile") as compiled:
            seconds = best_seconds(task, 1, clock)
        is_cold = growth == 1 and (seconds < COLD_SECONDS or case.is_command)
        n_more = min(MAX_REPEATS, int(REPEATING_SECONDS / max(seconds, 1e-6)))
        n_more = max(n_more, is_cold or bool(compiled.buffer))
        return min(seconds, best_seconds(task, n_more, clock)) if n_more else seconds


def is_chosen(case: Case, filters: Sequence[str]) -> bool:
    name = case.name.lower()
    return not filters or any(all(w in name for w in each.lower().split()) for each in filters)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.calls", description=__doc__)
    parser.add_argument("filters", nargs="*", metavar="FILTER")
    parser.add_argument(
        "--cpu", action="store_true", help="Add up all threads' time, as suits a busy machine."
    )
    asked = parser.parse_args()
    cases = [case for case in all_cases() if is_chosen(case, asked.filters)]
    if not cases:
        parser.error("No call or input has those words.")
    clock = processor_time if asked.cpu else time.perf_counter
    warnings.simplefilter("ignore", il.ResultWarning)
    print(f"{machine()}\n\n{HEADER}")
    steep = []
    for case in cases:
        small, large = (warm_seconds(case, growth, clock) for growth in (1, GROWTH))
        cells = [f"`{case.call}`", case.input, f"{case.size:,} {case.unit}"]
        cells += [f"{small:.3g} s", f"{large:.3g} s", f"{large / small:.1f}"]
        print(f"| {' | '.join(cells)} |", flush=True)
        if case.unit == "rows" and large > HIGHEST_RATIO * small:
            steep.append(case.name)
    print(
        f"\nOver {HIGHEST_RATIO} times as long for ten times the rows:", "; ".join(steep) or "none"
    )


if __name__ == "__main__":
    main()
