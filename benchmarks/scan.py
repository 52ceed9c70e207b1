"""How often a default scan calls a group that lower orders explain, and finds one that is planted.

Usage: python -m benchmarks.scan [--tables N] [--only TEXT] [false-alarms] [power] [peer] [screen]
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from typing import Any
from unittest.mock import patch

import joblib
import numpy as np
from scipy import special

import infolevels as il
from benchmarks import cohorts
from benchmarks.scan_cases import NULL_CASES, PAIRS, PLANTED_CASES, ScanCase, structured
from infolevels.estimators import budgets

SMALLEST_COMPARED = 1e-12


def repeated(trial: Callable[[np.random.Generator], Any], name: str, n_tables: int) -> np.ndarray:
    seeds = (np.random.default_rng([*name.encode(), number]) for number in range(n_tables))
    return np.array(joblib.Parallel(-1)(map(joblib.delayed(trial), seeds)))


def is_called(case: ScanCase, rng: np.random.Generator) -> bool:
    """Whether any group leads and is significant or, if one was planted, that one."""
    leader = il.scan(case.draw(rng), rng=rng, n_jobs=1, **case.options).to_frame().loc[1]
    return bool(leader["p_value"] < 0.05 and case.planted in ((), leader["variables"]))


def shares_called(cases: list[ScanCase], n_tables: int) -> None:
    shares = []
    for case in cases:
        started = time.perf_counter()
        shares.append(repeated(partial(is_called, case), case.name, n_tables).mean())
        print(
            f"| {case.name} | {shares[-1]:.1%} | {time.perf_counter() - started:.0f} s", flush=True
        )
    if shares:
        print(f"From {min(shares):.1%} to {max(shares):.1%}; pooled {np.mean(shares):.1%}")


def likelihood_ratio_p_value(status: np.ndarray, covariates: np.ndarray, pair: np.ndarray) -> float:
    """The textbook test, on four degrees of freedom: two logistic regressions, fitted in full."""
    one, other = (np.eye(3)[calls][:, 1:] for calls in pair.T.astype(int))
    lower = np.column_stack([np.ones(len(status)), covariates, one, other])
    full = np.hstack([lower, (one[:, :, None] * other[:, None]).reshape(-1, 4)])
    deviances = []
    for design in (lower, full):
        log_odds = np.zeros(len(status))
        for _ in range(25):
            risks = special.expit(log_odds)
            information = design.T * (risks * (1 - risks)) @ design
            log_odds += design @ np.linalg.lstsq(information, (status - risks) @ design)[0]
        deviances.append(-2 * special.log_expit((2 * status - 1) * log_odds).sum())
    return float(special.chdtrc(4, deviances[0] - deviances[1]))


def both_p_values(rng: np.random.Generator) -> tuple[float, float]:
    table = structured(rng, rng.uniform(0.2, 0.5))
    expected = likelihood_ratio_p_value(table[:, 0], table[:, 1], table[:, 2:4])
    for top in (20, 780):
        found = il.scan(table, given=1, top=top, rng=rng, n_jobs=1, **PAIRS).to_frame()
        if (is_planted := found["variables"] == (2, 3)).any():
            return found["p_single"][is_planted].item(), expected
    return np.nan, expected  # One of its SNPs does not vary.


def against_the_textbook(n_tables: int) -> None:
    ours, expected = repeated(both_p_values, "peer", n_tables).T
    ratios = (ours / expected)[(expected > SMALLEST_COMPARED) & ~np.isnan(ours)]
    print(
        f"p_single over the likelihood-ratio test's, in {len(ratios)} cohorts: from "
        f"{ratios.min():.2f} to {ratios.max():.2f}, median {np.median(ratios):.2f}"
    )


def hits_and_lost(rng: np.random.Generator, n_snps: int = 150) -> tuple[int, int]:
    """Many pairs near the threshold, with structure, a covariate, gaps and unequal classes."""
    genotypes, populations = cohorts.structured(rng, (3000, n_snps), 0.1)
    age = rng.normal(size=3000)
    scaled = (genotypes - genotypes.mean(axis=0)) / (genotypes.std(axis=0) + 0.1)
    log_odds = 0.45 * np.sum(scaled[:, :10] * scaled[:, 10:20], axis=1) + populations + age
    status = cohorts.cases(rng, log_odds - rng.uniform(0, 4))
    missing = rng.choice([0, 0.02, 0.1], n_snps)
    table = np.where(rng.random(genotypes.shape) < missing, np.nan, genotypes)
    scan = partial(il.scan, table, order=2, target=status, given=age, rng=0, n_jobs=1)
    # Only as many survive as the rule for a very large scan gives.
    with patch.object(budgets, "MIN_SURVIVORS", 0):
        screened = scan().to_frame()
    every = scan(top=n_snps**2).to_frame()
    hits, found = ({*frame.query("p_value < 0.05")["variables"]} for frame in (every, screened))
    return len(hits), len(hits - found)


def screen_losses(n_tables: int) -> None:
    n_hits, n_lost = repeated(hits_and_lost, "screen", max(2, n_tables // 10)).sum(axis=0)
    print(f"The screen lost {n_lost} of the {n_hits} hits that testing every pair in full finds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["false-alarms", "power", "peer", "screen"])
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--only", action="append", help="the cases whose names hold this text")
    asked = parser.parse_args()
    for part, cases in {"false-alarms": NULL_CASES, "power": PLANTED_CASES}.items():
        if part in asked.parts:
            chosen = [c for c in cases if any(text in c.name for text in asked.only or [""])]
            shares_called(chosen, asked.tables)
    if "peer" in asked.parts:
        against_the_textbook(asked.tables)
    if "screen" in asked.parts:
        screen_losses(asked.tables)


if __name__ == "__main__":
    main()
