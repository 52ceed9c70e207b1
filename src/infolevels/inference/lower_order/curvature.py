"""Newton's steps from a matrix that is out of date, mended by the gradients seen since.

That is the BFGS update, in the two loops of Nocedal, "Updating Quasi-Newton Matrices with Limited
Storage".
"""

import numpy as np

from infolevels._core.arrays import Floats
from infolevels.inference.lower_order.design_matrix import Information


class Curvature:
    def __init__(self, information: Information) -> None:
        self._information = information
        self._last: tuple[Floats, Floats] | None = None
        self._secants: list[tuple[Floats, Floats, float]] = []

    def step_from(self, point: Floats, gradient: Floats) -> Floats:
        """Uphill, on a concave function."""
        if self._last is not None:
            move, fall = point - self._last[0], self._last[1] - gradient
            if (product := float(np.vdot(move, fall))) > 0:
                self._secants.append((move, fall, product))
        self._last, shares = (point, gradient), []
        for move, fall, product in reversed(self._secants):
            shares.append(np.vdot(move, gradient) / product)
            gradient = gradient - shares[-1] * fall
        step = self._information.solve(gradient)
        for (move, fall, product), share in zip(self._secants, reversed(shares), strict=True):
            step += (share - np.vdot(fall, step) / product) * move
        return step
