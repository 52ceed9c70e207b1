"""One variable's regression on main effects, and the residuals that tests read."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np
from scipy import stats

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels.inference.lower_order.design_matrix import DesignMatrix, Information, Weights
from infolevels.inference.lower_order.variables import GRID_STEP, Response, ordered_response

# A prior with a standard deviation of 5 in log-odds. It keeps a perfect predictor's slope finite.
RIDGE = 1 / 5**2
# Tests project the fitted terms out with next to no ridge, which also undoes its shrinkage.
PROJECTION_RIDGE = RIDGE / 100
MAX_NEWTON_STEPS, MAX_HALVINGS = 40, 20
# In squared standard errors, summed over the coefficients.
CONVERGED = 0.01
# A relation tighter than this share of the interquartile range shows only the error of the splines.
LEAST_RAW_NOISE = 0.05


class Regression(ABC):
    """`design` is a function, since a large table's matrices are too many to keep."""

    residuals: Floats  # by [row, statistic], and 0 for a row that is not modelled
    n_tested: int

    def __init__(self, design: Callable[[], DesignMatrix], counts: Floats, halves: Ints) -> None:
        self.design, self.counts, self._halves = design, counts, halves
        self.n_features, self.n_strata = design().n_features, design().n_strata

    @abstractmethod
    def weights(self) -> Weights:
        """The covariance of each row's residuals, if the model is right."""

    @abstractmethod
    def weigher(self) -> Callable[[Floats], Floats]:
        """What multiplies each row's vector by those, without writing them out."""

    @lazy
    def informations(self) -> tuple[Information, Information, Information]:
        """Of each half of the rows, and of all."""
        design, weights = self.design(), self.weights()
        first, second = (
            design.products(weights, np.flatnonzero(self._halves == h)) for h in (0, 1)
        )
        whole = first[0] + second[0], first[1] + second[1]
        return (
            Information(*first, PROJECTION_RIDGE),
            Information(*second, PROJECTION_RIDGE),
            Information(*whole, PROJECTION_RIDGE),
        )

    @lazy
    def variances(self) -> Floats:
        """The mean over the rows, for each statistic that is tested."""
        return np.einsum("raa->a", self.weights(), dtype=float)[: self.n_tested] / len(self.counts)

    def projected(self, predictions: np.ndarray) -> tuple[Floats, Floats]:
        """Further terms for the tested statistics, less what the model's own can imitate.

        This is done within each half. Also returns the variance of each row's score for them.
        """
        design, weighed = self.design(), self.weigher()
        terms = np.zeros_like(self.residuals)
        terms[:, : self.n_tested] = predictions
        pulls, in_second = weighed(terms), self._halves[:, None] == 1
        second = design.transposed_times(in_second * pulls)
        rights = design.transposed_times(pulls) - second, second
        fitted = [design.times(each.solve(right)) for each, right in zip(self.informations[:2], rights, strict=True)]
        terms -= np.where(in_second, fitted[1], fitted[0])
        return terms, np.einsum("ra,ra->r", terms, weighed(terms))


class ExponentialFamily(Regression):
    """log p(y | x) = f(y) + Σ g_j(y, x_j) - log Z(x), fitted by Newton's method.

    For labels that is a multinomial logistic regression. The ridge pulls towards `start`.
    """

    sharp_means: Floats | None = None  # the predicted normal scores, if noise had to be added

    def __init__(
        self,
        design: Callable[[], DesignMatrix],
        response: Response,
        halves: Ints,
        start: Floats | None = None,
    ) -> None:
        super().__init__(design, response.counts, halves)
        self.response, self.n_tested = response, response.n_tested
        self._observed = response.statistics[response.states]
        self.parameters = np.zeros_like(self._observed) if start is None else start
        self._fit()

    def probabilities(self, parameters: Floats) -> tuple[Floats, float]:
        """By [state, row]; and the log-likelihood."""
        response = self.response
        logits = np.dot(response.statistics, parameters.T) + response.log_base[:, None]
        logits -= logits.max(axis=0)
        own = logits[response.states, np.arange(len(parameters))]
        totals = np.exp(logits, out=logits).sum(axis=0)
        logits /= totals
        return logits, float(self.counts @ (own - np.log(totals)))

    def gain_from(self, features: Floats) -> float:
        """The rise in log-likelihood from fitting again, with further `features[row, feature]`."""
        design = self.design().with_features(features / (features.std(axis=0) + 1e-12))
        wider = ExponentialFamily(lambda: design, self.response, self._halves, self.parameters)
        return wider.probabilities(wider.parameters)[1] - self.probabilities(self.parameters)[1]

    def residuals_of(self, probabilities: Floats) -> Floats:
        return self.counts[:, None] * (self._observed - probabilities.T @ self.response.statistics)

    def weights(self) -> Weights:
        return self._weights(self.probabilities(self.parameters)[0])

    def weigher(self) -> Callable[[Floats], Floats]:
        statistics, probabilities = self.response.statistics, self.probabilities(self.parameters)[0]
        if len(statistics) == 2:
            variances = self._weights(probabilities)[:, 0]
            return lambda vectors: variances * vectors

        def weighed(vectors: Floats) -> Floats:
            logits = statistics @ vectors.T
            logits -= np.einsum("sr,sr->r", probabilities, logits)
            logits *= probabilities
            return self.counts[:, None] * (logits.T @ statistics)

        return weighed

    def _weights(self, probabilities: Floats) -> Weights:
        statistics = self.response.statistics
        size = statistics.shape[1]
        if len(statistics) == 2:
            variances = self.counts * probabilities[0] * probabilities[1] * np.ptp(statistics) ** 2
            return variances.astype(np.float32)[:, None, None]
        # A sum over pairs of states, which rounding cannot make negative.
        first, second = np.triu_indices(len(statistics), 1)
        steps = statistics[first] - statistics[second]
        squares = (steps[:, :, None] * steps[:, None]).reshape(-1, size**2).astype(np.float32)
        scaled = (probabilities * np.sqrt(self.counts)).astype(np.float32)
        scaled[scaled < 1e-15] = 0  # Subnormal products are very slow.
        return ((scaled[first] * scaled[second]).T @ squares).reshape(-1, size, size)

    def _fit(self) -> None:
        design, rows = self.design(), np.flatnonzero(self.counts)
        coefficients = np.zeros((design.width, self._observed.shape[1]))
        probabilities, best = self.probabilities(self.parameters)
        information, last_decrement = None, np.inf
        for _ in range(MAX_NEWTON_STEPS):
            gradient = design.transposed_times(self.residuals_of(probabilities))
            gradient -= RIDGE * coefficients
            if np.sum(gradient**2) < RIDGE * CONVERGED:  # As at the start, with no features.
                break
            # The costly matrix is kept for as long as it goes on converging quickly.
            if information is None or np.sum(gradient * information.solve(gradient)) > (
                last_decrement / 8
            ):
                products = design.products(self._weights(probabilities), rows)
                information = Information(*products, RIDGE)
            step = information.solve(gradient)
            if (last_decrement := np.sum(gradient * step)) < CONVERGED:
                break
            change = design.times(step)
            for _ in range(MAX_HALVINGS):
                tried, likelihood = self.probabilities(self.parameters + change)
                if (value := likelihood - RIDGE / 2 * np.sum((coefficients + step) ** 2)) > best:
                    break
                step, change = step / 2, change / 2
            else:
                break
            coefficients, self.parameters = coefficients + step, self.parameters + change
            probabilities, best = tried, value
        self.residuals = self.residuals_of(probabilities)


