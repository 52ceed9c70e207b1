"""Finer terms, most of which join a regression only if they are significant."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse

from infolevels.estimators.smooth_terms import smooth_terms
from infolevels.inference.interactions.table import ScanTable
from infolevels.inference.lower_order.covariate_terms import ROWS_PER_TERM, jumps

N_STRUCTURE_TERMS = 12  # for each component


class Refinement(NamedTuple):
    kind: Literal["covariate", "main effect", "structure"]
    place: int  # among the covariates' finer terms; or the variable's; or the response's


def refinements(table: ScanTable, main_effects: Sequence[int]) -> list[Refinement]:
    """Without a target, what one response's curves miss is not missed by the others'."""
    found = [Refinement("covariate", at) for at in range(len(table.covariates.finer))]
    curved = [m for m in main_effects if table.target is not None and table.is_ordered(m)]
    return found + [Refinement("main effect", m) for m in curved]


def of_structure(table: ScanTable, response: int) -> tuple[Refinement, ...]:
    """Without a target the components are no covariates, since they hold the response itself."""
    is_needed = table.target is None and table.structure.n_components
    return (Refinement("structure", response),) if is_needed else ()


def features_of(refinement: Refinement, table: ScanTable) -> sparse.csc_array:
    kind, place = refinement
    if kind == "covariate":
        return table.covariates.finer[place]
    if kind == "structure":
        scores = table.structure.without(table.columns, place)[table.rows]
        room = min(N_STRUCTURE_TERMS * scores.shape[1], table.n_rows / ROWS_PER_TERM)
        return sparse.csc_array(smooth_terms(list(scores.T), table.n_rows, max(1, room)).T)
    variable, target = table.variable(place), table.variable(table.n_variables)
    series = target.normal_scores if target.is_ordered else target.codes == 0
    curve = sparse.csc_array(smooth_terms([variable.normal_scores], table.n_rows).T)
    steps = jumps(variable.normal_scores, np.array(series, np.float64)[:, None])
    return variable.with_mean_in_gaps(sparse.hstack([curve, steps], "csc"))
