"""One workload's row of the table."""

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
HEADER = (
    "| Workload | Kernel | Subsets | Whole call | Baseline | Ratio | Target | Two threads "
    "| Over floor | Peak memory | 10 × rows | 10 × subsets | Ratio to peers |\n"
    "|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|---|"
)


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


def table_row(
    workload: Workload, timing: Timing, peers: dict[str, float | None], rates: Operations
) -> str:
    n_subsets = workload.n_subsets(workload.n_columns)
    each = timing.seconds / n_subsets
    sizes = f"order {workload.order}" if workload.order else "all sizes"
    cells = [
        f"{workload.name}, {workload.n_rows:,} × {workload.n_columns}, {sizes}",
        f"`{timing.kernel}`",
        f"{n_subsets:,}",
        f"{timing.seconds:.3g} s",
        f"{float(f'{timing.baseline_seconds * 1e6:.3g}'):,g} µs",
        _rounded(timing.baseline_seconds / each),
        f"{workload.wanted_ratio:,}" if workload.wanted_ratio else "",
        f"{timing.one_thread_seconds / timing.seconds:.2f}",
        f"{timing.one_thread_seconds / timing.least_work.seconds(rates):.1f}",
        timing.memory,
        *(("", "") if timing.growth is None else (f"{factor:.1f}" for factor in timing.growth)),
        ", ".join(
            f"{name} {'not installed' if seconds is None else _rounded(seconds / each)}"
            for name, seconds in peers.items()
        ),
    ]
    return f"| {' | '.join(cells)} |"


def _rounded(ratio: float) -> str:
    return f"{float(f'{ratio:.3g}'):,.{int(ratio < 10)}f}"
