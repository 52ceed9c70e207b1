"""How often a scan calls a group that lower orders explain, and how long a wide one takes.

Usage: python -m benchmarks.scan [pair_among_1000.tsv.gz]
"""

import sys
from pathlib import Path

import joblib
import numpy as np

import infolevels as il
from benchmarks import known
from benchmarks.known import Case
from benchmarks.timing import best_seconds, machine, peak_memory

CASES = [
    Case("Markov chain, 1,000 × 8", lambda r: known.markov_chain(r, (1000, 8), 2), 400),
    Case("Three-state chain, 1,000 × 8", lambda r: known.markov_chain(r, (1000, 8), 3), 400),
    Case(
        "Logistic target, 1,000 × 8",
        lambda r: known.with_logistic_target(r, r.binomial(2, 0.3, (1000, 8))),
        400,
        {"target": 0},
    ),
]


def is_called(case: int, number: int) -> bool:
    rng = np.random.default_rng([case, number])
    hits = il.scan(CASES[case].draw(rng), rng=rng, n_jobs=1, **CASES[case].options)
    return bool((hits.to_frame()["p_value"] < 0.05).any())


def false_alarms() -> None:
    for place, case in enumerate(CASES):
        tasks = (joblib.delayed(is_called)(place, number) for number in range(case.n_tables))
        share = np.mean(joblib.Parallel(-1)(tasks))
        print(f"{case.name}: a triple is called in {share:.1%} of {case.n_tables}", flush=True)


def speed(genotypes: Path) -> None:
    table, options = il.read_table(genotypes), {"target": "target", "rng": 0, "progress": False}
    pairs = best_seconds(lambda: il.scan(table, order=2, **options), 2)
    triples = best_seconds(lambda: il.scan(table, order=3, n_resamples=0, **options), 1)
    print(
        f"{machine()}: pairs with p-values {pairs:.1f} s, triples {triples:.1f} s, {peak_memory()}"
    )


if __name__ == "__main__":
    speed(Path(sys.argv[1])) if len(sys.argv) > 1 else false_alarms()
