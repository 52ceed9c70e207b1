"""The options for reading files, shared by the library's readers and the command line."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from os import PathLike

import numpy as np

from infolevels._core.arrays import Flags, Floats
from infolevels._core.errors import InputError
from infolevels.io.rasters import Binning
from infolevels.io.selection import Selection


@dataclass(frozen=True, kw_only=True)
class TableFileOptions:
    """The keywords of `read_table`, which describes them.

    `needed` names the columns that have a role, such as the target. They stay whatever `keep` and
    `drop` say.
    """

    keep: Sequence[str] = ()
    drop: Sequence[str] = ()
    needed: Sequence[str] = ()
    variable_axis: int | None = None
    transpose: bool = False
    sheet: str | int | None = None
    array: Sequence[str] = ()
    layer: str | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: bool | None = None
    missing: Sequence[str] = ()
    verbatim: Sequence[str] = ()
    bin: float | None = None
    window: tuple[float, float] | None = None
    binary: bool = False
    spike_columns: Sequence[str] = ()
    min_maf: float | None = None
    max_missing: float | None = None
    plink_codes: bool = (
        True  # False for covariates that are headed like a .raw, but coded otherwise.
    )

    def __post_init__(self) -> None:
        for name, limit, most in (("maf", self.min_maf, 0.5), ("missing", self.max_missing, 1)):
            if limit is not None and not (isinstance(limit, Real) and 0 <= limit <= most):
                raise InputError(f"The limit on {name} is a share from 0 to {most}, not {limit!r}.")
        if self.transpose and self.variable_axis not in (None, 0):
            raise InputError("--transpose means --variable-axis 0. Give only one of them.")
        if self.binning is None and (self.window or self.binary or self.spike_columns):
            raise InputError(
                "--window, --binary and --spike-columns are for spike times. Add --bin."
            )

    @property
    def axis(self) -> int | None:
        """The axis along which the variables lie, if the user gave one."""
        return 0 if self.transpose else self.variable_axis

    @property
    def selection(self) -> Selection:
        return Selection(keep=self.keep, drop=self.drop, needed=self.needed)

    @property
    def binning(self) -> Binning | None:
        """How to bin spike times, or None if the file does not hold spike times."""
        if self.bin is None:
            return None
        return Binning(self.bin, window=self.window, binary=self.binary, columns=self.spike_columns)

    def passes_filters(self, frequencies: Floats, missing: Floats) -> Flags:
        """By variant, from its counted allele's frequency and its share of missing calls."""
        is_common = np.minimum(frequencies, 1 - frequencies) >= (self.min_maf or 0) - 1e-12
        return is_common & (missing <= (1 if self.max_missing is None else self.max_missing))

    def columns_to_read(self, names: Sequence[Hashable]) -> list[bool]:
        """Which of a file's columns are wanted.

        For spike times that is all of them, because `keep` and `drop` then choose among the units.
        """
        return self.selection.flags(names) if self.bin is None else [True] * len(names)

    def columns_and_annotations(
        self, names: Sequence[Hashable], annotations: Sequence[Hashable]
    ) -> tuple[list[bool], list[Hashable]]:
        """Which columns are wanted, and the annotations that were named. No pattern finds one."""
        unread = {str(name) for name in annotations} - {str(name) for name in names}
        named = {*self.needed, *self.keep}
        asked = [name for name in annotations if str(name) in named]
        if both := [name for name in asked if str(name) not in unread]:
            raise InputError(f"{both[0]!r} names a variable, and also an annotation. Rename one.")
        drop = [pattern for pattern in self.drop if pattern not in unread]
        selection = Selection(keep=self.keep, drop=drop, needed=self.needed)
        return selection.flags([*names, *asked])[: len(names)], asked


@dataclass(frozen=True, kw_only=True)
class HierarchyOptions:
    """The keywords of `read_hierarchies`, which describes them."""

    format: str | None = None
    burn_in: float | None = None
    labels: str | PathLike[str] | Iterable[Hashable] | None = None
    levels: Sequence[str] = ()
    drop: Sequence[str] = ()
    element_column: str | None = None
    verbatim: Sequence[str] = ()
    transpose: bool = False
    header: bool | None = None
    delimiter: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    array: str | None = None
