"""What either kind of scan finds, before it is laid out as `Hits`."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels.analyses.scan.cells import CellTable
from infolevels.analyses.scan.spacing import Spacing
from infolevels.data.dataset import Dataset

DEFAULT_TOP = 20


@dataclass(frozen=True, kw_only=True)
class Request:
    """The arguments of `scan` that describe it."""

    order: int
    score: str
    search: str
    top: int | None
    max_p: float | None
    spacing: Spacing

    @property
    def n_best(self) -> int:
        return DEFAULT_TOP if self.top is None else self.top


@dataclass(frozen=True, kw_only=True)
class Findings:
    """Best first, and in nats."""

    groups: Ints
    scores: Floats
    p_values: Floats
    p_single: Floats
    n_rows: Ints
    linked: Sequence[bool]
    cells: Sequence[CellTable | None]
    score_title: str
    baseline: str
    threshold: float | None
    can_reject: bool = True
    sampled_p_values: Floats = field(default_factory=lambda: np.empty(0))
    dataset: Dataset
    treatments: Mapping[Hashable, str]
    settings: Mapping[str, Any]
    notes: Sequence[str]
