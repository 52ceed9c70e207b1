"""The lower-order model in any context: the floor under the networks, which need many more rows.

Each predicted variable has a penalised regression on the main effects of all the others. The
hidden ones are integrated out, as if the features were jointly Gaussian. That is rough where a
hidden variable matters greatly, so the best linear prediction from the visible ones is offered too.
It is exact for a Gaussian, and for discrete variables at the lowest order.
"""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from infolevels.inference.holdout import FITTING, STOPPING
from infolevels.neural.bins import Bins
from infolevels.neural.gaussian_conditional import GaussianConditional, shrunk_covariance
from infolevels.neural.likelihoods import Likelihoods
from infolevels.neural.masks import MAX_SLOTS
from infolevels.neural.training_data import TrainingData
from infolevels.neural.variables import CONTINUOUS, Variables

MAX_FEATURES = 2048  # Each context costs their cube.
# Rows × coefficients, and the fewest rows that it may leave. Networks do well with more than that.
MAX_PRODUCTS, MIN_ROWS, MAX_ROWS = 3e8, 2000, 20_000
# Curved effects are Hermite polynomials up to this degree, flat beyond so many standard deviations.
# With them, a continuous variable's spread is predicted too.
CURVED_DEGREE, CURVED_RANGE = 3, 2.5
# A coefficient's penalty is ln(1 + (z / scale)²), where z is in about its standard errors. The
# first scale keeps only those with z above 3 or so, and the last is a mild ridge.
PRIOR_SCALES = (0.3, 0.7, 1.5, 4, 16)
MAX_ITERATIONS = 40
# A linear prediction can be negative. It is raised to this share of the marginal probability.
LEAST_RATIO = 0.01
LEAST_PROBABILITY = 1e-12  # Its logarithm must be finite.
# Gathering and solving small systems is this much slower than a network's products.
SLOWNESS = 12


def fit_main_effects(data: TrainingData, is_late: Callable[[], bool]) -> list["MainEffects"]:
    """Those that gain on the stopping rows: straight effects, and curved ones if they gain more."""
    is_continuous = data.variables.n_states == CONTINUOUS
    models: list[MainEffects] = []
    for degree in (1, CURVED_DEGREE) if is_continuous.any() else (1,):
        if _n_features(data.variables, degree).sum() <= MAX_FEATURES:
            model = MainEffects(data, degree, is_late)
            if model.gain > max([0, *(other.gain for other in models)]):
                models.append(model)
    return models


