"""Partial information decompositions of a table's column y, whose rows are equally likely.

Values are in bits.
"""

import math
from itertools import combinations

import cvxpy as cp
import dit
import numpy as np
import pandas as pd
from dit.pid import PID_BROJA, PID_WB

import infolevels as il


def two_source_terms(table: pd.DataFrame) -> dict[str, float]:
    """BROJA's shared and complementary information, and Williams and Beer's redundancy."""
    broja, i_min = (
        il.pid(table, target="y", measure=measure, exact=True, unit="bits").to_frame().iloc[0]
        for measure in ("broja", "imin")
    )
    return {"SI": broja["redundancy"], "CI": broja["synergy"], "I_min": i_min["redundancy"]}


def two_source_terms_by_dit(table: pd.DataFrame) -> dict[str, float]:
    """The same, as an oracle. dit's default solver starts at random, and can miss the optimum."""
    shares = table.astype(str).value_counts(normalize=True)
    distribution = dit.Distribution(shares.index.tolist(), shares.tolist())
    broja = PID_BROJA(distribution, ((0,), (1,)), (2,), method="admui")
    i_min = PID_WB(distribution, ((0,), (1,)), (2,))
    both, either = ((0, 1),), ((0,), (1,))
    return {"SI": broja.get_pi(either), "CI": broja.get_pi(both), "I_min": i_min.get_pi(either)}


def three_source_terms(table: pd.DataFrame) -> dict[str, float]:
    """Makkeh, Chicharro, Theis and Vicente, "MAXENT3D_PID: An Estimator for the Maximum-entropy
    Trivariate Partial Information Decomposition".

    `least_information` is what a set of sources must tell between them, and the terms are its
    inclusions and exclusions.
    """
    sources = [name for name in table if name != "y"]
    least = {
        frozenset(some): least_information(table, list(some))
        for size in (1, 2, 3)
        for some in combinations(sources, size)
    }
    everything = least[frozenset(sources)]
    terms = {f"U({a})": everything - least[frozenset(sources) - {a}] for a in sources}
    for a, b in combinations(sources, 2):
        (c,) = set(sources) - {a, b}
        with_c = least[frozenset([a, c])] + least[frozenset([b, c])]
        terms[f"U({a},{b})"] = with_c - everything - least[frozenset([c])]
    whole = il.mutual_information(table, "y", exact=True, unit="bits")
    return {"R": everything - sum(terms.values()), **terms, "S": whole - everything}


def least_information(table: pd.DataFrame, sources: list[str]) -> float:
    """min I(y; sources) over the distributions that keep each source's joint with y.

    H(y | sources) is concave in the distribution and the constraints are linear.
    """
    pairs = [table.value_counts(["y", name], normalize=True).reset_index() for name in sources]
    # Leaving out the cells that must be empty keeps the optimum inside the solver's cones.
    cells = pairs[0][["y", sources[0]]]
    for name, pair in zip(sources[1:], pairs[1:], strict=True):
        cells = cells.merge(pair[["y", name]])
    q = cp.Variable(len(cells), nonneg=True)
    constraints = [
        _agree(pair, cells, ["y", name]) @ q == pair["proportion"].to_numpy()
        for name, pair in zip(sources, pairs, strict=True)
    ]
    entropy = -cp.sum(cp.rel_entr(q, _agree(cells, cells, sources) @ q))
    problem = cp.Problem(cp.Maximize(entropy), constraints)
    problem.solve(solver=cp.CLARABEL)
    if problem.status != cp.OPTIMAL:
        raise RuntimeError(f"The program for {sources} ended as {problem.status}.")
    return il.entropy(table["y"], exact=True, unit="bits") - problem.value / math.log(2)


def _agree(a: pd.DataFrame, b: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """1 for each row of `a` and row of `b` that are the same in those columns."""
    return (a[columns].to_numpy()[:, None] == b[columns].to_numpy()).all(axis=2).astype(float)
