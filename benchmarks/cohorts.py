"""Simulated genotypes, and traits whose true causes are known."""

from pathlib import Path

import numpy as np
from scipy import special


def unlinked(
    rng: np.random.Generator, shape: tuple[int, int], low: float = 0.1, high: float = 0.5
) -> np.ndarray:
    """In one population, with allele frequencies between `low` and `high`."""
    return _drawn(rng, shape, rng.uniform(low, high, shape[1]))


def structured(
    rng: np.random.Generator, shape: tuple[int, int], fst: float, n_populations: int = 2
) -> tuple[np.ndarray, np.ndarray]:
    """Genotypes under Balding and Nichols's model, and each person's population."""
    ancestral, spread = rng.uniform(0.2, 0.8, shape[1]), (1 - fst) / fst
    size = n_populations, shape[1]
    frequencies = rng.beta(ancestral * spread, (1 - ancestral) * spread, size)
    populations = rng.integers(n_populations, size=shape[0])
    return _drawn(rng, shape, frequencies[populations]), populations


def linked(
    rng: np.random.Generator, shape: tuple[int, int], n_founders: int = 6, switching: float = 0.05
) -> np.ndarray:
    """Each haplotype is a mosaic of a few founders', as in Li and Stephens's model."""
    n_people, n_snps = shape
    founders = rng.random((n_founders, n_snps)).argsort(axis=0) < rng.integers(1, 4, n_snps)
    switches = rng.random((2, n_people, n_snps)) < switching
    last_switch = np.maximum.accumulate(switches * np.arange(n_snps), axis=2)
    copied = np.take_along_axis(rng.integers(n_founders, size=switches.shape), last_switch, 2)
    mutated = rng.random(switches.shape) < 0.01
    return (founders[copied, np.arange(n_snps)] ^ mutated).sum(axis=0, dtype=np.int8)


def cases(rng: np.random.Generator, log_odds: np.ndarray) -> np.ndarray:
    return (rng.random(len(log_odds)) < special.expit(log_odds)).astype(np.int8)


def pair_effect(genotypes: np.ndarray, one: int = 0, other: int = 1) -> np.ndarray:
    return (genotypes[:, one] - 1.0) * (genotypes[:, other] - 1.0)


def write_bed(
    path: Path, genotypes: np.ndarray, status: np.ndarray, missing: float = 0.0, seed: int = 0
) -> None:
    """With SNPs 10,000 bases apart on one chromosome, and this share of the calls missing."""
    from bed_reader import to_bed

    (n_people, n_snps), rng = genotypes.shape, np.random.default_rng(seed)
    calls = np.array(genotypes, np.int8, order="F")
    calls.T.flat[rng.integers(calls.size, size=round(missing * calls.size))] = -127
    people = [f"person{i + 1}" for i in range(n_people)]
    properties = {
        "fid": people,
        "iid": people,
        "sex": rng.integers(1, 3, n_people),
        "pheno": status + 1,
        "sid": [f"snp{i + 1}" for i in range(n_snps)],
        "chromosome": ["1"] * n_snps,
        "bp_position": 10_000 * np.arange(1, n_snps + 1),
        "allele_1": ["A"] * n_snps,
        "allele_2": ["G"] * n_snps,
    }
    to_bed(path, calls, properties)


def _drawn(rng: np.random.Generator, shape: tuple[int, int], frequencies: np.ndarray) -> np.ndarray:
    one, other = (rng.random(shape, np.float32) < frequencies for _ in range(2))
    return one.astype(np.int8) + other
