"""`time_course`: from trials to the profile at each time in them."""

from typing import Annotated, Unpack, cast

import numpy as np
import pandas as pd

from infolevels._core.errors import InputError
from infolevels._core.keywords import Option, RunOptions, SeedOption, with_options
from infolevels._core.options import new_seed
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.options import TableOptions
from infolevels.analyses.time_course import notes
from infolevels.analyses.time_course.beyond import beyond_first_order
from infolevels.analyses.time_course.estimates import estimates_over_time
from infolevels.analyses.time_course.evidence import (
    contrasts_of,
    default_top_order,
    evidence_over_time,
)
from infolevels.analyses.time_course.layout import layout_of
from infolevels.analyses.time_course.result import TimeCourse
from infolevels.analyses.time_course.tables import cluster_table, course_table
from infolevels.analyses.time_course.whole import whole_analysis
from infolevels.data.binning import Bins
from infolevels.data.covariance import Covariance
from infolevels.data.table import as_table
from infolevels.estimators.identities import first_order
from infolevels.estimators.registry import estimator_named


class TimeCourseOptions(SeedOption, RunOptions, total=False):
    given: Annotated[
        object,
        Option(
            None,
            "Covariates to condition on at each time, discrete or continuous: a column's name, a "
            "vector, or a list or frame of them.",
        ),
    ]
    discrete: Annotated[object, Option((), "Names of columns to treat as labels.")]
    continuous: Annotated[object, Option((), "Names of columns to treat as measurements.")]
    estimator: Annotated[
        str,
        Option("auto", 'As in `decompose`, but not "neural". No p-value depends on it.'),
    ]
    bins: Annotated[Bins, Option(None, "As in `decompose`. Each time has its own quantiles.")]
    n_resamples: Annotated[
        int | None, Option(None, "How many flips of the signs: by default 999, or 0 for no test.")
    ]
    exhaustive: Annotated[
        bool | None, Option(None, "True counts and tests every subset, however many there are.")
    ]


@with_options
def time_course(
    data: object,
    *,
    time: object = None,
    groups: object = None,
    target: object = None,
    max_order: int | None = None,
    drift: bool | None = None,
    **options: Unpack[TimeCourseOptions],
) -> TimeCourse:
    """The profile at each time in the trial, and the spans of time that show dependence.

    At each time the rows are the trials, and the local differences are those of `decompose`. So a
    mean course that all trials share is no dependence.

    Each subset of variables is tested at each time, and runs of times form clusters. Their masses
    are compared with the largest under random flips of each trial's sign, which holds the error
    rate at 5% over all times, subsets and orders. A significant span shows dependence somewhere
    within it. It does not show when that starts or stops.

    Parameters
    ----------
    data
        A DataFrame or array with one row for each trial and time, in any order. Trials may differ
        in length. NaN and None are gaps.
    time
        The name of a column or index level, or a vector: each row's time in its trial. By default,
        the row's place in its trial.
    groups
        Likewise, each row's trial. Numbered trials are taken to have been recorded in that order.
        By default, the index level "group" that `read_table` gives, or a column headed "trial".
    target
        A column's name, or a vector. It may be constant in a trial, as a stimulus is, or vary.
    max_order
        The highest order. By default 3, or 2 with a target, and one more if the subsets are few.
    drift
        Whether neighbouring trials are alike. If so, trials are compared only within blocks of
        neighbours, and the blocks' signs are flipped. By default that is tested.

    Returns
    -------
    TimeCourse
        A row for each time and order, and the significant spans.

    References
    ----------
    Maris and Oostenveld, "Nonparametric Statistical Testing of EEG- and MEG-Data", for the
    clusters. Sassenhagen and Draschkow, "Cluster-Based Permutation Tests of MEG/EEG Data Do Not
    Establish Significance of Effect Latency or Location". Hemerik, Goeman and Finos, "Robust
    Testing in Generalized Linear Models by Sign Flipping Score Contributions", for the null.

    Examples
    --------
    >>> import numpy as np, pandas as pd, infolevels as il
    >>> rng = np.random.default_rng(0)
    >>> table = pd.DataFrame(rng.integers(2, size=(1000, 3)), columns=["a", "b", "y"])
    >>> table["trial"], table["t"] = np.divmod(np.arange(1000), 10)
    >>> table.loc[table["t"].between(4, 6), "y"] = table["a"] ^ table["b"]
    >>> course = il.time_course(table, time="t", groups="trial", target="y", rng=0)
    >>> course.clusters()[["order", "start", "stop", "carriers"]].to_numpy().tolist()
    [[2, 4, 6, ('a', 'b')]]
    """
    if isinstance(data, Covariance):
        raise InputError("A time course compares trials, so it needs rows and not a covariance.")
    if drift not in (None, True, False):
        raise InputError(f"drift must be True, False or None, not {drift!r}.")
    estimator_named(options["estimator"])
    layout = layout_of(table := as_table(data), time, groups)
    analysis, trials = whole_analysis(data, table, layout, target, cast(TableOptions, options))
    dataset = analysis.dataset
    _refuse_constant_target(analysis)
    contrasts = contrasts_of(dataset, trials)
    top = default_top_order(contrasts) if max_order is None else analysis.highest_order(max_order)
    orders = range(first_order(dataset.target is not None), top + 1)

    estimates = estimates_over_time(analysis, trials, top, new_seed(analysis.rng))
    evidence = evidence_over_time(analysis, contrasts, orders, drift)
    beyond = beyond_first_order(analysis, trials, evidence, top)
    n_rows = np.bincount(trials.times, minlength=trials.n_times)
    index = pd.MultiIndex.from_product([layout.labels, orders], names=["time", "order"])
    course = course_table(index, estimates, evidence, n_rows, analysis.scale)

    parts = [estimate.part for estimate in estimates if estimate.part is not None]
    typical = max(
        parts, key=lambda part: part.dataset.total * len(part.dataset.names), default=None
    )
    settings = {
        "estimator_used": options["estimator"] if typical is None else typical.estimator.name,
        "seed": analysis.recorded_seed,
        "time": None if layout.time_name is None else str(layout.time_name),
        "given": analysis.covariate_names,
        "max_order": None if max_order is None else int(max_order),
        "exhaustive": None if options["exhaustive"] is None else bool(options["exhaustive"]),
        "drift": None if drift is None else bool(drift),
        "n_flips": int(evidence.n_flips),
        "n_blocks": evidence.n_blocks,
    }
    found = [
        *layout.notes,
        *notes.on_table(dataset, typical),
        *notes.on_estimates(course, estimates, typical),
    ]
    found += notes.on_tests(evidence, is_asked=drift is not None)
    if max_order is None and top < len(dataset.columns) and parts:
        found.append(f"Stopped at order {top}. Set max_order (--max-order) to go on.")
    treatments = {} if typical is None else typical.encoding.treatments
    return TimeCourse(
        n_trials=trials.n_trials,
        _course=course,
        _clusters=cluster_table(evidence.spans, beyond, course, dataset.names),
        _n_variables=len(dataset.columns),
        **analysis.result_fields_for(
            dataset, treatments=treatments, settings=settings, notes=found
        ),
    )


def _refuse_constant_target(analysis: Analysis) -> None:
    target = analysis.dataset.target
    if target is not None and target.n_states < 2:
        raise InputError(f"The target {target.name!r} has only one value. Choose one that varies.")
