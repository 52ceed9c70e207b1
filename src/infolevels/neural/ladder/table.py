"""A dataset as the ladder reads it: split, with gaps filled, in blocks of like variables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from infolevels._core.arrays import Floats, Ints
from infolevels.inference.holdout import Holdout
from infolevels.inference.lower_order.forecasts import (
    MAX_STATES,
    Forecast,
    LabelForecast,
    LabelForecaster,
    MeasurementForecast,
)
from infolevels.inference.lower_order.prediction import Predictions
from infolevels.neural.ladder.responses import (
    BASIS_SIZE,
    CELL_CENTRES,
    CELL_EDGES,
    Labels,
    Measurements,
    Model,
    Responses,
    basis,
    indicators,
    singles,
)


class Kind(NamedTuple):
    is_source: bool
    is_response: bool
    is_label: bool
    n_statistics: int


@dataclass(frozen=True)
class Block:
    """Variables of one kind. A near-copy is a response but no source, as a target is."""

    kind: Kind
    variables: list[int]
    values: Tensor  # [row, variable]: codes, or normal scores
    means: Tensor  # [variable, statistic]

    def features(self, values: Tensor) -> Tensor:
        """[row, variable, statistic], which are 0 for a label in its commonest state."""
        return indicators(values, self.kind.n_statistics) if self.kind.is_label else basis(values)


class Table:
    def __init__(
        self,
        predictions: Predictions,
        split: Holdout,
        originals: Ints,
        covariates: Floats,
        times: Ints | None,
        device: torch.device,
    ) -> None:
        """`covariates` are by [row, feature], for the networks. `times` are as in `Dataset`."""
        self.predictions, self.sample, self.split = predictions, predictions.sample, split
        self.device, self.covariates = device, singles(covariates, device)
        self.times = times
        self.sources = [at for at in self.sample.sources if originals[at] == at]
        kinds = [self._kind(at) for at in range(len(self.sample.variables))]
        in_order = sorted(range(len(kinds)), key=kinds.__getitem__)
        self.blocks = [self._block(k, list(v)) for k, v in groupby(in_order, kinds.__getitem__)]
        self.source_blocks = [block for block in self.blocks if block.kind.is_source]
        self.response_blocks = [block for block in self.blocks if block.kind.is_response]
        self.responses = [at for block in self.response_blocks for at in block.variables]

    @property
    def n_rows(self) -> int:
        return self.sample.n_rows

    def rows(self, part: int) -> Tensor:
        return torch.as_tensor(self.split.rows(part), device=self.device)

    @property
    def has_covariates(self) -> bool:
        return self.sample.n_strata > 1 or bool(self.sample.covariates.nnz)

    def model_from(self, forecasts: Iterable[Forecast]) -> Model:
        """By response, from a forecast for each in the sample's order."""
        pairs = zip(self.sample.responses, forecasts, strict=True)
        return {at: self._response(at, forecast) for at, forecast in pairs}

    def in_blocks(self, model: Model) -> list[Responses]:
        parts: Sequence[list[Responses]] = [
            [model[at] for at in block.variables] for block in self.response_blocks
        ]
        return [part[0].joined(part) for part in parts]

    def _kind(self, at: int) -> Kind:
        variable = self.sample.variables[at]
        is_label = at not in self.predictions.measurements
        n_states = max(2, min(len(variable.frequencies), MAX_STATES))
        size = n_states - 1 if is_label else BASIS_SIZE
        return Kind(at in self.sources, at in self.sample.responses, is_label, size)

    def _block(self, kind: Kind, places: list[int]) -> Block:
        variables = [self.sample.variables[at] for at in places]
        if not kind.is_label:
            scores = singles(np.column_stack([v.normal_scores for v in variables]), self.device)
            return Block(kind, places, scores, scores.new_zeros(len(places), BASIS_SIZE))
        codes = np.array([np.minimum(v.codes, MAX_STATES - 1) for v in variables], np.uint8)
        counts = np.array([np.bincount(c, minlength=kind.n_statistics + 1) for c in codes])
        values = torch.as_tensor(np.ascontiguousarray(codes.T), device=self.device)
        return Block(kind, places, values, singles(counts[:, 1:] / self.n_rows, self.device))

    def _response(self, at: int, forecast: Forecast) -> Responses:
        forecaster, device = self.predictions.forecasters[at], self.device
        is_present = torch.as_tensor(forecaster.is_present[:, None], device=device)
        if isinstance(forecast, LabelForecast):
            assert isinstance(forecaster, LabelForecaster)
            return Labels(
                parameters=singles(forecast.log_odds[:, None], device),
                is_present=is_present,
                codes=torch.as_tensor(forecaster.codes[:, None].astype(np.uint8), device=device),
                log_shares=singles(np.log(forecaster.shares)[None, None], device),
            )
        return _measurement(forecast, is_present)


def _measurement(forecast: MeasurementForecast, is_present: Tensor) -> Measurements:
    device, noises = is_present.device, forecast.noise(CELL_CENTRES)
    cells = np.searchsorted(CELL_EDGES, forecast.errors).astype(np.uint8)
    spread = np.median(forecast.slopes) * np.ptp(forecast.noise(np.array([-0.5, 0.5])))
    return Measurements(
        parameters=torch.zeros(len(cells), 1, BASIS_SIZE, device=device),
        is_present=is_present,
        regression_gains=singles(forecast.gains[:, None], device),
        cells=torch.as_tensor(cells[:, None], device=device),
        centres=singles(forecast.centres[:, None], device),
        slopes=singles(forecast.slopes[:, None], device),
        noises=singles(noises[None, None], device),
        scales=singles(np.array([[1 / np.clip(spread, 1e-3, 1)]]), device),
    )
