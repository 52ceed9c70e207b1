"""Leaving out the groups in which two variants lie close together."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from infolevels._core.arrays import Flags, Ints
from infolevels._core.errors import InputError
from infolevels._core.options import whole_number
from infolevels.data.genotypes import Genotypes


@dataclass(frozen=True)
class Spacing:
    """All chromosomes are laid on one line, too far apart to be close."""

    n_variables: int
    least: int = 0
    coordinates: Ints | None = None  # by variable

    @classmethod
    def of(cls, data: object, names: Sequence[Hashable], min_distance: int) -> "Spacing":
        if not (least := whole_number("min_distance", min_distance, minimum=0)):
            return cls(len(names))
        if not isinstance(data, Genotypes):
            raise InputError(
                "min_distance (--min-distance) needs the variants' positions. Read a .bed or VCF "
                "file, in Python with infolevels.read_genotypes."
            )
        variants = data.variants.reindex(names)
        chromosomes, positions = pd.factorize(variants["chromosome"])[0], variants["position"]
        # PLINK writes 0 for unknown. Such a variant, like any other column, is near nothing.
        is_placed = ((variants["chromosome"] != "0") & (positions > 0)).to_numpy()
        chromosomes = np.where(is_placed, chromosomes, len(names) + np.arange(len(names)))
        positions = positions.fillna(0).to_numpy(np.int64).clip(0)
        least = min(least, int(positions.max()) + 1)
        return cls(len(names), least, chromosomes * (positions.max() + least) + positions)

    def allows(self, groups: Ints) -> Flags:
        if self.coordinates is None:
            return np.ones(len(groups), bool)
        distances = np.diff(np.sort(self.coordinates[groups]), axis=1)
        return distances.min(axis=1, initial=self.least) >= self.least

    def n_compared(self, size: int) -> float:
        """`n_groups`, for Bonferroni's correction."""
        return float(min(max(1, self.n_groups(size)), 10**250))

    def n_groups(self, size: int) -> int:
        """That are allowed."""
        if self.coordinates is None:
            return math.comb(self.n_variables, size)
        line = np.sort(self.coordinates)
        n_far_before = np.searchsorted(line, line - self.least, side="right")
        ending_at = np.ones(len(line), object)
        for _ in range(size - 1):
            ending_at = np.append(0, np.cumsum(ending_at))[n_far_before]
        return int(ending_at.sum())
