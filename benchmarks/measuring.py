"""One workload's timings, and the tables that show them."""

import contextlib
import io
from dataclasses import dataclass
from functools import partial

import numpy as np

from benchmarks.floors import Operations
from benchmarks.timing import best_seconds, peak_memory
from benchmarks.workloads import Workload

N_ROUNDS = 7
# hoi computes in single precision.
PEER_TOLERANCE = 1e-4
# Each table's title, and the cells that it shows beside the workload's name.
TABLES = {
    "Against a NumPy baseline": ["Subsets", "Whole call", "Baseline", "Ratio", "Target"],
    "Against peers": ["Ratio to peers"],
    "Kernels and their floors": ["Kernel", "Over floor", "Peak memory"],
    "Scaling": ["Two threads", "10 × rows", "10 × subsets"],
}


@dataclass(frozen=True)
class Timing:
    kernel: str
    seconds: float
    one_thread_seconds: float
    baseline_seconds: float  # for one subset
    least_work: Operations
    memory: str
    growth: tuple[float, float] | None  # with the rows, and with the subsets


def time_ours(workload: Workload, n_jobs: int) -> Timing:
    """Rounds take every timing in turn, so that a busy spell slows them all alike."""
    table = workload.make(workload.n_rows, workload.n_columns)
    workload.check(table)
    kernel = workload.kernel(workload.ours(table, n_jobs))
    memory = peak_memory()
    rounds = [
        [
            *(best_seconds(partial(workload.ours, table, jobs), 1) for jobs in (n_jobs, 1)),
            workload.baseline_seconds(table),
        ]
        for _ in range(2 if workload.is_long else N_ROUNDS)
    ]
    seconds, one_thread, baseline = np.min(rounds, axis=0).tolist()
    least_work = workload.least_work(table, kernel)
    growth = None if workload.is_long else _growth(workload, table, seconds, n_jobs)
    return Timing(kernel, seconds, one_thread, baseline, least_work, memory, growth)


def _growth(
    workload: Workload, table: np.ndarray, seconds: float, n_jobs: int
) -> tuple[float, float]:
    """To ten times the rows, and from the columns that have nearest a tenth of the subsets."""
    longer = workload.make(10 * workload.n_rows, workload.n_columns)
    with_rows = best_seconds(partial(workload.ours, longer, n_jobs), 2) / seconds
    n_subsets = workload.n_subsets(workload.n_columns)
    n_fewer = min(
        range(workload.n_columns), key=lambda n: abs(10 * workload.n_subsets(n) - n_subsets)
    )
    narrower = np.ascontiguousarray(table[:, :n_fewer])
    slowing = seconds / best_seconds(partial(workload.ours, narrower, n_jobs), N_ROUNDS)
    return with_rows, slowing ** (1 / np.log10(n_subsets / workload.n_subsets(n_fewer)))


def time_peers(workload: Workload) -> dict[str, float | None]:
    """The seconds that each takes for one subset, once warm, or None if it is not installed."""
    found: dict[str, float | None] = {}
    for name, set_up, our_mean in workload.peers(
        workload.make(workload.n_rows, workload.n_columns)
    ):
        try:
            call = set_up()
        except ModuleNotFoundError:
            found[name] = None
            continue
        with contextlib.redirect_stderr(io.StringIO()):  # Their progress bars.
            values = call()
            np.testing.assert_allclose(values.mean(), our_mean, PEER_TOLERANCE, err_msg=name)
            found[name] = best_seconds(call, 2) / len(values)
    return found


def cells(
    workload: Workload, timing: Timing, peers: dict[str, float | None], rates: Operations
) -> dict[str, str]:
    n_subsets = workload.n_subsets(workload.n_columns)
    each = timing.seconds / n_subsets
    growth = ["", ""] if timing.growth is None else [f"{factor:.1f}" for factor in timing.growth]
    return {
        "Workload": workload.title,
        "Kernel": f"`{timing.kernel}`",
        "Subsets": f"{n_subsets:,}",
        "Whole call": f"{timing.seconds:.3g} s",
        "Baseline": f"{float(f'{timing.baseline_seconds * 1e6:.3g}'):,g} µs",
        "Ratio": _rounded(timing.baseline_seconds / each),
        "Target": f"{workload.wanted_ratio:,}" if workload.wanted_ratio else "",
        "Two threads": f"{timing.one_thread_seconds / timing.seconds:.2f}",
        "Over floor": f"{timing.one_thread_seconds / timing.least_work.seconds(rates):.1f}",
        "Peak memory": timing.memory,
        "10 × rows": growth[0],
        "10 × subsets": growth[1],
        "Ratio to peers": ", ".join(
            f"{name} {'not installed' if seconds is None else _rounded(seconds / each)}"
            for name, seconds in peers.items()
        ),
    }


def table(rows: list[dict[str, str]], headings: list[str]) -> str:
    """As Markdown, without the workloads that have nothing under these headings."""
    shown = [[row[name] for name in ("Workload", *headings)] for row in rows]
    lines = [["Workload", *headings], ["---", *["--:"] * len(headings)]]
    lines += [line for line in shown if any(line[1:])]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _rounded(ratio: float) -> str:
    return f"{float(f'{ratio:.3g}'):,.{int(ratio < 10)}f}"
