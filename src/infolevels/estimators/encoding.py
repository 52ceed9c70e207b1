"""A dataset in the form that an estimator reads. Unless it says otherwise, that is as codes."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from infolevels._core import limits
from infolevels._core.arrays import Floats
from infolevels._core.phrases import listing
from infolevels.data import binning
from infolevels.data.columns import state_counts
from infolevels.data.copies import monotone_copies
from infolevels.data.dataset import Dataset
from infolevels.data.rows import Rows
from infolevels.estimators.partialling import less_covariates


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of a call that concern its estimator."""

    name: str  # as the user gave it
    exact: bool = False
    bins: binning.Bins = None
    columns_at_once: int = 2  # Default bins leave subsets of this many columns well filled.
    # With classes: the rows that one independent row is worth, for their means and covariances.
    design_effects: tuple[float, float] = (1.0, 1.0)
    device: str | None = None  # A PyTorch device to count on. None is the compiled kernels.


@dataclass(frozen=True)
class InfiniteInformation:
    """Columns that fix one another, and the lowest order whose subsets can hold them all."""

    names: list[Hashable]
    order: int

    def __str__(self) -> str:
        return (
            f"The continuous columns {listing(self.names)} fix one another, so they share infinite "
            "information. Leave one out (--drop)."
        )


@dataclass(frozen=True, kw_only=True)
class Encoding:
    dataset: Dataset
    binned: Dataset  # The same one, if no column was binned.
    rows: Rows
    treatments: dict[Hashable, str]  # What was done to each column, in words.
    infinite: InfiniteInformation | None = None
    notes: tuple[str, ...] = ()
    bins: tuple[int, ...] = ()  # For each column, or 0 if it was not binned.
    unit_entropies: Floats | None = None  # Of a Gaussian with each column's own variance.
    target_vectors: Floats | None = None  # By [part, row], if the target has several.
    has_classes: bool = False  # Whether the target among real rows is a class's number.

    @property
    def has_bins(self) -> bool:
        return any(self.bins)


def as_codes(dataset: Dataset, settings: Settings) -> Encoding:
    """Labels become whole numbers from 0, and measurements are first cut into quantile bins."""
    bins = chosen_bins(dataset, settings)
    adjusted = _adjustable(dataset, bins)
    binned = binning.binned(less_covariates(dataset, adjusted), bins)
    columns = binned.columns_and_target
    for column in columns:
        limits.STATES.check(f"Column {column.name!r}", column.n_states)
    cut = {c.name: c.n_states for c, n_bins in zip(columns, bins, strict=True) if n_bins}
    treatments = {column.name: "discrete" for column in columns}
    return Encoding(
        dataset=dataset,
        binned=binned,
        rows=rows_of(binned, binned.codes()),
        treatments=treatments | {name: f"{n_bins} quantile bins" for name, n_bins in cut.items()},
        infinite=None if settings.exact else ranked_alike(dataset),
        notes=((_binning_note(cut),) if cut else ()) + _covariate_notes(dataset, adjusted),
        bins=tuple(bins),
    )


def chosen_bins(dataset: Dataset, settings: Settings) -> list[int]:
    """For each column and the target, how many bins it gets, or 0 to stay as it is."""
    bins = [0] * len(dataset.columns_and_target)
    if settings.bins is not None or not settings.exact:
        order = min(len(bins), settings.columns_at_once)
        auto = settings.name == "auto" and not settings.exact
        bins = binning.bin_counts(dataset, settings.bins, order=order, auto=auto)
    return bins


def rows_of(dataset: Dataset, values: np.ndarray) -> Rows:
    return Rows(values, dataset.counts, None if dataset.given is None else dataset.given.codes)


def ranked_alike(dataset: Dataset) -> InfiniteInformation | None:
    names = [column.name for column in monotone_copies(dataset)]
    return InfiniteInformation(names, 2 if dataset.target is None else 1) if names else None


def _adjustable(dataset: Dataset, bins: list[int]) -> list[int]:
    """The places of the binned columns, unless one value would fill a bin: ties have no trend."""
    columns = dataset.columns_and_target if dataset.continuous_covariates else ()
    masses = (state_counts(column.codes, dataset.counts) for column in columns)
    return [at for at, mass in enumerate(masses) if 0 < bins[at] < mass.sum() / mass.max()]


def _covariate_notes(dataset: Dataset, adjusted: list[int]) -> tuple[str, ...]:
    others = [c.name for at, c in enumerate(dataset.columns_and_target) if at not in adjusted]
    if not dataset.continuous_covariates or len(others) < 2:
        return ()
    if uncut := dataset.uncut_covariates:
        return (
            f"The rows are too few to divide by {listing(uncut)}, so the estimates "
            'do not allow for that. Give fewer covariates, or use estimator="copula".',
        )
    return (
        f"The estimates for {listing(others)} allow for continuous covariates in steps, and keep "
        "any dependence that those cause within a step. A profile's p-values use curves.",
    )


def _binning_note(bins_by_name: dict[Hashable, int]) -> str:
    fewest, most = min(bins_by_name.values()), max(bins_by_name.values())
    how_many = fewest if fewest == most else f"{fewest} to {most}"
    return (
        f"Cut into {how_many} quantile bins: {listing(list(bins_by_name))}. The numbers are for "
        "the binned columns, which share less than the originals. See bins= (--bins) and "
        'discrete= (--discrete), or for monotone relations, estimator="copula".'
    )
