"""The options that `decompose` and the plain measures share, checked and put to work."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from infolevels._core.checkpoint import Checkpoint, FileName
from infolevels._core.errors import InputError, require_extra
from infolevels._core.options import Seed, Unit, generator, per_nat, whole_number
from infolevels._core.parallel import INLINE, Runner, Workers
from infolevels.analyses.backends import (
    GAUSSIAN_ESTIMATORS,
    Backend,
    counting_backend,
    gaussian_backend,
)
from infolevels.data.binning import Bins
from infolevels.data.covariance import Covariance
from infolevels.data.dataset import Dataset
from infolevels.data.prepare import prepare
from infolevels.data.rows import Rows
from infolevels.estimators.counting.formulas import choose_estimator
from infolevels.inference.design import check_null, row_design
from infolevels.inference.resampler import Resampler

Null: TypeAlias = str | Callable[[Any, np.random.Generator], object]


@dataclass(frozen=True, eq=False)
class Request:
    data: object
    target: object = None
    estimator: str = "auto"
    exact: bool = False
    weights: object = None
    groups: object = None
    given: object = None
    null: Null = "auto"
    bins: Bins = None
    discrete: object = ()
    continuous: object = ()
    exhaustive: bool | None = None
    n_resamples: int | None = None
    unit: Unit = "nats"
    n_jobs: int | None = None
    rng: Seed = None
    progress: bool = True
    checkpoint: FileName | None = None
    device: str = "auto"
    _saved: Checkpoint | None = None

    def checked(self, *, other_estimators: tuple[str, ...] = ()) -> "Request":
        """With a covariance matrix turned into rows."""
        others = (*GAUSSIAN_ESTIMATORS, *other_estimators)
        choose_estimator(self.estimator, exact=self.exact, others=others)
        per_nat(self.unit)
        request = self._from_covariance(self.data) if isinstance(self.data, Covariance) else self
        if self.n_resamples is not None:
            whole_number("n_resamples", self.n_resamples, minimum=0)
        if request.exact and (self.n_resamples or check_null(self.null) != "auto"):
            raise InputError(
                "An exact distribution has no sampling noise to test. Leave out n_resamples and "
                "null, or exact."
            )
        check_null(self.null)
        if self.bins is not None and request.estimator in others:
            raise InputError(
                f"bins is for counting, which the {request.estimator} estimator is not."
            )
        return request

    @cached_property
    def workers(self) -> Workers:
        return Workers.from_options(self.n_jobs, self.progress, self._saved)

    @cached_property
    def counting_device(self) -> str | None:
        """None for the compiled kernels, which need no PyTorch."""
        if str(self.device) in ("auto", "cpu"):
            return None
        if self.workers.cluster is not None:
            raise InputError("A cluster counts on its CPUs. Leave out either it or the device.")
        require_extra("gpu", f"Counting on device {self.device!r} needs", ["torch"])
        from infolevels._core.device import counting_device

        return counting_device(self.device)

    def device_notes(self, *, used: bool) -> list[str]:
        if used or self.counting_device is None:
            return []
        return [
            f"This ran on the CPU, not on {self.device}. A device only counts every subset of low "
            "orders, for discrete columns with few states and no gaps."
        ]

    def resumed(self, dataset: Dataset, *settings: object) -> "Request":
        """With its checkpoint open. Call this before anything is drawn at random."""
        if self.checkpoint is None:
            return self
        columns = [*dataset.columns_and_target, *filter(None, [dataset.given])]
        arrays = [column.codes for column in columns] + [dataset.counts]
        arrays += [column.states.astype(np.float64) for column in columns if column.is_numeric]
        arrays += [] if dataset.groups is None else [dataset.groups.astype(np.int64)]
        bins = self.bins
        if isinstance(bins, Mapping):
            bins = [bins.get(column.name) for column in columns]  # type: ignore[assignment]
        shared = (
            [(column.is_numeric, column.looks_continuous) for column in columns],
            dataset.target is None, dataset.given is None, self.estimator, bool(self.exact),
            check_null(self.null), bins, self.exhaustive, self.n_resamples,
            self.counting_device is None,
        )  # fmt: skip
        saved = Checkpoint(self.checkpoint, arrays, (shared, settings), self.rng)
        return replace(self, rng=saved.rng, _saved=saved)

    @cached_property
    def random(self) -> np.random.Generator:
        return generator(self.rng)

    @property
    def seed(self) -> int | None:
        return self.rng if isinstance(self.rng, int) else None

    def n_rows(self, dataset: Dataset) -> int:
        """To report. The weights of an exact distribution do not count rows."""
        return len(dataset.counts) if self.exact else dataset.total

    def dataset(self, *, min_columns: int, complete_rows: bool = False) -> Dataset:
        return prepare(
            self.data,
            target=self.target,
            weights=self.weights,
            groups=self.groups,
            given=self.given,
            discrete=self.discrete,
            continuous=self.continuous,
            exact=self.exact,
            min_columns=min_columns,
            complete_rows=complete_rows,
            runner=Runner(self.workers.n_jobs, INLINE.advance),
        )

    def backend(self, dataset: Dataset, *, most_columns_at_once: int) -> Backend:
        device = self.counting_device  # A bad one is refused before any work, for any estimator.
        if self.estimator in GAUSSIAN_ESTIMATORS:
            return gaussian_backend(dataset, self.estimator, self.random, exact=self.exact)
        order = min(len(dataset.columns_and_target), most_columns_at_once)
        return counting_backend(
            dataset, self.estimator, self.bins, exact=self.exact, order=order,
            device=device,
        )  # fmt: skip

    def resampler(self, backend: Backend, prepare: Callable[["Request"], Backend]) -> Resampler:
        """`prepare` is what made the back end. A user's surrogates go through it too."""
        null, function = check_null(self.null), self.null
        design = row_design(backend.original, null)

        def custom(rng: np.random.Generator) -> Rows:
            assert callable(function)
            drawn = function(deepcopy(self.data), rng)
            try:
                return _like(backend, prepare(replace(self, data=drawn, rng=rng)))
            except InputError as error:
                raise InputError(f"The null function's table cannot be used. {error}") from error

        return Resampler(
            backend.rows,
            has_target=backend.dataset.target is not None,
            design=design,
            null=null if null in ("trials", "custom") else design.scramble,
            custom=custom if callable(function) else None,
            n_resamples=self.n_resamples,
            workers=self.workers.unsaved() if callable(function) else self.workers,
            rng=self.random,
        )

    def _from_covariance(self, covariance: Covariance) -> "Request":
        by_row = {"weights": self.weights, "groups": self.groups, "given": self.given}
        unusable = [name for name, value in by_row.items() if value is not None]
        unusable += ["null"] * (check_null(self.null) != "auto")
        unusable += ["estimator"] * (self.estimator not in ("auto", "gaussian"))
        table, counts = covariance.as_rows()
        unusable += ["a target vector"] * (np.ndim(np.array(self.target, object)) > 0)
        unusable += ["exact"] * (self.exact and covariance.n_rows is not None)
        if unusable:
            raise InputError(
                f"A covariance matrix has no rows and is analysed as Gaussian, so {unusable[0]} "
                "does not apply. Leave that out, or pass the rows."
            )
        exact = covariance.n_rows is None
        return replace(
            self,
            data=table,
            weights=counts if counts.max() > 1 else None,
            estimator="gaussian",
            exact=exact,
            null="auto" if exact else "permute",
        )


def _like(table: Backend, surrogate: Backend) -> Rows:
    same_shape = surrogate.dataset.names == table.dataset.names
    same_shape &= surrogate.rows.values.shape == table.rows.values.shape
    if same_shape and surrogate.rows.total == table.rows.total:
        columns = surrogate.dataset.columns_and_target, table.dataset.columns_and_target
        if (table.dataset.has_gaps or not surrogate.dataset.has_gaps) and (
            table.is_gaussian
            or all(new.n_states <= old.n_states for new, old in zip(*columns, strict=True))
        ):
            return surrogate.rows
    raise InputError(
        "It must have the data's columns and number of rows, and no new states or gaps."
    )