class MainEffects:
    """Fitted when it is built. `gain` is that of full contexts on the stopping rows."""

    n_predictions = 2

    def __init__(self, data: TrainingData, degree: int, is_late: Callable[[], bool]) -> None:
        self.targets, self.is_curved = torch.as_tensor(data.targets), degree > 1
        self.likelihoods = Likelihoods(data.variables[data.targets], flow=False)
        self.n_states = torch.as_tensor(data.variables.n_states[data.targets])
        sizes = _n_features(data.variables, degree)
        if data.has_target and data.variables.n_states[-1] == CONTINUOUS:
            sizes[-1] = 1
        self.owner = torch.as_tensor(np.repeat(np.arange(len(sizes)), sizes))
        self.first = torch.as_tensor(np.cumsum(sizes) - sizes)
        self.level = torch.arange(len(self.owner)) - self.first[self.owner] + 1
        self.is_indicator = torch.as_tensor(data.variables.n_states != CONTINUOUS)[self.owner]

        n_coefficients = len(self.owner) * len(self.targets) * self.likelihoods.size
        n_rows = int(np.clip(MAX_PRODUCTS / n_coefficients, MIN_ROWS, MAX_ROWS))
        fitting, stopping = (data.evenly_spaced(part, n_rows) for part in (FITTING, STOPPING))
        raw = self._raw_features(fitting)
        self.centre = raw.nanmean(0).nan_to_num()
        # As if each state had been seen once more, so that one that never was has some spread.
        self.spread = ((raw - self.centre).square().nanmean(0).nan_to_num() + 1 / len(raw)).sqrt()
        features = [self._features(rows) for rows in (fitting, stopping)]
        covariance = shrunk_covariance(
            _covariance(features[0]),
            _covariance(features[1]),
            self.owner[:, None] == self.owner,
            n_given=int(self.first[self.targets[0]]),
        )
        self.weights, self.bias, self.gain = self._regressions(
            [_filled(some, covariance).float() for some in features], fitting, stopping, is_late
        )
        readouts = torch.cat([self.weights.T.double(), torch.eye(len(self.owner))])
        self.conditional = GaussianConditional(covariance, readouts)

    def operations(self, n_visible: int) -> float:
        """For one mask, in the units of a network's arithmetic."""
        n_variables = len(self.first)
        size = min(n_visible, n_variables - n_visible) * len(self.owner) / n_variables
        n_readouts = 2 * min(MAX_SLOTS, len(self.targets)) * self.likelihoods.size
        return SLOWNESS * size**2 * (size / 3 + n_readouts) + 8 * len(self.owner) ** 2

    def predict(self, values: Tensor, visible: Tensor, slots: Tensor) -> Tensor:
        """ln q(value) as [chain, slot, 2]: by regression, and by linear prediction."""
        features, size = self._features(values), self.likelihoods.size
        n_own = self.likelihoods.most_states - 1
        own = (self.first[self.targets[slots], None] + torch.arange(n_own)).clamp(
            max=len(self.owner) - 1
        )
        wanted = torch.cat([size * slots[..., None] + torch.arange(size), own + len(self.bias)], -1)
        moments = self.conditional.moments(
            features, visible[:, self.owner] & ~features.isnan(), wanted.flatten(1)
        )
        means, variances = (moment.view(wanted.shape) for moment in moments)
        observed = values[:, self.targets].gather(1, slots).nan_to_num().double()
        regression = means[..., :size] + self.bias.view(-1, size)[slots], variances[..., :size]
        linear = (
            self.centre[own] + self.spread[own] * means[..., size:],
            self.spread[own[..., 0]] ** 2 * variances[..., size],
        )
        return torch.stack(
            [
                self._integrated(*regression, observed, slots),
                self._linear(*linear, observed, slots),
            ],
            -1,
        ).float()

    def full_context_gains(self, values: Tensor) -> Tensor:
        """[row, target]"""
        targets = values[:, self.targets]
        log_q = self.likelihoods(self._parameters(values), targets, ~targets.isnan())
        return log_q - self.likelihoods.marginal(targets)

    def _parameters(self, values: Tensor) -> Tensor:
        """By regression on all the other variables, with the mean in any gap."""
        pieces = [
            torch.addmm(self.bias, self._features(some).nan_to_num().float(), self.weights)
            for some in values.split(MAX_ROWS)
        ]
        return torch.cat(pieces).view(len(values), len(self.targets), -1)

    def bin_probabilities(self, values: Tensor, bins: Bins) -> Tensor:
        """[row, target, bin], in full contexts."""
        parameters, slots = self._parameters(values), torch.arange(len(self.targets))
        shares = self._logits(parameters, slots).softmax(-1)
        shares = functional.pad(shares, (0, bins.most - shares.shape[-1]))
        if len(continuous := self.likelihoods.continuous):
            edges = torch.special.ndtri((torch.arange(bins.most + 1) / bins.n_bins).clamp(max=1))
            mean, log_scale = parameters[:, continuous, :1], parameters[:, continuous, 1:2]
            shares[:, continuous] = torch.special.ndtr((edges - mean) / log_scale.exp()).diff()
        return shares.clamp(LEAST_PROBABILITY)

    def _logits(self, parameters: Tensor, slots: Tensor) -> Tensor:
        """A binary variable has one parameter, for its second state. Others have one for each."""
        log_marginal = self.likelihoods.log_marginal[slots]
        rises = functional.pad(parameters, (0, 1))[..., : log_marginal.shape[-1]]
        is_binary = self.n_states[slots, None] == 2
        return log_marginal + torch.where(is_binary, functional.pad(rises[..., :-1], (1, 0)), rises)

    def _integrated(
        self, means: Tensor, variances: Tensor, values: Tensor, slots: Tensor
    ) -> Tensor:
        """Uncertain logits are flattened by MacKay's probit approximation."""
        n_states = self.n_states[slots]
        of_differences = torch.where(n_states == 2, 1, 2 / n_states.clamp(1)) * variances.sum(-1)
        logits = self._logits(means, slots) / (1 + math.pi / 8 * of_differences[..., None]).sqrt()
        log_q = _of_states(logits.log_softmax(-1), values)
        if not len(self.likelihoods.continuous):
            return log_q
        variance = (2 * means[..., 1]).exp() + variances[..., 0]
        return torch.where(
            n_states == CONTINUOUS, _log_normal(values, means[..., 0], variance), log_q
        )

    def _linear(self, means: Tensor, variance: Tensor, values: Tensor, slots: Tensor) -> Tensor:
        """The means of a discrete variable's indicators are the probabilities of its states."""
        n_states, marginal = self.n_states[slots], self.likelihoods.log_marginal[slots].exp()
        rarer = means * (torch.arange(1, means.shape[-1] + 1) < n_states[..., None])
        shares = torch.cat([1 - rarer.sum(-1, keepdim=True), rarer], -1)
        shares = shares.maximum(LEAST_RATIO * marginal)
        log_q = (_of_states(shares, values) / shares.sum(-1)).log()
        return torch.where(
            n_states == CONTINUOUS, _log_normal(values, means[..., 0], variance), log_q
        )

    def _raw_features(self, values: Tensor) -> Tensor:
        """An indicator of each state but the commonest, or polynomials. NaN for a gap."""
        values = values[:, self.owner].double()
        features = torch.where(self.is_indicator, values == self.level, values)
        if len(curved := (~self.is_indicator & (self.level > 1)).nonzero()[:, 0]):
            features[:, curved] = torch.special.hermite_polynomial_he(
                values[:, curved].clamp(-CURVED_RANGE, CURVED_RANGE), self.level[curved]
            )
        return torch.where(values.isnan(), torch.nan, features)

    def _features(self, values: Tensor) -> Tensor:
        return (self._raw_features(values) - self.centre) / self.spread

    @torch.enable_grad()
    def _regressions(
        self, features: list[Tensor], fitting: Tensor, stopping: Tensor, is_late: Callable[[], bool]
    ) -> tuple[Tensor, Tensor, float]:
        """All at once, under ever wider priors until the stopping rows do worse.

        Returns the weights as [feature, target × parameter], the biases, and the gain.
        """
        likelihoods, n_rows = self.likelihoods, len(fitting)
        errors = _standard_errors(likelihoods, self.n_states, n_rows)
        is_other = (self.owner[:, None] != self.targets)[..., None]
        slopes = errors * is_other
        if not self.is_curved:
            slopes[:, likelihoods.continuous, 1:] = 0
        scales = torch.cat([slopes, errors[None]]).flatten(1)
        z = torch.zeros_like(scales, requires_grad=True)  # The last row is the biases.

        def gain(inputs: Tensor, rows: Tensor) -> Tensor:
            weights, targets = z * scales, rows[:, self.targets]
            parameters = torch.addmm(weights[-1], inputs, weights[:-1]).view(*targets.shape, -1)
            log_q = likelihoods(parameters, targets, ~targets.isnan())
            return log_q.sum(0).double().sum()

        def fit(prior_scale: float) -> None:
            # A change of under a hundredth of a nat for each target, over all rows, is noise.
            optimizer = torch.optim.LBFGS(
                [z],
                max_iter=MAX_ITERATIONS,
                tolerance_change=0.01,
                history_size=6,
                line_search_fn="strong_wolfe",
            )

            def loss() -> Tensor:
                z.grad = None
                total = (z[:-1] / prior_scale).square().log1p().sum() - gain(features[0], fitting)
                total.backward()
                return total.detach()

            optimizer.step(loss)

        chance = float(likelihoods.marginal(stopping[:, self.targets]).double().sum())
        best, most = torch.zeros_like(scales), -math.inf
        for prior_scale in PRIOR_SCALES:
            fit(prior_scale)
            with torch.no_grad():
                if not (found := float(gain(features[1], stopping)) - chance) > most:
                    break
                best, most = z * scales, found
            if is_late():
                break
        return best[:-1], best[-1], most / len(stopping)