def ordered_regression(
    design: Callable[[], DesignMatrix], scores: Floats, noise: Floats, counts: Floats, halves: Ints
) -> ExponentialFamily:
    """For a response with these normal scores. The fit starts from the Gaussian one.

    Ranks are off by about 1 / √rows, which a very sharp relation would show as an interaction. So
    such a response gets enough of the standard `noise` to spread it over a step of the grid. If it
    was Gaussian, it still is.
    """
    means = _least_squares(design(), counts)(scores[:, None])[:, 0]
    variance = np.average((scores - means) ** 2, weights=counts)
    added = max(0, GRID_STEP**2 - variance)
    response = ordered_response(scores + added**0.5 * noise, counts)
    if response.grid is None:
        return ExponentialFamily(design, response, halves)
    precision, marginal = 1 / (variance + added), 1 / (counts @ scores**2 / counts.sum() + added)
    powers = np.vander(response.grid, 3, increasing=True)
    root = np.exp(response.log_base / 2)[:, None]
    basis = np.column_stack([powers[:, 0], response.statistics])
    linear, square = np.linalg.lstsq(root * basis, root * powers[:, 1:])[0][1:].T
    start = precision * np.outer(means, linear) - (precision - marginal) / 2 * square
    family = ExponentialFamily(design, response, halves, start)
    family.sharp_means = means if added else None
    return family


class AdditiveNoise(Regression):
    """y = Σ g_j(x_j) + noise, on y's own scale or its logarithm's, with noise of any shape.

    That is no pairwise density unless the noise is Gaussian, but nobody would call it an
    interaction. Its statistics are the ranks of the noise and of its size.
    """

    n_tested = 2

    def __init__(
        self,
        design: Callable[[], DesignMatrix],
        values: Floats,
        noise: Floats,
        counts: Floats,
        halves: Ints,
    ) -> None:
        super().__init__(design, counts, halves)
        fitted, rows = _least_squares(design(), counts), np.flatnonzero(counts)
        errors = (values - fitted(values[:, None])[:, 0] + LEAST_RAW_NOISE * noise)[rows]
        statistics = np.zeros((len(counts), 2))
        centred = (stats.rankdata(errors) - 0.5) / len(rows) - 0.5
        # Uniform, with the variance of a fair bit.
        statistics[rows] = 3**0.5 * np.column_stack([centred, 2 * np.abs(centred) - 0.5])
        self.residuals = counts[:, None] * (statistics - fitted(statistics))

    def weights(self) -> Weights:
        covariance = self.residuals.T @ self.residuals / self.counts.sum()
        return (self.counts[:, None, None] * covariance).astype(np.float32)

    def weigher(self) -> Callable[[Floats], Floats]:
        weights = self.weights()
        return lambda vectors: np.einsum("rab,rb->ra", weights, vectors)


def _least_squares(design: DesignMatrix, counts: Floats) -> Callable[[Floats], Floats]:
    """What gives the fitted values of responses, by [row, response]."""
    weights = counts.astype(np.float32)[:, None, None]
    information = Information(*design.products(weights, np.flatnonzero(counts)), PROJECTION_RIDGE)

    def fitted(values: Floats) -> Floats:
        right = design.transposed_times(counts[:, None] * values)
        return design.times(information.solve(right[:, None])[:, 0])

    return fitted
