"""The formulas that estimate an entropy from a table of counts.

The default, "tapered", is this package's own variant of Grassberger's: see `_tapered_log`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError
from infolevels._kernels import histograms
from infolevels._kernels.partition import CountTerms
from infolevels.data.rows import Rows

# Larger counts are rare, and the kernels' asymptotic forms are exact to rounding there.
MAX_TABULATED_COUNT = 2**19
MAX_WEIGHT_OF_FEW_ROWS = 2**23
TAPER_MIDDLE, TAPER_WIDTH = 7, 1.5


@dataclass(frozen=True)
class Formula:
    """H = whole(N) - Σ (n / N) · cell(n) over the cells' counts n, unless it has a `method`.

    A `method` numbers a formula of the kernels' that needs all the counts at once. A table with one
    occupied cell has entropy 0 under every formula.
    """

    name: str
    cell: Callable[[Ints], Floats] = np.log
    whole: Callable[[Ints], Floats] = np.log
    is_corrected: bool = True
    leaves_bias: bool = True  # beyond that from unseen patterns
    method: int | None = None

    def entropy(self, counts: np.ndarray) -> float:
        """For a formula with no `method`."""
        counts = counts[counts > 0]
        if len(counts) < 2:
            return 0.0 if len(counts) else math.nan
        return float(self.whole(counts.sum()) - counts @ self.cell(counts) / counts.sum())

    def count_terms(self, total: int) -> CountTerms:
        """n · cell(n) and N · whole(N), for kernels whose subsets differ in their complete rows."""
        size = min(total, MAX_TABULATED_COUNT) + 1
        cell, whole = (
            _times_counts(log, 1 << (size - 2).bit_length())[:size]
            for log in (self.cell, self.whole)
        )
        is_even = self.cell is _grassberger_log
        return CountTerms(cell, whole, is_even, 0.5 * self.is_corrected, self.method)

    def entropy_terms(self, total: int) -> Floats:
        """What a cell adds to the entropy of `total` rows, for each count from 0 to `total`."""
        logs = _cell_logs(self, 1 << (total - 1).bit_length())[: total - 1]
        terms = np.zeros(total + 1)
        terms[1:-1] = np.arange(1, total) / total * (self.whole(np.array(total)) - logs)
        return terms


def can_tabulate(rows: Rows) -> bool:
    """Whether `entropy_terms`, which has a term for every count, is in proportion to the table."""
    return rows.total <= min(max(MAX_WEIGHT_OF_FEW_ROWS, 2 * len(rows.counts)), 2**31 - 1)


@lru_cache(maxsize=6)  # Resamples ask again and again, for totals that differ a little.
def _cell_logs(formula: Formula, limit: int) -> Floats:
    return formula.cell(np.arange(1, limit))


@lru_cache(maxsize=8)
def _times_counts(log: Callable[[Ints], Floats], largest: int) -> Floats:
    counts = np.arange(1, largest + 1)
    return np.append(0.0, counts * log(counts))


def _miller_madow_log(counts: Ints) -> Floats:
    """Over K cells this adds (K - 1) / (2N) to the plug-in entropy."""
    return np.log(counts) - 0.5 / counts


def _grassberger_log(counts: Ints) -> Floats:
    """G(n) of Grassberger, "Entropy estimates from insufficient samplings" (2003)."""
    return special.digamma(counts // 2 + 0.5) + np.log(2)


def _tapered_log(counts: Ints) -> Floats:
    """G(n) is ψ(n) plus a term that alternates in sign, which only small counts need.

    In large ones it adds noise: whether each column's count is odd would outweigh all the chance
    dependence among the columns. Fading it out smoothly leaves the bias as it is.
    """
    smooth = special.digamma(counts)
    share = special.ndtr((TAPER_MIDDLE - counts) / TAPER_WIDTH)
    return smooth + share * (_grassberger_log(counts) - smooth)


PLUGIN = Formula("plugin", is_corrected=False)
MILLER_MADOW = Formula("miller-madow", _miller_madow_log, _miller_madow_log)
# The paper's ln N suits a Poisson number of rows. With a fixed number it leaves a bias of 1/(2N)
# per entropy, which n variables multiply by n; ψ(N) leaves none.
GRASSBERGER = Formula("grassberger", _grassberger_log, special.digamma, leaves_bias=False)
TAPERED = Formula("tapered", _tapered_log, special.digamma, leaves_bias=False)
CHAO_SHEN = Formula("chao-shen", method=histograms.CHAO_SHEN)
NSB = Formula("nsb", method=histograms.NSB)
FORMULAS = {f.name: f for f in (PLUGIN, MILLER_MADOW, GRASSBERGER, TAPERED, CHAO_SHEN, NSB)}


def choose_formula(name: str, *, exact: bool) -> Formula:
    if name == "auto":
        return PLUGIN if exact else TAPERED
    if exact and FORMULAS[name].is_corrected:
        raise InputError(
            f"The {name} estimator corrects for sampling, and an exact distribution has none. "
            "Leave out either the estimator or exact."
        )
    return FORMULAS[name]
