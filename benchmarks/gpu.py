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
from benchmarks import cohorts
from benchmarks.timing import machine
from infolevels._core.device import counting_device
from infolevels._core.keywords import defaults
from infolevels._gpu.support import obstacle
from infolevels.analyses.analysis import Analysis, Requirements
from infolevels.analyses.options import SubsetOptions
from infolevels.analyses.scan.exhaustive import Exhaustive
from infolevels.estimators.scores import INFORMATION

SHARED = {"rng": 0, "progress": False}
# In nats. Counts differ by rounding alone, and networks by their random batches.
ROUNDING, TRAINING_NOISE = 1e-10, 0.05
# Each of a neural profile's three runs stops by then, so that the whole keeps to five minutes.
NEURAL_SECONDS = 15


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


def within_training_noise(there, here) -> bool:
    return np.allclose(there, here, rtol=0, atol=TRAINING_NOISE)


def trained_losses(table: np.ndarray, **options: object) -> np.ndarray:
    """By layer, on rows held out. A network that learnt nothing would be off by 0.37 nats."""
    n_held_out = len(table) // 10
    model = il.neural.NID(**options).fit(table[n_held_out:])
    return model.nll(table[:n_held_out]).mean(axis=1).to_numpy()


def neural_entropies(table: np.ndarray, **options: object) -> np.ndarray:
    return np.asarray(il.decompose(table, estimator="neural", **options).mean_entropies())


def cases(tiny: bool) -> Iterator[Case]:
    """Each is sized for the CPU to take a few seconds."""

    def sized(full, miniature, gaps=0.0):
        shape = miniature if tiny else full
        size = f"{shape[0]:,} × {shape[1]:,}" + (f", {gaps:.0%} gaps" if gaps else "")
        return size, *study(*shape, gaps)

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

    rng, n_rows = np.random.default_rng(0), 200 if tiny else 20_000
    bits = rng.integers(2, size=(n_rows, 1 if tiny else 6))
    table = np.hstack([bits, bits ^ (rng.random(bits.shape) < 0.1)])
    size = f"{n_rows:,} × {table.shape[1]}"
    # With no time limit, both devices take the same steps, so the times compare.
    options = SHARED | ({"effort": 0.001, "n_jobs": 1} if tiny else {"effort": 0.1})
    call = partial(trained_losses, table, **options)
    yield Case(f"Training NID, {size}", call, within_training_noise)
    options |= {} if tiny else {"effort": 0.01, "time_limit": NEURAL_SECONDS}
    call = partial(neural_entropies, table, **options)
    yield Case(f"Neural profile, {size}", call, within_training_noise)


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


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.gpu", description=__doc__.split("\n")[0])
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--tiny", action="store_true", help="in miniature; the times mean nothing")
    asked, start = parser.parse_args(arguments), time.perf_counter()
    try:
        device = counting_device(asked.device)
    except il.InputError as error:
        parser.error(str(error))
    if (reason := obstacle(device)) is not None:
        parser.error(reason)
    is_gpu = device.startswith("cuda")
    print(f"{torch.cuda.get_device_name(device) if is_gpu else 'The interpreter'}; {machine()}\n")
    print("| Call | CPU | Device, with compiling | Device, again | Agree |\n|---|--:|--:|--:|---|")
    tiny, shape = asked.tiny, (1000, 7) if asked.tiny else (131_072, 2048)
    with warnings.catch_warnings(action="ignore", category=il.ResultWarning):
        agreements = [compare(case, asked.device, warm=not tiny) for case in cases(tiny)]
        agreements.append(time_triples(*shape, asked.device))
    print(f"\nAll this took {time.perf_counter() - start:.0f} s.")
    return 0 if all(agreements) else 1


if __name__ == "__main__":
    sys.exit(main())
