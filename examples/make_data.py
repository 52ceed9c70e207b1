"""Writes the manual's example files, which are all simulated.

Usage: python examples/make_data.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import signal

import infolevels as il


def spikes(rng: np.random.Generator) -> pd.DataFrame:
    """Twelve trials of 100 bins of 20 ms. Unit 3 tends to fire when just one of 1 and 2 does."""
    fired = rng.random((12, 100, 5)) < [0.4, 0.4, 0.05, 0.1, 0.1]
    fired[..., 2] |= (fired[..., 0] ^ fired[..., 1]) & (rng.random((12, 100)) < 0.8)
    trial, step, unit = np.nonzero(fired)
    time = (0.02 * (step + rng.uniform(0.05, 0.95, len(step)))).round(3)
    return pd.DataFrame({"unit": unit + 1, "time": time, "trial": trial + 1})


def tuned_spikes(rng: np.random.Generator) -> pd.DataFrame:
    """200 trials of 8 bins of 50 ms, in which a stimulus is shown from 100 to 300 ms.

    Units 1 and 2 prefer the left one. Units 3 and 4 keep their rates, but fire together for the
    left and apart for the right. Unit 5 follows unit 1, a bin later.
    """
    is_left, is_shown = rng.permutation(200) % 2 == 0, np.isin(np.arange(8), [2, 3, 4, 5])
    rates = np.full((200, 8, 5), [0.15, 0.15, 0.5, 0.5, 0.05])
    rates[np.ix_(is_left, is_shown, [0, 1])] = 0.7
    fired = rng.random(rates.shape) < rates
    is_coupled = is_shown & (rng.random((200, 8)) < 0.7)
    fired[..., 3] = np.where(is_coupled, fired[..., 2] == is_left[:, None], fired[..., 3])
    fired[:, 1:, 4] |= fired[:, :-1, 0] & (rng.random((200, 7)) < 0.5)
    trial, step, unit = np.nonzero(fired)
    time = (0.05 * (step + rng.uniform(0.05, 0.95, len(step)))).round(3)
    stimulus = np.where(is_left[trial], "left", "right")
    return pd.DataFrame({"unit": unit + 1, "time": time, "trial": trial + 1, "stimulus": stimulus})


def scans(rng: np.random.Generator) -> pd.DataFrame:
    """Ten subjects a group. The patients' scans are shorter and slower, which is no difference.

    Each of two networks shares a signal. The second's is weaker in the patients.
    """
    tables = []
    for subject in range(20):
        is_patient = subject >= 10
        n_rows, rho = (120, 0.7) if is_patient else (150, 0.3)
        series = signal.lfilter([1], [1, -rho], rng.normal(size=(50 + n_rows, 8)), axis=0)[50:]
        shares = np.repeat([0.4, 0.15 if is_patient else 0.5], 3) + rng.uniform(-0.05, 0.05)
        values = shares**0.5 * series[:, 6:].repeat(3, axis=1) + (1 - shares) ** 0.5 * series[:, :6]
        table = pd.DataFrame(values.round(2), columns=["V1", "V2", "V4", "PCC", "mPFC", "IPL"])
        group = "patient" if is_patient else "control"
        tables.append(table.assign(subject=subject + 1, group=group))
    return pd.concat(tables)


def write_study(folder: Path, rng: np.random.Generator) -> None:
    """Two populations that differ in risk. Age and rs40 raise it, and rs120 and rs215 interact."""
    from bed_reader import to_bed

    n_people, n_snps = 2400, 300
    population, age = rng.integers(2, size=n_people), rng.normal(55, 8, n_people).round(1)
    frequencies = rng.beta(5, 5, (2, n_snps))
    frequencies[:, [119, 214]] = 0.5
    frequencies[:, 7::50] = 0.004
    calls = rng.binomial(2, frequencies[population]).astype(np.int8)
    log_odds = 1.5 * population + (age - 55) / 16 + 0.5 * calls[:, 39] - 1.5
    log_odds += 0.8 * (calls[:, 119] - 1) * (calls[:, 214] - 1)
    is_case = rng.logistic(size=n_people) < log_odds
    calls[rng.random(calls.shape) < 0.01] = -127
    ids = [f"P{number:04}" for number in range(1, n_people + 1)]
    properties = {
        "fid": ids,
        "iid": ids,
        "sex": rng.integers(1, 3, n_people),
        "pheno": 1 + is_case,
        "sid": [f"rs{number}" for number in range(1, n_snps + 1)],
        "chromosome": 1 + np.arange(n_snps) // 100,
        "bp_position": 250_000 * (1 + np.arange(n_snps) % 100),
        "allele_1": ["A"] * n_snps,
        "allele_2": ["G"] * n_snps,
    }
    to_bed(folder / "study.bed", calls, properties)
    covariates = pd.DataFrame({"FID": ids, "IID": ids, "age": age})
    covariates.sample(frac=1, random_state=rng).to_csv(folder / "study.cov", sep=" ", index=False)


def main(folder: Path) -> None:
    adder = il.datasets.full_adder(n_rows=2000, noise=0.05, n_unrelated=2, rng=0)
    adder.to_csv(folder / "adder.csv", index=False)
    spikes(np.random.default_rng(0)).to_csv(folder / "spikes.csv", index=False)

    tuned_spikes(np.random.default_rng(0)).to_csv(folder / "tuning.csv", index=False)
    scans(np.random.default_rng(0)).to_csv(folder / "fmri.csv", index=False)
    write_study(folder, np.random.default_rng(0))

    cells = np.arange(24)
    types = pd.DataFrame({"class": cells // 8, "type": cells // 4}, [f"cell{i}" for i in cells])
    types.to_csv(folder / "types.csv", index_label="cell")
    clusters = types.copy()
    clusters.iloc[[3, 12]] = types.iloc[[4, 20]]
    (folder / "clusters.nwk").write_text(f"{il.Hierarchy.from_labels(clusters).to_newick()}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
