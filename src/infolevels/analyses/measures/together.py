"""`measures`: all the plain measures of a table in one call."""

import math
from contextlib import suppress
from typing import Unpack

import pandas as pd

from infolevels._core.errors import InputError, UnresolvedError
from infolevels._core.keywords import with_options
from infolevels.analyses.analysis import ONLY_PAIRS, Analysis
from infolevels.analyses.measures.definitions import MEASURES
from infolevels.analyses.measures.estimate import Estimate
from infolevels.analyses.measures.measuring import measured, requirements_of
from infolevels.analyses.measures.result import Measures
from infolevels.analyses.options import RepeatedOptions


@with_options
def measures(
    data: object, *, target: object = None, **options: Unpack[RepeatedOptions]
) -> Measures:
    """The plain measures of a table, each with an interval and a p-value.

    They are the total and dual total correlations, the O- and S-information, TSE complexity and,
    where the columns have one, the entropy. With a target, there is just the mutual information.
    `n_resamples` is by default 39 to 199, and with 0 there are no intervals.

    Parameters
    ----------
    data
        A table with one row per sample, or a `Covariance`. Rows with gaps are left out.
    target
        A column's name, a list of names, a vector, or a second table.

    Returns
    -------
    Measures
        A row for each measure, with NaN and a note where the rows are too few for it.

    References
    ----------
    Rosas, Mediano, Gastpar and Jensen, "Quantifying High-Order Interdependencies via Multivariate
    Extensions of the Mutual Information".

    Examples
    --------
    >>> import infolevels as il
    >>> found = il.measures(il.datasets.parity(3), exact=True, unit="bits")
    >>> found.to_frame()["value"].round(9).iloc[:3].to_dict()
    {'total_correlation': 1.0, 'dual_total_correlation': 2.0, 'o_information': -1.0}
    """
    has_target, entropy = target is not None, MEASURES["entropy"]
    names = [n for n, m in MEASURES.items() if m.is_dependence and m.has_target == has_target]
    analysis = Analysis(data, target, options, requirements_of(MEASURES[names[0]]))
    analyses, notes = dict.fromkeys(names, analysis), analysis.notes()
    if not has_target:
        own = Analysis(data, None, options, requirements_of(entropy))
        with suppress(InputError):  # Bins and ranks lose the scale, on which an entropy depends.
            if own.encoding.rows.values.shape == analysis.encoding.rows.values.shape:
                analyses["entropy"] = own

    with_interval, rows, unresolved = not analysis.exact and analysis.n_resamples != 0, {}, []
    for name, each in analyses.items():
        try:
            found, said = measured(each, MEASURES[name], with_interval=with_interval)
        except UnresolvedError as error:
            found, said = Estimate(math.nan), []
            unresolved.append(str(error))
        rows[name] = [float(found), found.low, found.high, found.p_value]
        notes += said
    if analysis.estimator.sees_only_pairs:
        notes.append(analysis.estimator.model_note or ONLY_PAIRS)
    table = pd.DataFrame.from_dict(rows, "index", columns=["value", "low", "high", "p_value"])
    return Measures(
        _table=table.rename_axis("measure"),
        **analysis.result_fields(
            {"given": analysis.covariate_names}, [*dict.fromkeys(notes + unresolved[:1])]
        ),
    )
