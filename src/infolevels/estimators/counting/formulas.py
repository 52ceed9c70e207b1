"""Estimators of entropy from counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError
from infolevels._core.options import choose
from infolevels._kernels import histograms
from infolevels._kernels.partition import CountTerms
from infolevels.data.rows import Rows

# Larger counts are rare, and the kernels' asymptotic forms are exact to rounding there.
MAX_TABULATED_COUNT = 2**19
MAX_WEIGHT_OF_FEW_ROWS = 2**23
TAPER_MIDDLE, TAPER_WIDTH = 7, 1.5


@dataclass(frozen=True)
class Estimator:
    """H = whole(N) - Σ (n / N) · cell(n) over the cells' counts n, unless it has a `method`.

    A table with one occupied cell has entropy 0 under every estimator.
    """

    name: str
    cell: Callable[[Ints], Floats] = np.log
    whole: Callable[[Ints], Floats] = np.log
    corrected: bool = True
    method: int | None = None

    def count_terms(self, total: int) -> CountTerms:
        size = min(total, MAX_TABULATED_COUNT) + 1
        cell, whole = (
            _times_counts(log, 1 << (size - 2).bit_length())[:size]
            for log in (self.cell, self.whole)
        )
        is_even = self.cell is _grassberger_log
        return CountTerms(cell, whole, is_even, 0.5 * self.corrected, self.method)

    def entropy_terms(self, total: int) -> Floats:
        """What a cell adds to the entropy of `total` rows, for each count from 0 to `total`."""
        logs = _cell_logs(self, 1 << (total - 1).bit_length())[: total - 1]
        terms = np.zeros(total + 1)
        terms[1:-1] = np.arange(1, total) / total * (self.whole(np.array(total)) - logs)
        return terms


def can_tabulate(rows: Rows) -> bool:
    """Whether `entropy_terms`, which has a term for every count, is in proportion to the table."""
    return rows.total <= min(max(MAX_WEIGHT_OF_FEW_ROWS, 2 * len(rows.counts)), 2**31 - 1)


@lru_cache(maxsize=2)  # Resamples ask again and again, for totals that differ a little.
def _cell_logs(estimator: Estimator, limit: int) -> Floats:
    return estimator.cell(np.arange(1, limit))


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


PLUGIN = Estimator("plugin", corrected=False)
MILLER_MADOW = Estimator("miller-madow", _miller_madow_log, _miller_madow_log)
# The paper's ln N suits a Poisson number of rows. With a fixed number it leaves a bias of 1/(2N)
# per entropy, which n variables multiply by n; ψ(N) leaves none.
GRASSBERGER = Estimator("grassberger", _grassberger_log, special.digamma)
TAPERED = Estimator("tapered", _tapered_log, special.digamma)
CHAO_SHEN = Estimator("chao-shen", method=histograms.CHAO_SHEN)
NSB = Estimator("nsb", method=histograms.NSB)
ESTIMATORS = (PLUGIN, MILLER_MADOW, GRASSBERGER, TAPERED, CHAO_SHEN, NSB)


def choose_estimator(name: str, *, exact: bool, others: Sequence[str] = ()) -> Estimator:
    """`others` are names that the caller handles itself, for the message about an unknown one."""
    default = PLUGIN if exact else TAPERED
    choices = {"auto": default} | {estimator.name: estimator for estimator in ESTIMATORS}
    estimator = choose("estimator", name, choices | dict.fromkeys(others, default))
    if exact and estimator.corrected:
        raise InputError(
            f"The {name} estimator corrects for sampling, and an exact distribution has none. "
            "Leave out either the estimator or exact."
        )
    return estimator
