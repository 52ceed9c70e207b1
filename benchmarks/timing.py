"""Clocks and memory gauges."""

import platform
import resource
import sys
import time
from collections.abc import Callable

import joblib


def best_seconds(call: Callable[[], object], n_repeats: int = 3) -> float:
    timings = []
    for _ in range(n_repeats):
        start = time.perf_counter()
        call()
        timings.append(time.perf_counter() - start)
    return min(timings)


def peak_memory() -> str:
    """The process's peak so far, which includes the interpreter, the data and the baseline."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{(peak if sys.platform == 'darwin' else 1024 * peak) / 1e9:.2f} GB"


def machine() -> str:
    return f"{platform.machine()}, {joblib.cpu_count()} cores"
