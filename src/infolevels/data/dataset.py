"""A validated table of samples. Every analysis of a table starts from one."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from infolevels._core.arrays import Flags, Ints
from infolevels._core.lazy import lazy
from infolevels.data.bulk import taken_in_bulk
from infolevels.data.columns import Column

# Fewer rows than this support no estimate.
MIN_ROWS = 20
# Fewer groups cannot show how groups vary. A network fits on two, stops on one and scores on two.
MIN_GROUPS = 5


@dataclass(frozen=True)
class Dataset:
    """Coded columns, and how often each row occurs. The target and covariates have no gaps."""

    columns: tuple[Column, ...]
    target: Column | None
    counts: Ints
    n_columns_passed: int  # Before any were left out.
    notes: tuple[str, ...]
    groups: Ints | None = None
    # The columns of a target that has several, if any is continuous. `target` joins their bins.
    target_parts: tuple[Column, ...] = ()
    # Each row's place in its group as the table was given, if most groups had one length. In the
    # other groups it is -1, since nobody knows which of their rows are missing.
    times: Ints | None = None
    # The strata: the joint of the discrete covariates and of quantile cells of the continuous ones.
    given: Column | None = None
    # Each as it was given, unbinned. One is continuous just if it `is_measurement`.
    covariates: tuple[Column, ...] = ()
    n_past: int = 0  # The last so many of them are the target's own past.
    # The continuous ones that the rows were too few to divide the strata by.
    uncut_covariates: tuple[Hashable, ...] = ()
    # The table's other columns: each one's name, its role, and why or how it has that role.
    set_aside: tuple[tuple[Hashable, str, str], ...] = ()

    @property
    def columns_and_target(self) -> list[Column]:
        return [*self.columns, *([] if self.target is None else [self.target])]

    @property
    def continuous_covariates(self) -> list[Column]:
        return [column for column in self.covariates if column.is_measurement]

    @property
    def strata(self) -> Ints:
        """The codes of `given`, or with no covariate, zeros."""
        return np.zeros(len(self.counts), np.int8) if self.given is None else self.given.codes

    def as_labels(self) -> "Dataset":
        return replace(self, columns=tuple(column.as_labels() for column in self.columns))

    def codes(self) -> Ints:
        """By [column, row], with the target last."""
        codes = [column.codes for column in self.columns_and_target]
        whole = codes[0].base  # Columns coded in bulk may already be the rows of just this array.
        if isinstance(whole, np.ndarray) and whole.shape == (len(codes), len(self.counts)):
            layouts = [row.__array_interface__ for row in (*whole, *codes)]
            if layouts[: len(codes)] == layouts[len(codes) :]:
                return whole
        return np.array(codes)

    @property
    def names(self) -> list[Hashable]:
        return [column.name for column in self.columns]

    @property
    def target_name(self) -> Hashable | None:
        return None if self.target is None else self.target.name

    @lazy
    def total(self) -> int:
        return int(self.counts.sum())

    @property
    def is_weighted(self) -> bool:
        return self.total > len(self.counts)

    @property
    def has_gaps(self) -> bool:
        return any(column.n_gaps for column in self.columns)


def places_in_groups(groups: Ints) -> Ints:
    sizes = np.bincount(groups)
    return np.argsort(np.argsort(groups, kind="stable")) - (np.cumsum(sizes) - sizes)[groups]


def aligned_times(groups: Ints) -> Ints | None:
    """As `Dataset.times` holds them."""
    sizes = np.bincount(groups)
    length = np.bincount(sizes[sizes > 0]).argmax()
    if length < 2 or np.mean(sizes[sizes > 0] == length) <= 0.5:
        return None
    return np.where(sizes[groups] == length, places_in_groups(groups), -1)


def take_rows(dataset: Dataset, rows: Flags | Ints) -> Dataset:
    return replace(
        dataset,
        columns=tuple(taken_in_bulk(dataset.columns, rows)),
        target=None if dataset.target is None else dataset.target.take(rows),
        target_parts=tuple(part.take(rows) for part in dataset.target_parts),
        counts=dataset.counts[rows],
        groups=None if dataset.groups is None else dataset.groups[rows],
        times=None if dataset.times is None else dataset.times[rows],
        given=None if dataset.given is None else dataset.given.take(rows),
        covariates=tuple(_covariate_on(column, rows) for column in dataset.covariates),
    )


def _covariate_on(column: Column, rows: Flags | Ints) -> Column:
    """It stays continuous, however few values these rows have."""
    return replace(column.take(rows), looks_continuous=column.is_measurement)


def written_out(dataset: Dataset, counts: Ints, rng: np.random.Generator) -> Dataset:
    """Each row as often as `counts` says, in random order."""
    rows = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    return replace(take_rows(dataset, rows), counts=np.ones(len(rows), np.int64))
