"""Entropy estimators of the form H = whole(N) - Σ (n / N) · cell(n), over the cells' counts n."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.options import choose
from infolevels._kernels.partition import CountTerms

# Larger counts are rare, and the kernels' asymptotic forms are exact to rounding there.
MAX_TABULATED_COUNT = 2**19


@dataclass(frozen=True)
class Estimator:
    """A table with one occupied cell has entropy 0 under every estimator."""

    name: str
    cell: Callable[[Ints], Floats]
    whole: Callable[[Ints], Floats]
    corrected: bool

    def count_terms(self, total: int) -> CountTerms:
        counts = np.arange(1, min(total, MAX_TABULATED_COUNT) + 1)
        cell, whole = (np.append(0.0, counts * log(counts)) for log in (self.cell, self.whole))
        return CountTerms(cell, whole, self.corrected)

    def entropy_terms(self, total: int) -> Floats:
        """What a cell adds to the entropy of `total` rows, for each count from 0 to `total`."""
        counts = np.arange(1, total)
        terms = np.zeros(total + 1)
        terms[1:-1] = counts / total * (self.whole(np.array(total)) - self.cell(counts))
        return terms


def _grassberger_log(counts: Ints) -> Floats:
    """G(n) of Grassberger, "Entropy estimates from insufficient samplings" (2003)."""
    return special.digamma(counts // 2 + 0.5) + np.log(2)


PLUGIN = Estimator("plugin", np.log, np.log, corrected=False)
# The paper's ln N suits a Poisson number of rows. With a fixed number it leaves a bias of 1/(2N)
# per entropy, which n variables multiply by n; ψ(N) leaves none.
GRASSBERGER = Estimator("grassberger", _grassberger_log, special.digamma, corrected=True)


def choose_estimator(name: str, *, exact: bool, others: Sequence[str] = ()) -> Estimator:
    """`others` are names that the caller handles itself, for the message about an unknown one."""
    default = PLUGIN if exact else GRASSBERGER
    choices = {"auto": default, PLUGIN.name: PLUGIN, GRASSBERGER.name: GRASSBERGER}
    estimator = choose("estimator", name, choices | dict.fromkeys(others, default))
    if exact and estimator.corrected:
        raise InputError(
            f"The {name} estimator corrects for sampling, and an exact distribution has none. "
            "Leave out either the estimator or exact."
        )
    return estimator
