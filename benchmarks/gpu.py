"""A GPU's results beside the CPU's, and the times of both: counting, scans and neural training.

Usage: python -m benchmarks.gpu [--device cuda]
   or: TRITON_INTERPRET=1 python -m benchmarks.gpu --device cpu:0 --tiny

The status is 1 if any result differs.
"""

import argparse
import math
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

import infolevels as il
from benchmarks import cohorts, known
from benchmarks.timing import machine
from infolevels._core.device import counting_device
from infolevels._core.keywords import defaults
from infolevels._gpu.support import usable_bytes
from infolevels.analyses.analysis import Analysis, Requirements
from infolevels.analyses.options import SubsetOptions
from infolevels.analyses.scan.exhaustive import Exhaustive
from infolevels.estimators.scores import INFORMATION

SHARED = {"rng": 0, "progress": False}
# In nats. Counts differ by rounding alone, and networks by their random batches.
ROUNDING, TRAINING_NOISE = 1e-10, 0.05


@dataclass(frozen=True)
class Case:
    name: str
    call: Callable[..., object]  # takes the device
    agree: Callable[[object, object], bool]


def study(n_rows: int, n_snps: int, gaps: float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Equally likely genotypes, which leave most rows to count. The last three set the risk."""
    rng = np.random.default_rng(0)
    genotypes = rng.integers(3, size=(n_rows, n_snps), dtype=np.int8)
    status = cohorts.cases(rng, 1.0 * (genotypes[:, -3:].sum(axis=1) % 3 == 0))
    if gaps:
        genotypes = np.where(rng.random(genotypes.shape, np.float32) < gaps, np.nan, genotypes)
    return genotypes, status


def same_profile(there, here) -> bool:
    is_used = set(there.to_frame()["kernel"]) == {"tensors"}
    return is_used and np.allclose(there.by_variable(), here.by_variable(), rtol=0, atol=ROUNDING)


def same_scan(there, here) -> bool:
    """A scan that fell back on the CPU has one more note."""
    return there.to_dict() == here.to_dict()


def like_training(there, here) -> bool:
    return np.allclose(there.mean_entropies(), here.mean_entropies(), rtol=0, atol=TRAINING_NOISE)


def cases(tiny: bool) -> Iterator[Case]:
    """Each is sized for the CPU to take a few seconds."""

    def sized(full, miniature, gaps=0.0):
        shape = miniature if tiny else full
        return f"{shape[0]:,} × {shape[1]:,}" + f", {gaps:.0%} gaps" * bool(gaps), *study(
            *shape, gaps
        )

    for full, gaps in ((50_000, 300), 0.0), ((20_000, 60), 0.02):
        size, table, _ = sized(full, (600, 5), gaps)
        call = partial(il.decompose, table, max_order=3, exhaustive=True, n_resamples=0, **SHARED)
        yield Case(f"Profile to order 3, {size}", call, same_profile)

    for full, gaps, order in ((20_000, 300), 0.0, 3), ((10_000, 300), 0.02, 2):
        size, table, status = sized(full, (300, 5), gaps)
        options = {"order": order, "score": "connected", "n_resamples": 1 if tiny else 9}
        call = partial(il.scan, table, target=status, **options, **SHARED)
        yield Case(f"Connected information of {order}, with surrogates, {size}", call, same_scan)

    # A default scan screens only from 2,001 groups on.
    for full, miniature, order in ((10_000, 4000), (300, 64), 2), ((10_000, 300), (300, 24), 3):
        size, table, status = sized(full, miniature, 0.05)
        call = partial(il.scan, table, target=status, order=order, n_resamples=0, **SHARED)
        yield Case(f"Default scan of {order}, {size}", call, same_scan)
    size, table, _ = sized((5000, 100), (300, 24))
    call = partial(il.scan, table, n_resamples=0, **SHARED)
    yield Case(f"Default scan of 3, no target, {size}", call, same_scan)

    rng, n_rows = np.random.default_rng(0), 600 if tiny else 20_000
    table = known.with_xor(rng, known.markov_chain(rng, (n_rows, 2 if tiny else 9), 2), 0.1)
    limits = {"effort": 0.001 if tiny else 0.05, "time_limit": 25}
    call = partial(il.decompose, table, estimator="neural", **limits, **SHARED)
    yield Case(f"Neural profile, {n_rows:,} × {table.shape[1]}", call, like_training)


def timed(call: Callable[[], object]) -> tuple[object, float]:
    """Every call ends with its results on the host, so the clock needs no synchronising."""
    start = time.perf_counter()
    return call(), time.perf_counter() - start


def compare(case: Case, device: str, *, warm: bool) -> bool:
    here, on_cpu = timed(partial(case.call, device="cpu"))
    there, first = timed(partial(case.call, device=device))
    again = f"{timed(partial(case.call, device=device))[1]:.2f} s" if warm else "-"
    agrees = case.agree(there, here)
    verdict = "yes" if agrees else "**no**"
    print(f"| {case.name} | {on_cpu:.2f} s | {first:.2f} s | {again} | {verdict} |", flush=True)
    return agrees


def time_triples(n_rows: int, n_snps: int, device: str) -> bool:
    """The CPU would take minutes, so it checks only the triples among the leaders' variables."""
    table, status = study(n_rows, n_snps)
    options = defaults(SubsetOptions) | SHARED | {"device": device}
    analysis = Analysis(table, status, options, Requirements(columns_at_once=4))
    search = Exhaustive(analysis.estimator, INFORMATION, 3)

    def best():
        with analysis.workers.running(search.seconds) as runner:
            return search.best(20, runner, analysis.rng)

    best()  # This compiles.
    ranking, searching = timed(best)
    scan = partial(il.scan, target=status, score="information", n_resamples=0, **SHARED)
    hits, whole = timed(partial(scan, table, device=device))
    on_cpu = scan(table[:, np.unique(ranking.subsets)]).to_frame()["score"]
    agrees = (
        search.is_on_device
        and ranking.subsets[0].tolist() == [*range(n_snps - 3, n_snps)]
        and np.allclose([ranking.scores, hits.to_frame()["score"]], on_cpu, rtol=0, atol=ROUNDING)
    )
    print(f"\nTriples of {n_snps:,} SNPs in {n_rows:,} rows, by information about the target:")
    for name, seconds in ("the search, with its upload", searching), ("the whole call", whole):
        rate = math.comb(n_snps, 3) * n_rows / seconds
        print(f"- {name}: {seconds:.2f} s, {rate:.2e} triples × rows a second")
    print("- the planted triple leads, and the CPU agrees:", "yes" if agrees else "**no**")
    return agrees


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__.split("\n")[0])
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--tiny", action="store_true", help="in miniature; the times mean nothing")
    asked, start = parser.parse_args(), time.perf_counter()
    try:
        device = counting_device(asked.device)
    except il.InputError as error:
        parser.error(str(error))
    if not usable_bytes(device):
        parser.error(f"The kernels cannot run on {asked.device}. See docs/long-runs.md.")
    is_gpu = device.startswith("cuda")
    print(f"{torch.cuda.get_device_name(device) if is_gpu else 'The interpreter'}; {machine()}\n")
    print("| Call | CPU | Device, with compiling | Device, again | Agree |\n|---|--:|--:|--:|---|")
    warnings.simplefilter("ignore", il.ResultWarning)
    agreements = [compare(case, asked.device, warm=not asked.tiny) for case in cases(asked.tiny)]
    agreements.append(time_triples(*((1000, 7) if asked.tiny else (131_072, 2048)), asked.device))
    print(f"\nAll this took {time.perf_counter() - start:.0f} s.")
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
