"""The scores that a group can be ranked by."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.errors import InputError
from infolevels._core.options import choose
from infolevels._kernels import scores as groups


@dataclass(frozen=True)
class Score:
    """For a sum, `terms(m)` weights H(all m columns), Σ H(all but one) and Σ H(one)."""

    name: str
    title: str
    kind: int
    terms: Callable[[int], tuple[float, float, float]] = lambda m: (0, 0, 0)
    is_o_information: bool = False

    def weights(self, n_columns: int) -> Floats:
        return np.array(self.terms(n_columns), np.float64)

    @property
    def keeps_lower_orders(self) -> bool:
        """Whether it is 0 when lower orders explain the group, and can be tested so."""
        return self.kind in (groups.CONNECTED, groups.GAIN)


def _o_information(m: int) -> tuple[float, float, float]:
    return m - 2, -1, 1


CONNECTED = Score("connected", "connected information", groups.CONNECTED)
INFORMATION = Score("information", "information about the target", groups.INFORMATION)
TOTAL = Score("total-correlation", "total correlation", groups.SUM, lambda m: (-1, 0, 1))
REDUNDANCY = Score("redundancy", "highest O-information", groups.SUM, _o_information, True)
O_INFORMATION = Score(
    "o-information", "O-information of either sign", groups.SIZE_OF_SUM, _o_information, True
)
SCORES = (
    CONNECTED,
    Score("gain", "gain over the best subgroup", groups.GAIN),
    INFORMATION,
    TOTAL,
    Score("dual-total-correlation", "dual total correlation", groups.SUM, lambda m: (1 - m, 1, 0)),
    Score("s-information", "S-information", groups.SUM, lambda m: (-m, 1, 1)),
    O_INFORMATION,
    REDUNDANCY,
    Score("synergy", "lowest O-information", groups.SUM, lambda m: (2 - m, 1, -1), True),
)


def choose_score(name: str, *, n_columns: int, has_target: bool, gaussian: bool) -> Score:
    """`n_columns` counts the target too."""
    default = CONNECTED if not gaussian else O_INFORMATION if n_columns > 2 else TOTAL
    score = choose("score", name, {"auto": default} | {score.name: score for score in SCORES})
    if score is INFORMATION and not has_target:
        raise InputError('score="information" is about a target. Name one (--target).')
    if score is CONNECTED and gaussian:
        raise InputError(
            "A Gaussian has no connected information above pairs. Use the default estimator, or "
            "another score."
        )
    if score.is_o_information and n_columns < 3:
        raise InputError("The O-information of two columns is always 0. Raise the order (--order).")
    return score