def _n_features(variables: Variables, degree: int) -> np.ndarray:
    return np.where(variables.n_states == CONTINUOUS, degree, (variables.n_states - 1).clip(1))


def _standard_errors(likelihoods: Likelihoods, n_states: Tensor, n_rows: int) -> Tensor:
    """[target, parameter]: of a standardised feature's coefficient at 0. Unused ones get 0."""
    shares = functional.pad(likelihoods.log_marginal.exp(), (0, 1))[:, : likelihoods.size]
    information = torch.where(n_states[:, None] == CONTINUOUS, 1, shares * (1 - shares))
    n_used = torch.where(n_states == CONTINUOUS, 2, torch.where(n_states == 2, 1, n_states))
    return (n_rows * information + 1).rsqrt() * (torch.arange(likelihoods.size) < n_used[:, None])


def _covariance(features: Tensor) -> Tensor:
    """Each pair's from the rows that have both, and then made positive definite."""
    present, known = (~features.isnan()).double(), features.nan_to_num()
    values, vectors = torch.linalg.eigh(known.T @ known / (present.T @ present).clamp(1))
    # A negative eigenvalue shows how large the error from gaps is.
    covariance = vectors * values.clamp(max(1e-9, -float(values[0]))) @ vectors.T
    return covariance + torch.diag((covariance.diagonal() < 1 / len(features)).double())


def _filled(features: Tensor, covariance: Tensor) -> Tensor:
    """With the best linear prediction in each gap."""
    if not (gaps := features.isnan()).any():
        return features
    conditional = GaussianConditional(covariance, torch.eye(len(covariance)).double())
    every = torch.arange(len(covariance)).expand_as(features)
    return conditional.moments(features, ~gaps, every)[0]


def _of_states(by_state: Tensor, values: Tensor) -> Tensor:
    """A continuous value takes any state, and the result is not used."""
    return by_state.gather(-1, values.clamp(0, by_state.shape[-1] - 1).long()[..., None])[..., 0]


def _log_normal(values: Tensor, means: Tensor, variances: Tensor) -> Tensor:
    return -0.5 * ((values - means) ** 2 / variances + (2 * math.pi * variances).log())
