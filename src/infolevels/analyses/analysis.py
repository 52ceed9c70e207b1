"""What every analysis of a table does first: options → dataset → estimator → resampler."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any, cast

import numpy as np

from infolevels._core.checkpoint import Checkpoint, problem
from infolevels._core.errors import InputError, require_extra
from infolevels._core.keywords import defaults
from infolevels._core.lazy import lazy
from infolevels._core.options import Seed, generator, per_nat, recorded_seed, whole_number
from infolevels._core.parallel import Workers
from infolevels._core.runner import INLINE, Runner
from infolevels.analyses.options import MeanOptions, NullFunction, TableOptions
from infolevels.data.containers import is_instance
from infolevels.data.covariance import Covariance
from infolevels.data.dataset import Dataset
from infolevels.data.lagging import Lag
from infolevels.data.prepare import prepare
from infolevels.data.rows import Rows
from infolevels.data.scores import reals
from infolevels.data.usage import column_usage
from infolevels.estimators.base import Estimator
from infolevels.estimators.class_encoding import has_class_target
from infolevels.estimators.encoding import Encoding, Settings, chosen_bins
from infolevels.estimators.identities import first_order
from infolevels.estimators.registry import estimator_named
from infolevels.estimators.stratified import Stratified
from infolevels.inference.class_effect import class_design_effects
from infolevels.inference.design import null_choice
from infolevels.inference.gaps.evening import evened
from infolevels.inference.resampler import Resampler

ONLY_PAIRS = (
    "Gaussian and copula results depend only on pairwise covariances. They are no evidence of "
    "higher-order structure, and miss relations that are not monotone."
)


@dataclass(frozen=True, kw_only=True)
class Requirements:
    """What one analysis asks of its table."""

    # The analysis and its own arguments, which tell its checkpoints from any other's.
    identity: Sequence[object] = ()
    synonyms: Sequence[Sequence[object]] = ()  # Other identities, whose stored counts it can use.
    min_columns: int | None = None  # By default, those of the lowest order.
    complete_rows: bool = False
    keeps_rare_strata: bool = False  # Whether rows with a rare value of the covariates are of use.
    evens_gaps: bool = False  # Whether to allow for gaps that other columns predict.
    columns_at_once: int | None = None  # Bins are chosen for so many columns. By default, all.
    # Refuses a dataset that does not suit, or returns it in the form that does.
    adjust: Callable[[Dataset, TableOptions], Dataset] = lambda dataset, options: dataset


class Analysis:
    """One call. Each part is made when first wanted, so that a call pays only for what it uses."""

    def __init__(
        self, data: object, target: object, options: TableOptions, requirements: Requirements
    ) -> None:
        self.options = cast(MeanOptions, defaults(MeanOptions) | dict(options))
        self._data, self._target, self._requirements = data, target, requirements
        self.scale = per_nat(self.options["unit"])
        self.n_resamples = self.options["n_resamples"]
        if self.n_resamples is not None:
            whole_number("n_resamples", self.n_resamples, minimum=0)
        asks_for_test = null_choice(self.options["null"]) != "auto" or self.n_resamples
        if isinstance(data, Covariance):
            self._data = self._rows_of_covariance(data)
        self.lag = Lag.from_options(self.options["lag"], self.options["history"])
        if self.lag is not None and self.options["null"] == "trials":
            raise InputError(
                "Swapping trials would part the target from its own past. To allow for locking, "
                "leave out null, and give the time in the trial as a covariate (given=, --given)."
            )
        self.exact = bool(self.options["exact"])
        if self.exact and asks_for_test:
            raise InputError(
                "An exact distribution has no sampling noise to test. Leave out n_resamples and "
                "null, or exact."
            )
        # The default estimator corrects what it can, and gives no number where the rows cannot.
        self.withholds_unresolved = self.options["estimator"] == "auto" and not self.exact
        self._has_hidden_values = False  # to even the gaps, once the dataset is made
        self._threads = Workers.from_options(self.options["n_jobs"], self.options["progress"])

    @lazy
    def dataset(self) -> Dataset:
        return self._prepared(self._even_gaps)

    def _prepared(self, even_gaps: Callable[[Dataset], Dataset]) -> Dataset:
        options, requirements = self.options, self._requirements
        dataset = prepare(
            self._data,
            target=self._target,
            weights=options["weights"],
            groups=options["groups"],
            given=options["given"],
            discrete=options["discrete"],
            continuous=options["continuous"],
            lag=self.lag,
            exact=self.exact,
            min_columns=requirements.min_columns or first_order(self._target is not None),
            complete_rows=requirements.complete_rows,
            keeps_rare_strata=requirements.keeps_rare_strata,
            even_gaps=even_gaps,
            runner=self._quiet_runner,
        )
        return requirements.adjust(dataset, options)

    @lazy
    def encoding(self) -> Encoding:
        return self._kind.encode(self.dataset, self._settings, self.rng)

    @lazy
    def estimator(self) -> Estimator:
        settings = self._settings
        if self.encoding.has_classes and not self.exact and self.n_resamples != 0:
            effects = class_design_effects(self.encoding.rows, self.resampler.design)
            settings = replace(settings, design_effects=effects)
        pooled = self._kind.of(self.encoding, settings)
        if self.encoding.dataset.given is None:
            return pooled
        return Stratified(self.encoding, self._settings, pooled)

    @lazy
    def resampler(self) -> Resampler:
        null = self.options["null"]
        return Resampler(
            self.encoding.dataset,
            self.encoding.rows,
            null=null_choice(null),
            custom=partial(self._users_surrogate, null) if callable(null) else None,
            workers=self.workers,
            rng=self.rng,
        )

    @lazy
    def workers(self) -> Workers:
        return self._threads.saving_to(self._checkpoint)

    @lazy
    def rng(self) -> np.random.Generator:
        return generator(self._seed)

    def of(self, dataset: Dataset, options: Mapping[str, Any]) -> "Analysis":
        """The same call on some of its prepared rows, with those options changed."""
        changed = cast(TableOptions, {**self.options, **options})
        other = Analysis(None, self._target, changed, self._requirements)
        other.dataset = dataset
        return other

    def bins_for(self, dataset: Dataset) -> list[int]:
        return chosen_bins(dataset, self._settings)

    @property
    def corrects_for_rows(self) -> bool:
        """Whether estimates lose the bias from dependent rows. A named formula keeps its own."""
        return self.withholds_unresolved or (self._kind.sees_only_pairs and not self.exact)

    @property
    def covariate_names(self) -> str | list[str] | None:
        """As a result's settings hold them."""
        names = [str(column.name) for column in self.dataset.covariates]
        return names[0] if len(names) == 1 else names or None

    def highest_order(self, max_order: int) -> int:
        """The user's `max_order`, checked, and lowered if columns were left out."""
        dataset = self.dataset
        order = whole_number("max_order", max_order, minimum=first_order(self._target is not None))
        if order > dataset.n_columns_passed:
            raise InputError(
                f"Order {order} needs {order} variables, but there are {dataset.n_columns_passed}. "
                f"Set max_order (--max-order) to {dataset.n_columns_passed} or less."
            )
        return min(order, len(dataset.columns))

    def notes(self, *, used_device: bool = False) -> list[str]:
        """On what was left out or binned, and on a device that was named but of no use."""
        unused = [] if used_device else self.note_on_unused_device()
        return [*self.encoding.dataset.notes, *self.encoding.notes, *unused]

    def note_on_unused_device(self) -> list[str]:
        if self.device is None:
            return []
        from infolevels._gpu.support import obstacle

        reason = obstacle(self.device) or (
            "A device only counts up to order 3, for discrete columns with few states that fit "
            "its memory, where every subset is counted or many groups are screened."
        )
        return [f"This ran on the CPU, not on {self.options['device']}. {reason}"]

    @property
    def recorded_seed(self) -> int | None:
        return recorded_seed(self._seed)

    def result_fields(self, settings: Mapping[str, Any], notes: Sequence[str]) -> dict[str, Any]:
        """The fields of a `TableResult`, given the analysis's own settings and all its notes."""
        return self.result_fields_for(
            self.encoding.dataset,
            treatments=self.encoding.treatments,
            settings={
                "estimator_used": self.estimator.name,
                "seed": self.recorded_seed,
                **settings,
            },
            notes=notes,
        )

    def result_fields_for(
        self,
        dataset: Dataset,
        *,
        treatments: Mapping[Hashable, str],
        settings: Mapping[str, Any],
        notes: Sequence[str],
    ) -> dict[str, Any]:
        """The same for networks, which have no `Estimator` to tell how the columns were treated."""
        options = self.options
        shared = {
            "estimator": options["estimator"],
            "exact": self.exact,
            "weighted": options["weights"] is not None,
            **({} if self.lag is None else {"lag": self.lag.steps}),
        }
        return {
            # The weights of an exact distribution do not count rows.
            "n_rows": len(dataset.counts) if self.exact else dataset.total,
            "target": dataset.target_name,
            "_usage": column_usage(dataset, treatments),
            "unit": options["unit"],
            "settings": shared | dict(settings),
            "notes": tuple(notes),
        }

    @property
    def _quiet_runner(self) -> Runner:
        """For preparing the table, before there is a checkpoint."""
        return Runner(self._threads.n_jobs, INLINE.advance)

    @lazy
    def _kind(self) -> type[Estimator]:
        return estimator_named(self.options["estimator"])

    @lazy
    def _settings(self) -> Settings:
        return Settings(
            name=self.options["estimator"],
            exact=self.exact,
            bins=self.options["bins"],
            columns_at_once=self._requirements.columns_at_once
            or len(self.dataset.columns_and_target),
            device=self.device,
        )

    @property
    def _seed(self) -> Seed:
        return self.options["rng"] if self._checkpoint is None else self._checkpoint.rng

    @lazy
    def device(self) -> str | None:
        """None for the compiled kernels, which need no PyTorch."""
        if str(name := self.options["device"]) in ("auto", "cpu"):
            return None
        if self._threads.cluster is not None:
            raise InputError("A cluster counts on its CPUs. Leave out either it or the device.")
        require_extra("gpu", f"Counting on device {name!r} needs", ["torch"])
        from infolevels._core.device import counting_device

        return counting_device(name)

    @lazy
    def _checkpoint(self) -> Checkpoint | None:
        """Stored files hold a fingerprint of just these arrays and settings, in this order."""
        options, dataset, scope = self.options, self.dataset, ""
        if options["checkpoint"] is None:
            return None
        if self._kind.sees_only_pairs:
            scope += "Classes, " * has_class_target(dataset)
        else:
            chosen = zip(
                dataset.columns_and_target, chosen_bins(dataset, self._settings), strict=True
            )
            if bins_of_counts := [n_bins for c, n_bins in chosen if n_bins and c.holds_counts]:
                scope += f"Counts in {max(bins_of_counts)} bins, "
        if self._has_hidden_values:
            dataset, scope = self._prepared(lambda given: given), f"{scope}Even gaps, "
        columns = [*dataset.columns_and_target, *filter(None, [dataset.given])]
        arrays: list[np.ndarray] = [dataset.counts]
        arrays += [column.states.astype(np.float64) for column in columns if column.is_numeric]
        arrays += [] if dataset.groups is None else [dataset.groups.astype(np.int64)]
        arrays += [
            reals(column) for column in (*dataset.continuous_covariates, *dataset.target_parts)
        ]
        bins = options["bins"]
        settings = (
            [(column.is_numeric, column.looks_continuous) for column in columns],
            dataset.target is None,
            dataset.given is None,
            options["estimator"],
            self.exact,
            null_choice(options["null"]),
            [bins.get(column.name) for column in columns] if isinstance(bins, Mapping) else bins,
            options["exhaustive"],
            self.n_resamples,
            self.device is None,
        )

        def contents() -> Iterator[np.ndarray]:  # Packed columns are unpacked one at a time.
            return chain((column.codes for column in columns), arrays)

        identity = settings, self._requirements.identity
        synonyms = (problem(contents(), (settings, each)) for each in self._requirements.synonyms)
        path, rng = options["checkpoint"], options["rng"]
        return Checkpoint(path, contents(), identity, rng, scope, synonyms)

    def _even_gaps(self, dataset: Dataset) -> Dataset:
        if self.exact or not self._requirements.evens_gaps:
            return dataset
        null = null_choice(self.options["null"])
        even = evened(
            dataset,
            null=null,
            complete_rows=self._requirements.complete_rows,
            runner=self._quiet_runner,
        )
        pairs = zip(even.columns_and_target, dataset.columns_and_target, strict=True)
        self._has_hidden_values = not all(np.array_equal(a.codes, b.codes) for a, b in pairs)
        return even

    def _users_surrogate(self, null: NullFunction, rng: np.random.Generator) -> Rows:
        """What their function returns goes the same way as their table did."""
        # PyTorch cannot copy a tensor that is part of a graph.
        data: Any = self._data
        data = data.detach() if is_instance(data, "torch", "Tensor") else data
        drawn, options = null(deepcopy(data), rng), self.options.copy()
        options["rng"], options["checkpoint"] = rng, None
        places = {name: place for place, name in enumerate(self.dataset.names)}

        def in_the_tables_order(dataset: Dataset, options: TableOptions) -> Dataset:
            dataset = self._requirements.adjust(dataset, options)  # It may have sorted the columns.
            columns = sorted(dataset.columns, key=lambda column: places.get(column.name, -1))
            return replace(dataset, columns=tuple(columns))

        requirements = replace(self._requirements, adjust=in_the_tables_order)
        try:
            surrogate = Analysis(drawn, self._target, options, requirements).encoding
            _refuse_if_unlike(surrogate, self.encoding)
        except InputError as error:
            raise InputError(f"The null function's table cannot be used. {error}") from error
        return surrogate.rows

    def _rows_of_covariance(self, covariance: Covariance) -> object:
        """Rows that have this covariance. The options are changed to suit them."""
        options, (table, counts) = self.options, covariance.as_rows()
        is_exact = covariance.n_rows is None
        is_names = isinstance(self._target, list) and len(self._target) < len(table.columns)
        misused = {
            "weights": options["weights"] is not None,
            "groups": options["groups"] is not None,
            "given": options["given"] is not None,
            "lag": options["lag"] is not None,
            "null": options["null"] != "auto",
            "estimator": options["estimator"] not in ("auto", "gaussian"),
            "a target vector": np.ndim(np.array(self._target, object)) > 0 and not is_names,
            "exact": options["exact"] and not is_exact,
        }
        if name := next(filter(misused.get, misused), None):
            raise InputError(
                f"A covariance matrix has no rows and is analysed as Gaussian, so {name} does not "
                "apply. Leave that out, or pass the rows."
            )
        options["weights"] = counts if counts.max() > 1 else None
        options["estimator"], options["exact"] = "gaussian", is_exact
        options["null"] = "auto" if is_exact else "permute"
        return table


def _refuse_if_unlike(surrogate: Encoding, table: Encoding) -> None:
    new, old = surrogate.binned, table.binned
    is_alike = (
        new.names == old.names
        and surrogate.rows.values.shape == table.rows.values.shape
        and new.total == old.total
        and (old.has_gaps or not new.has_gaps)
    )
    if is_alike and table.rows.is_discrete:
        columns = zip(new.columns_and_target, old.columns_and_target, strict=True)
        is_alike = all(drawn.n_states <= own.n_states for drawn, own in columns)
    if not is_alike:
        raise InputError(
            "It must have the data's columns and number of rows, and no new states or gaps."
        )
