"""A response's distribution in every row, at given natural parameters by [row, statistic]."""

from abc import ABC, abstractmethod

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.lazy import lazy
from infolevels._kernels.logistic import logistic
from infolevels.inference.lower_order.design_matrix import Weights
from infolevels.inference.lower_order.variables import Response


class Distribution(ABC):
    """A row that is not modelled has residuals and weights of 0."""

    log_likelihood: float
    probabilities: Floats  # by [state, row]

    @abstractmethod
    def residuals(self) -> Floats:
        """By [row, statistic]: the observed statistics less their means."""

    @abstractmethod
    def weights(self) -> Weights:
        """Each row's covariance of the statistics."""

    @abstractmethod
    def weighed(self, vectors: Floats) -> Floats:
        """Each row's vector times its weights, which are not written out."""


def distribution(response: Response, parameters: Floats) -> Distribution:
    return (_Bernoulli if len(response.statistics) == 2 else _Softmax)(response, parameters)


class _Softmax(Distribution):
    def __init__(self, response: Response, parameters: Floats) -> None:
        logits = response.statistics @ parameters.T
        logits += response.log_base[:, None]
        logits -= logits.max(axis=0)
        own = logits.take(response.states * np.intp(len(parameters)) + np.arange(len(parameters)))
        totals = np.exp(logits, out=logits).sum(axis=0)
        logits /= totals
        self._response, self.probabilities = response, logits
        self.log_likelihood = float(response.counts @ (own - np.log(totals)))

    def residuals(self) -> Floats:
        response, means = self._response, self.probabilities.T @ self._response.statistics
        return response.counts[:, None] * (response.statistics.take(response.states, 0) - means)

    def weights(self) -> Weights:
        """As a sum over pairs of states, which rounding cannot make negative."""
        scaled = (self.probabilities * np.sqrt(self._response.counts)).astype(np.float32)
        scaled[scaled < 1e-15] = 0  # Subnormal products are very slow.
        size, (first, second, squares) = self._response.statistics.shape[1], self._response.pairs
        weights = np.empty((scaled.shape[1], size**2), np.float32)
        for start in range(0, len(weights), 1024):  # So that the pairs stay in the cache.
            some = scaled[:, start : start + 1024]
            np.matmul((some[first] * some[second]).T, squares, out=weights[start : start + 1024])
        return weights.reshape(-1, size, size)

    def weighed(self, vectors: Floats) -> Floats:
        logits = self._response.statistics @ vectors.T
        logits -= np.einsum("sr,sr->r", self.probabilities, logits)
        logits *= self.probabilities
        return self._response.counts[:, None] * (logits.T @ self._response.statistics)


class _Bernoulli(Distribution):
    """The same for two states, which need only one exponential a row."""

    def __init__(self, response: Response, parameters: Floats) -> None:
        (first,), (second,) = response.statistics.tolist()
        self._response, self._step = response, second - first
        shift = float(response.log_base[1] - response.log_base[0])
        self._chances, self.log_likelihood = logistic(
            parameters[:, 0], self._step, shift, response.states, response.counts
        )

    @property
    def probabilities(self) -> Floats:  # type: ignore[override]
        return np.array([1 - self._chances, self._chances])

    def residuals(self) -> Floats:
        residuals = self._response.states.astype(np.float64)  # Quicker than a mixed subtraction.
        residuals -= self._chances
        return self._scaled(residuals, self._step)

    def weights(self) -> Weights:
        return self._variances.astype(np.float32)[:, None]

    def weighed(self, vectors: Floats) -> Floats:
        return self._variances * vectors

    @lazy
    def _variances(self) -> Floats:
        variances = 1 - self._chances
        variances *= self._chances
        return self._scaled(variances, self._step**2)

    def _scaled(self, values: Floats, factor: float) -> Floats:
        """In place, by this and by the rows' counts. The factor is nearly always 1."""
        if not self._response.counts_every_row_once:
            values *= self._response.counts
        if abs(factor - 1) > 1e-12:
            values *= factor
        return values[:, None]
