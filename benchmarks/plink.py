"""The whole `scan` command on a .bed of 10,000 people, beside PLINK 1.9's BOOST scan.

Usage: python -m benchmarks.plink [--snps N] [--genome]

It needs `plink1.9` on the path. With --genome it times just our scan, of 100,000 SNPs.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import cohorts
from benchmarks.timing import machine

N_PEOPLE, N_COVARIATES, MISSING = 10_000, 10, 0.01
SCAN = [sys.executable, "-m", "infolevels", "scan", "s.bed", "--order", "2", "--jobs", "2"]
SCAN += ["--target", "PHENOTYPE"]
PLINK = "plink1.9 --bfile s --fast-epistasis boost --threads 2".split()  # noqa: SIM905


def write_study(folder: Path, n_snps: int) -> None:
    """With one interacting pair, and covariates that all matter."""
    rng = np.random.default_rng(0)
    sizes = np.diff([*range(0, n_snps, 2000), n_snps])
    genotypes = np.vstack([cohorts.unlinked(rng, (N_PEOPLE, n), 0.05).T for n in sizes]).T
    genotypes[:, [10, -10]] = cohorts.unlinked(rng, (N_PEOPLE, 2), 0.3)
    covariates = pd.DataFrame(rng.normal(size=(N_PEOPLE, N_COVARIATES))).add_prefix("PC")
    log_odds = covariates.sum(axis=1).to_numpy() / 4 + cohorts.pair_effect(genotypes, 10, -10) / 2
    cohorts.write_bed(folder / "s.bed", genotypes, cohorts.cases(rng, log_odds), MISSING)
    covariates.insert(0, "IID", [f"person{i + 1}" for i in range(N_PEOPLE)])
    covariates.to_csv(folder / "s.cov", sep=" ", index=False, float_format="%.5f")


def run(command: list[str], folder: str) -> tuple[float, float, str]:
    """Its seconds, its peak memory in GB (on Linux), and the first line that it prints."""
    started = time.perf_counter()
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as child:
        printed = child.stdout.read().decode()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed.")
    return time.perf_counter() - started, usage.ru_maxrss / 1e6, printed.splitlines()[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--snps", type=int)
    parser.add_argument("--genome", action="store_true")
    parser.add_argument("--write", type=Path, help="only write the study to this folder")
    asked = parser.parse_args()
    n_snps = asked.snps or (100_000 if asked.genome else 8000)
    if asked.write:
        return write_study(asked.write, n_snps)
    commands = {"infolevels": SCAN, "with ten covariates": [*SCAN, "--covariates", "s.cov"]}
    commands |= {"PLINK 1.9": PLINK}
    if asked.genome:
        commands = {"with a checkpoint": [*SCAN, "--checkpoint", "run.npz"]}
    with TemporaryDirectory() as folder:
        # In a process of its own, since a child's peak memory starts from its parent's.
        writing = ["-m", "benchmarks.plink", "--snps", str(n_snps), "--write", folder]
        subprocess.run([sys.executable, *writing], check=True)
        run([*SCAN, "--keep", "snp1??", "--covariates", "s.cov"], folder)  # This compiles.
        print(f"{machine()}, {n_snps:,} SNPs")
        runs = [
            {name: run(c, folder) for name, c in commands.items()}
            for _ in range(1 if asked.genome else 3)
        ]
    best = {name: min(each[name] for each in runs) for name in commands}
    for name, (seconds, memory, line) in best.items():
        ratio = seconds / next(iter(best.values()))[0]
        print(f"{name}: {seconds:.1f} s ({ratio:.2f} times the first), {memory:.2f} GB. {line}")
    return None


if __name__ == "__main__":
    main()
