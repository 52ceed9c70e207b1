"""Whether held-out rows show a gain, and how large it is.

*Gains* here are by [row, response], over the rows of one held-out part, and 0 in gaps.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special
from torch import Tensor

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels.inference.lower_order.design_matrix import sums_by
from infolevels.inference.lower_order.forecasts import cushioned
from infolevels.neural.calibration import COMMON_Z, OWN_Z
from infolevels.neural.ladder.responses import Responses

# Values at once, which bounds the memory that a measurement's cells take.
CELLS_AT_ONCE = 2**15
# Fewer units could never show a clear gain, so they are cut up. That is safe on the stopping rows,
# since a wrong choice there only loosens the bound.
MIN_UNITS = 16
# In nats over all the fitting rows. A prediction that is already certain can still be sharpened by
# about one, on any rung and with next to no noise, so a response must gain more than a few.
LEAST_GAIN = 3


def row_gains(responses: Responses, rows: Tensor, parameters: Tensor | None = None) -> Floats:
    """With `parameters` for just these rows, if not with their own."""
    parameters = responses.parameters[rows] if parameters is None else parameters
    at_once = max(1, CELLS_AT_ONCE // responses.n_variables)
    pieces = zip(parameters.split(at_once), rows.split(at_once), strict=True)
    gains = np.concatenate([responses.gains(*piece).cpu().numpy() for piece in pieces])
    gains = np.nan_to_num(gains.astype(np.float64), nan=-np.inf, neginf=-np.inf)
    return cushioned(gains, len(responses.parameters)) * responses.is_present[rows].cpu().numpy()


class Judge:
    """Chooses between models on the stopping rows, whose independent `units` it is given."""

    def __init__(self, units: Ints, n_fitted: int) -> None:
        self._least = LEAST_GAIN / n_fitted
        if len(np.unique(units)) < MIN_UNITS / 2:
            units = np.arange(len(units)) * MIN_UNITS // len(units)
        self._units = np.unique(units, return_inverse=True)[1]
        self._n_units = int(self._units.max()) + 1

    def is_clear(self, rises: Floats) -> bool:
        """Whether all the responses together gain."""
        return bool(self._are_clear(rises.sum(axis=1, keepdims=True), COMMON_Z)[0])

    def improved(self, rises: Floats, are_proven: Flags | bool = False) -> Flags:
        """By response: those that clearly gain, and any others that gain if together they do.

        Those that `are_proven` by the fitting rows need only gain.
        """
        clear = self._are_clear(rises, OWN_Z)
        is_gaining = rises.mean(axis=0) > self._least
        return clear | (is_gaining & (are_proven | self.is_clear(rises[:, ~clear])))

    def _are_clear(self, rises: Floats, least_z: float) -> Flags:
        sums = sums_by(self._units, self._n_units, rises) if rises.size else np.zeros((1, 1))
        errors = sums - np.outer(np.bincount(self._units) / len(rises), sums.sum(axis=0))
        variances = np.sum(errors**2, axis=0) * self._n_units / (self._n_units - 1)
        least_t = special.stdtrit(self._n_units - 1, special.ndtr(least_z))
        return sums.sum(axis=0) > least_t * np.sqrt(variances) + self._least * len(rises)


@dataclass(frozen=True)
class Gain:
    """The rise from one model to another on the scoring rows, in nats for each row."""

    by_response: Floats  # each one's mean, where it is present
    errors: Floats  # by unit: independent terms of the error in their sum
    _units: Ints

    @classmethod
    def none(cls, n_responses: int, units: Ints) -> "Gain":
        numbers, units = np.unique(units, return_inverse=True)
        return cls(np.zeros(n_responses), np.zeros(len(numbers)), units)

    @property
    def value(self) -> float:
        return float(self.by_response.sum())

    @property
    def interval(self) -> tuple[float, float]:
        """Of 95%."""
        n_units = len(self.errors)
        error = np.linalg.norm(self.errors) * (n_units / (n_units - 1)) ** 0.5
        margin = float(special.stdtrit(n_units - 1, 0.975) * error)
        return self.value - margin, self.value + margin

    def adding(self, response: int, rises: Floats, is_present: Flags) -> "Gain":
        sums, counts = (np.bincount(self._units, x) for x in (rises, is_present))
        total, by_response = max(1, counts.sum()), self.by_response.copy()
        by_response[response] = mean = sums.sum() / total
        errors = self.errors + (sums - counts * mean) / total
        return replace(self, by_response=by_response, errors=errors)

    def __add__(self, other: "Gain") -> "Gain":
        return Gain(self.by_response + other.by_response, self.errors + other.errors, self._units)
