"""How much a sum over the rows varies, judged from the rows themselves.

Rows are pooled into *units*: random lots, whole groups or stretches of time. The units' sums are
projected on cosines, each of which gives a replicate of the total's error. Where neighbouring
units are alike only the slowest cosines are used, as in Lazarus, Lewis, Stock and Watson, "HAR
Inference: Recommendations for Practice". With all of them, it is the usual clustered variance.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.lazy import lazy
from infolevels.data.dataset import Dataset
from infolevels.inference.design import RowDesign
from infolevels.inference.persistence import Band, Persistence, among_groups, in_time

# With this many, Student's t is within 3% of the normal even at p = 1e-7.
ENOUGH_UNITS = 256


@dataclass(frozen=True)
class Units:
    labels: Ints  # by row. Neighbouring units have neighbouring numbers.
    n_units: int
    band: Band
    persistence: Persistence | None = None  # None if the rows are independent

    @property
    def design_effect(self) -> float:
        return self.band.design_effect

    @lazy
    def sizes(self) -> Ints:
        return np.bincount(self.labels, minlength=self.n_units)

    @lazy
    def halves(self) -> Ints:
        return (self.labels >= self.n_units // 2).astype(np.int8)

    @property
    def between_halves(self) -> Flags:
        """The rows that are near enough to the other half to be like it."""
        freedom = self.band.freedom
        reach = 0 if freedom == self.n_units - 1 else self.n_units / freedom / 2
        return np.abs(self.labels + 0.5 - self.n_units // 2) < reach

    def take(self, rows: Ints) -> "Units":
        share = len(rows) / len(self.labels)
        effect = self.design_effect if share >= 1 else 1 + share * (self.design_effect - 1)
        return replace(
            self, labels=self.labels[rows], band=self.band._replace(design_effect=effect)
        )

    def for_variables(self, variables: Sequence[int]) -> "Units":
        """For a term in just these. Otherwise they suit a sum of terms in all the variables."""
        if self.persistence is None:
            return self
        return replace(self, band=self.persistence.of_slowest_pair(variables))

    def replicates(self, sums: Floats, first: int = 0) -> Floats:
        """From the sums, by [unit, ...], of all the units or of a half that begins at `first`."""
        sizes = self.sizes[first : first + len(sums)]
        # Or units of unequal size would turn the total itself into variance.
        errors = sums - np.multiply.outer(sizes / max(1, sizes.sum()), sums.sum(axis=0))
        n_cosines = max(1, self.band.freedom * len(sums) // self.n_units)
        scale = (len(sums) * self.band.shortfall) ** 0.5
        return scale * fft.dct(errors, axis=0, norm="ortho")[1 : n_cosines + 1]


def independent_units(n_rows: int, rng: np.random.Generator) -> Units:
    n_units = min(n_rows, ENOUGH_UNITS)
    return Units(rng.permutation(n_rows) % n_units, n_units, Band(n_units - 1))


def dependent_units(dataset: Dataset, design: RowDesign, rng: np.random.Generator) -> Units:
    """For the dataset's rows as they are listed, whatever their weights."""
    n_rows = len(dataset.counts)
    groups = np.zeros(n_rows, np.intp)
    if design.groups is not None:  # Numbered in the order in which they were recorded.
        first_rows = np.unique(design.groups, return_index=True)[1]
        groups = np.argsort(np.argsort(first_rows))[design.groups]
    if design.has_enough_groups:
        n_units = (n_groups := int(groups.max()) + 1) // max(1, n_groups // ENOUGH_UNITS)
        labels = groups * n_units // n_groups
        persistence, are_alike = among_groups(dataset, labels)
        labels = labels if are_alike else rng.permutation(n_units)[labels]
    else:
        in_order, n_units = np.argsort(groups, kind="stable"), min(n_rows, ENOUGH_UNITS)
        labels = np.argsort(in_order) * n_units // n_rows
        persistence = in_time(dataset, in_order, n_units)
    return Units(labels, n_units, persistence.of_all_pairs(), persistence)
