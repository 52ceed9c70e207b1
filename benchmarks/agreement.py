"""The O-information by order and the class-conditional estimate, beside other packages'.

Usage: python -m benchmarks.agreement
"""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

import infolevels as il
from benchmarks import known

N_COLUMNS = 6


def by_order(model: object, lowest: int, method: str) -> np.ndarray:
    values = np.ravel(model.fit(minsize=lowest, method=method))
    return pd.Series(values).groupby(np.asarray(model.order)).mean().to_numpy()


def ours(table: np.ndarray, **options: object) -> pd.Series:
    return il.decompose(table, n_resamples=0, unit="bits", **options).to_frame()["o_information"]


def o_informations(rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    from hoi.metrics import GradientOinfo, Oinfo
    from thoi.measures.gaussian_copula import multi_order_measures

    reals = rng.normal(size=(500, N_COLUMNS)) @ rng.normal(size=(N_COLUMNS, N_COLUMNS))
    labels = known.with_xor(rng, known.markov_chain(rng, (2000, N_COLUMNS - 3), 2), 0.1)
    quiet = {"verbose": "error"}
    theirs = by_order(Oinfo(labels, **quiet), 3, "binning")
    yield "hoi, counted", ours(labels, estimator="plugin").loc[3:], theirs
    theirs = by_order(GradientOinfo(labels[:, :-1], labels[:, -1], **quiet), 2, "binning")
    yield "hoi, with a target", ours(labels, target=5, estimator="plugin").loc[2:], theirs
    frame = multi_order_measures(np.cov(reals.T), covmat_precomputed=True, T=len(reals))
    theirs = frame.groupby("order")["o"].mean().to_numpy() / np.log(2)
    yield "THOI, Gaussian", ours(reals, estimator="gaussian").loc[3:], theirs


def class_informations(rng: np.random.Generator) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """frites takes the mixture of the classes for one Gaussian, as it is only if they overlap."""
    from frites.core import mi_model_1d_gd

    classes = np.repeat(np.arange(4), 2000)
    for tuning in (0.1, 0.3, 3):
        means, found = tuning * rng.normal(size=(4, 3)), []
        for _ in range(20):
            values = means[classes] + rng.normal(size=(len(classes), 3))
            own = il.mutual_information(values, classes, estimator="gaussian", unit="bits")
            found.append([own, mi_model_1d_gd(values.T, classes)])
        yield f"frites, four classes of tuning {tuning}", *np.mean(found, axis=0)[:, None]


def main() -> None:
    warnings.simplefilter("ignore", il.ResultWarning)
    rng, lines = np.random.default_rng(0), []
    for name, own, theirs in (*o_informations(rng), *class_informations(rng)):
        gap = np.abs(np.asarray(own) - theirs).max()
        lines.append(f"| {name} | {np.asarray(own)[-1]:.5f} | {theirs[-1]:.5f} | {gap:.0e} |")
    print("| In bits | Ours, at the last order | Theirs | Largest gap |\n|---|--:|--:|--:|")
    print(*lines, sep="\n")


if __name__ == "__main__":
    main()
