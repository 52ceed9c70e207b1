"""Clocks and memory gauges."""

import resource
import sys
import time
from collections.abc import Callable

import joblib
from llvmlite import binding as llvm

Clock = Callable[[], float]


def best_seconds(
    call: Callable[[], object], n_repeats: int = 3, clock: Clock = time.perf_counter
) -> float:
    timings = []
    for _ in range(n_repeats):
        start = clock()
        call()
        timings.append(clock() - start)
    return min(timings)


def processor_time() -> float:
    """Of all threads, and of the child processes that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def peak_memory() -> str:
    """The process's peak so far, which includes the interpreter, the data and the baseline."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{(peak if sys.platform == 'darwin' else 1024 * peak) / 1e9:.2f} GB"


def machine() -> str:
    """As the compiler sees it, which is what decides the kernels' speed."""
    features = llvm.get_host_cpu_features()
    vectors = [name for name in ("avx2", "avx512vpopcntdq", "neon") if features.get(name)]
    return ", ".join([llvm.get_host_cpu_name(), *vectors, f"{joblib.cpu_count()} cores"])
