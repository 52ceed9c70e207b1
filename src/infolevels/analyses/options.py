"""The keyword options of the analyses of a table, each with its default and its help."""

from collections.abc import Callable
from typing import Annotated, Any, TypeAlias, TypedDict

import numpy as np

from infolevels._core.keywords import CheckpointOption, DeviceOption, Option, RunOptions, SeedOption
from infolevels.data.binning import Bins

NullFunction: TypeAlias = Callable[[Any, np.random.Generator], object]


class RowOptions(TypedDict, total=False):
    """What the rows and columns are."""

    weights: Annotated[
        object,
        Option(
            None,
            "A column's name, or a vector: how often each row occurs, or if `exact`, its "
            "probability.",
        ),
    ]
    groups: Annotated[
        object,
        Option(
            None,
            "A column's name, or a vector: each row's trial or subject. Resamples keep groups "
            'whole. By default they come from an index level named "group", if there is one.',
        ),
    ]
    null: Annotated[
        str | NullFunction,
        Option(
            "auto",
            'What tests are against. "permute" treats rows as independent, and "shift" as series '
            'in time; "auto" is "shift" for groups or rows in time order. "trials" swaps whole '
            "trials, and so keeps any locking to the stimulus. Or a function `(data, rng)` that "
            "returns a surrogate table.",
        ),
    ]
    discrete: Annotated[
        object, Option((), "Names of columns to treat as labels, whatever they look like.")
    ]
    continuous: Annotated[
        object, Option((), "Names of columns to treat as measurements, whatever they look like.")
    ]
    given: Annotated[
        object,
        Option(
            None,
            "Stimuli or covariates to condition on, discrete or continuous: a column's name, a "
            "vector, or a list or frame of them.",
        ),
    ]


class _CountingOptions(TypedDict, total=False):
    estimator: Annotated[
        str,
        Option(
            "auto",
            '"auto" counts with the "tapered" estimator, bins continuous columns, and withholds '
            'what the rows cannot support. Naming one gives every number: "plugin", '
            '"miller-madow", "grassberger", "tapered", "chao-shen" or "nsb" to count, and '
            '"gaussian" or "copula" for covariances.',
        ),
    ]
    exact: Annotated[
        bool,
        Option(False, "The rows, with their weights, are the whole distribution and not a sample."),
    ]
    bins: Annotated[
        Bins,
        Option(
            None,
            "How many quantile bins continuous columns and counts get: a number, or one by name.",
        ),
    ]
    n_resamples: Annotated[
        int | None,
        Option(None, "How many resamples to draw, or 0 for none. The default is described above."),
    ]


class TableOptions(_CountingOptions, RowOptions, SeedOption, RunOptions, total=False):
    """For every analysis of a table."""


class SubsetOptions(TableOptions, CheckpointOption, DeviceOption, total=False):
    """For those that go through many subsets."""


class LagOptions(TypedDict, total=False):
    lag: Annotated[
        int | None,
        Option(
            None,
            "Measure transfer: what the sources, this many rows earlier, tell about the target "
            "given its own past. A lag never crosses the edge of a group.",
        ),
    ]
    history: Annotated[
        int | None,
        Option(
            None,
            "With `lag`, how many of the target's last values are its own past. By default they "
            "are the last, the one `lag` rows back, and any others that help to predict it.",
        ),
    ]


class ExhaustiveOption(TypedDict, total=False):
    exhaustive: Annotated[
        bool | None,
        Option(
            None,
            "True counts every subset and False samples them. By default, orders that have too "
            "many subsets are sampled.",
        ),
    ]


class MeanOptions(SubsetOptions, ExhaustiveOption, LagOptions, total=False):
    """For those that average over the subsets."""


class RepeatedOptions(TableOptions, ExhaustiveOption, LagOptions, total=False):
    """For those that do so several times, which one checkpoint could not tell apart."""
