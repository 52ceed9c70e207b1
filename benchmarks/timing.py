"""Clocks and memory gauges."""

import resource
import sys
import time
from collections.abc import Callable

import joblib
from llvmlite import binding as llvm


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
    """As the compiler sees it, which is what decides the kernels' speed."""
    features = llvm.get_host_cpu_features()
    vectors = [name for name in ("avx2", "avx512vpopcntdq", "neon") if features.get(name)]
    return ", ".join([llvm.get_host_cpu_name(), *vectors, f"{joblib.cpu_count()} cores"])
