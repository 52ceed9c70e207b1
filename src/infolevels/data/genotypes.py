"""A cohort's genotypes, packed, with what is known of its samples and variants."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from infolevels._core import limits
from infolevels._core.arrays import Flags
from infolevels.data.columns import GAP
from infolevels.data.packing import Packed, unpack


@dataclass(frozen=True, repr=False, eq=False)
class Genotypes:
    """A table with a row for each sample, whose genotypes take two bits each.

    `read_genotypes` returns it, and every analysis takes it in place of a DataFrame. Its columns
    are those of `samples`, and then one for each variant: the copies of its counted allele.

    Attributes
    ----------
    samples
        A DataFrame. From PLINK it has FID, IID, PAT, MAT, SEX and PHENOTYPE, and from a VCF, IID.
    variants
        A DataFrame by variant id: `chromosome`, `position`, the `counted` and the `other` allele,
        the counted one's `frequency`, and the share of calls that are `missing`.
    """

    samples: pd.DataFrame
    variants: pd.DataFrame
    _packed: Packed  # by [variant, sample]

    @property
    def columns(self) -> pd.Index:
        return self.samples.columns.append(self.variants.index)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.samples), self.samples.shape[1] + len(self.variants)

    def __len__(self) -> int:
        return len(self.samples)

    def __repr__(self) -> str:
        return f"Genotypes of {len(self):,} samples at {len(self.variants):,} variants"

    def to_frame(self) -> pd.DataFrame:
        """The whole table, with NaN for a missing call. It takes 16 times the memory."""
        limits.check_shape("The table", *self.shape)
        dosages = np.empty((len(self.variants), len(self)), np.float32)
        for start in range(0, len(dosages), 256):
            dosages[start : start + 256] = self.dosages(slice(start, start + 256))
        frame = pd.DataFrame(dosages.T, self.samples.index, self.variants.index, copy=False)
        for place, name in enumerate(self.samples):
            frame.insert(place, name, self.samples[name])
        return frame.rename_axis(columns=None)

    def with_columns(self, columns: pd.DataFrame) -> "Genotypes":
        """With more `samples` columns, such as a phenotype. They replace any of the same name."""
        samples = self.samples.copy()
        for name in columns:
            samples[name] = columns[name]
        return replace(self, samples=samples)

    def select(self, variants: Flags | pd.Series | list[Hashable]) -> "Genotypes":
        """Only these variants, given by id or by a flag for each."""
        places = pd.Series(range(len(self.variants)), self.variants.index).loc[variants].to_numpy()
        return replace(self, variants=self.variants.iloc[places], _packed=self._packed[places])

    def calls(self, places: int | slice | np.ndarray) -> np.ndarray:
        """Of the variants at these places, as bytes by [variant, sample], with -1 if missing."""
        return unpack(self._packed[places], len(self))

    def dosages(self, places: int | slice) -> np.ndarray:
        """The same as floats, with NaN if missing."""
        calls = self.calls(places)
        return np.where(calls == GAP, np.float32("nan"), calls)
