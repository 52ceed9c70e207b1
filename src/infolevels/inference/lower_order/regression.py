"""One variable's regression on main effects, and the residuals that tests read."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from weakref import ref

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels.inference.lower_order.curvature import Curvature
from infolevels.inference.lower_order.design_matrix import DesignMatrix, Information, Weights
from infolevels.inference.lower_order.distributions import Distribution, distribution
from infolevels.inference.lower_order.variables import Response

# A prior with a standard deviation of 5 in log-odds. It keeps a perfect predictor's slope finite.
RIDGE = 1 / 5**2
# Tests project the fitted terms out with next to no ridge, which also undoes its shrinkage.
PROJECTION_RIDGE = RIDGE / 100
MAX_NEWTON_STEPS, MAX_HALVINGS = 40, 20
LEAST_SHRINKING = 2  # A step whose gain falls by less than this factor gets a new matrix.
# In squared standard errors, summed over the coefficients.
CONVERGED = 0.1
ROUGHLY_CONVERGED = 0.25  # The same for each coefficient, in a fit that no test reads.


class Regression(ABC):
    """`design` is a function, since a large table's matrices are too many to keep."""

    residuals: Floats  # by [row, statistic], and 0 for a row that is not modelled
    n_tested: int

    def __init__(self, design: Callable[[], DesignMatrix], counts: Floats, halves: Ints) -> None:
        self.design, self.counts, self._halves = design, counts, halves
        self.n_features, self.n_strata = design().n_used, design().n_strata

    @abstractmethod
    def weights(self) -> Weights:
        """The covariance of each row's residuals, if the model is right."""

    @abstractmethod
    def weigher(self) -> Callable[[Floats], Floats]:
        """What multiplies each row's vector by those, without writing them out."""

    @lazy
    def information(self) -> Information:
        first, second = self._products
        return Information(first[0] + second[0], first[1] + second[1], PROJECTION_RIDGE)

    @lazy
    def half_informations(self) -> list[Information]:
        return [Information(*half, PROJECTION_RIDGE) for half in self._products]

    @lazy
    def _products(self) -> list[tuple[Floats, Floats]]:
        """Of each half of the rows."""
        design, weights = self.design(), self.weights()
        return [design.products(weights, np.flatnonzero(self._halves == h)) for h in (0, 1)]

    @lazy
    def variances(self) -> Floats:
        """The mean squared residual of each statistic that is tested."""
        return np.mean(self.residuals[:, : self.n_tested] ** 2, axis=0)

    def projected(self, predictions: np.ndarray) -> tuple[Floats, Floats]:
        """Further terms for the tested statistics, less what the model's own can imitate.

        This is done within each half. Also returns the variance of each row's score for them.
        """
        design, weighed = self.design(), self.weigher()
        terms = np.zeros_like(self.residuals)
        terms[:, : self.n_tested] = predictions
        pulls, in_second = weighed(terms), self._halves[:, None] == 1
        second = design.transposed_times(pulls * in_second)
        rights = design.transposed_times(pulls) - second, second
        fitted = [
            design.times(each.solve(right))
            for each, right in zip(self.half_informations, rights, strict=True)
        ]
        terms -= np.where(in_second, fitted[1], fitted[0])
        return terms, np.einsum("ra,ra->r", terms, weighed(terms))


class ExponentialFamily(Regression):
    """log p(y | x) = f(y) + Σ g_j(y, x_j) - log Z(x), fitted by Newton's method.

    For labels that is a multinomial logistic regression. The ridge pulls towards `start`. A
    `guess` at the parameters, such as those of a like model, only saves steps.
    """

    sharp_means: Floats | None = None  # the predicted normal scores, if noise had to be added
    _held: ref[Distribution] | None = None

    def __init__(
        self,
        design: Callable[[], DesignMatrix],
        response: Response,
        halves: Ints,
        start: Floats | None = None,
        ridge: float = RIDGE,
        guess: Floats | None = None,
        is_rough: bool = False,
    ) -> None:
        super().__init__(design, response.counts, halves)
        self.response, self.n_tested = response, response.n_tested
        shape = len(response.states), response.statistics.shape[1]
        self.parameters = np.zeros(shape) if start is None else start
        tolerance = max(CONVERGED, is_rough * ROUGHLY_CONVERGED * self.n_features * shape[1])
        self.residuals = self._fit(design(), ridge, guess, tolerance)

    def distribution(self) -> Distribution:
        """It is too large to keep, but is shared for as long as any caller holds it."""
        if (held := None if self._held is None else self._held()) is None:
            self._held = ref(held := distribution(self.response, self.parameters))
        return held

    def weights(self) -> Weights:
        return self.distribution().weights()

    def weigher(self) -> Callable[[Floats], Floats]:
        return self.distribution().weighed

    def gain_from(self, features: Floats) -> float:
        """The rise in log-likelihood from fitting again, with further `features[row, feature]`."""
        design = self.design().with_features(features / (features.std(axis=0) + 1e-12))
        wider = ExponentialFamily(lambda: design, self.response, self._halves, self.parameters)
        return wider.distribution().log_likelihood - self.distribution().log_likelihood

    def _fit(
        self, design: DesignMatrix, ridge: float, guess: Floats | None, tolerance: float
    ) -> Floats:
        """Returns the residuals."""
        rows = np.flatnonzero(self.counts != 0)
        current = distribution(self.response, self.parameters)
        coefficients = np.zeros((design.width, self.parameters.shape[1]))
        curvature, best, last_decrement = None, current.log_likelihood, np.inf
        if guess is not None:  # One step of reweighted least squares, which needs no coefficients.
            near = distribution(self.response, guess)
            there = Information(*design.products(near.weights(), rows), ridge)
            pulls = near.weighed(guess - self.parameters) + near.residuals()
            step = there.solve(design.transposed_times(pulls))
            tried = distribution(self.response, parameters := self.parameters + design.times(step))
            if (value := tried.log_likelihood - ridge / 2 * float(np.vdot(step, step))) > best:
                curvature, last_decrement = Curvature(there), 2 * abs(value - near.log_likelihood)
                coefficients, self.parameters, current, best = step, parameters, tried, value
        for _ in range(MAX_NEWTON_STEPS):
            residuals = current.residuals()
            gradient = design.transposed_times(residuals) - ridge * coefficients
            if np.vdot(gradient, gradient) < ridge * tolerance:  # As at once, with no features.
                return residuals
            step = gradient if curvature is None else curvature.step_from(coefficients, gradient)
            enough = max(tolerance, last_decrement / LEAST_SHRINKING)
            if curvature is None or np.vdot(gradient, step) > enough:
                curvature = Curvature(Information(*design.products(current.weights(), rows), ridge))
                step = curvature.step_from(coefficients, gradient)
            if (last_decrement := float(np.vdot(gradient, step))) < tolerance:
                return residuals
            change = design.times(step)
            for _ in range(MAX_HALVINGS):
                tried = distribution(self.response, parameters := self.parameters + change)
                penalty = ridge / 2 * np.sum((coefficients + step) ** 2)
                if tried.log_likelihood - penalty > best:
                    break
                step, change = step / 2, change / 2
            else:
                break
            coefficients, self.parameters = coefficients + step, parameters
            current, best = tried, tried.log_likelihood - penalty
        return current.residuals()
