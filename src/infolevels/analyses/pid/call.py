"""`pid`: from a table to the atoms of each pair of its sources."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Unpack

import numpy as np
import pandas as pd

from infolevels._core.arrays import Floats, Ints
from infolevels._core.errors import InputError, unknown_name
from infolevels._core.keywords import with_options
from infolevels._core.options import choose
from infolevels._core.phrases import counted
from infolevels.analyses.analysis import Analysis, Requirements
from infolevels.analyses.options import TableOptions
from infolevels.analyses.pid import budgets, wording
from infolevels.analyses.pid.estimates import Estimates
from infolevels.analyses.pid.from_counts import estimates_from_counts
from infolevels.analyses.pid.from_entropies import estimates_from_entropies
from infolevels.analyses.pid.measures import MEASURES
from infolevels.analyses.pid.residual_tests import confirmed_p_values
from infolevels.analyses.pid.result import PartialInformation
from infolevels.data.covariance import Covariance
from infolevels.data.dataset import Dataset
from infolevels.inference.design import null_choice
from infolevels.inference.interactions.structure import are_genotypes
from infolevels.inference.resampler import TOO_FEW_UNITS
from infolevels.inference.significance import LEVEL


@with_options
def pid(
    data: object,
    target: object = None,
    *,
    sources: Iterable[Hashable] | None = None,
    measure: str = "auto",
    **options: Unpack[TableOptions],
) -> PartialInformation:
    """Divide what each pair of sources tells about a target into redundant, unique and synergistic.

    The four atoms add up to I(target; pair), and a source's unique information and the redundancy
    add up to what it tells alone. They are corrected for sampling bias, so one that is truly 0 can
    come out a little under it. Each pair uses the rows that have both its sources.

    `p_value` is against "this pair has no synergy", whatever its sources tell by themselves, and
    allows for the number of pairs. Synergy is not interaction: effects that merely add have it
    too. Counts are tested by likelihood ratios, and covariances on `n_resamples` surrogates, by
    default 39 to 199. With `n_resamples=0` there are no p-values.

    Parameters
    ----------
    data
        A DataFrame, array or sparse matrix with one row per sample, `Genotypes` or a `Covariance`.
    target
        A column's name, or a vector.
    sources
        The names of two or more columns. By default, all that have no other role.
    measure
        What counts as redundant. "broja" is the most that any distribution allows in which each
        source goes with the target as it does here. "imin" is the less that the two tell about each
        value of the target. "mmi" is the smaller of the two mutual informations. "auto" is "broja"
        for counts and "mmi" for the Gaussian and copula estimators, which have no other.

    Returns
    -------
    PartialInformation
        A row for each pair, with its four atoms and family-wise p-values.

    References
    ----------
    Williams and Beer, "Nonnegative Decomposition of Multivariate Information", for the atoms and
    I_min. Bertschinger, Rauh, Olbrich, Jost and Ay, "Quantifying Unique Information", for BROJA.
    Barrett, "Exploration of Synergistic and Redundant Information Sharing in Static and Dynamical
    Gaussian Systems", for minimum mutual information.

    Examples
    --------
    >>> import infolevels as il
    >>> found = il.pid(il.datasets.gate("and"), target="y", exact=True, unit="bits")
    >>> found.to_frame().loc[1, "redundancy":"synergy"].astype(float).round(3).to_dict()
    {'redundancy': 0.311, 'unique_1': 0.0, 'unique_2': 0.0, 'synergy': 0.5}
    """
    choose("measure", measure, dict.fromkeys(["auto", *MEASURES]))
    if target is None:
        raise InputError(
            "pid divides the information about a target. Name one (target=, --target)."
        )
    if null_choice(options["null"]) in ("trials", "custom"):
        raise InputError(
            "pid tests against no synergy, so null can only say whether the rows are in time "
            'order: "auto", "permute" or "shift". To allow for locking, give the time in the trial '
            "as a covariate (given=, --given)."
        )
    requirements = Requirements(
        min_columns=2,
        evens_gaps=True,
        columns_at_once=3,
        adjust=partial(_with_sources, _source_names(sources)),
    )
    analysis = Analysis(data, target, options, requirements)
    encoding = analysis.encoding
    measure = _measure_for(analysis, measure)
    pairs = np.column_stack(np.triu_indices(len(encoding.dataset.columns), 1))

    is_too_slow = not analysis.exact and analysis.resampler.memory.is_too_long
    is_tested = not (analysis.exact or analysis.n_resamples == 0 or is_too_slow)
    if encoding.rows.is_discrete:
        found = estimates_from_counts(analysis, pairs, MEASURES[measure], is_tested=is_tested)
    else:
        has_real_rows = not isinstance(data, Covariance)
        found = estimates_from_entropies(
            analysis, pairs, is_tested=is_tested, has_real_rows=has_real_rows
        )
    if is_too_slow and analysis.corrects_for_rows:
        found.atoms[:] = np.nan
    p_values = np.full((2, len(pairs)), np.nan)
    has_p_values = found.evidence is not None and found.can_reject
    if found.evidence is not None and has_p_values:
        found.evidence.p_values[:, np.isnan(found.atoms[:, 0])] = np.nan
        p_values = confirmed_p_values(analysis, pairs, found.evidence)

    table = _table(analysis, pairs, found, p_values)
    notes = [*analysis.notes(), *found.notes]
    notes += [] if found.can_reject else [wording.CANNOT_REJECT]
    notes += [] if analysis.exact else analysis.resampler.design.notes
    notes += [] if encoding.infinite is None else [str(encoding.infinite)]
    notes += [TOO_FEW_UNITS] if is_too_slow else wording.notes(table, is_exact=analysis.exact)
    if (p_values[0] < LEVEL).any() and are_genotypes(encoding.dataset.columns):
        notes.append(wording.ANCESTRY)
    settings = {
        "measure": measure,
        "given": analysis.covariate_names,
        "null": "no synergy" if has_p_values else None,
        "n_halves": found.n_halves,
        "n_surrogates": found.n_surrogates,
    }
    return PartialInformation(
        _table=table,
        _has_bins=encoding.has_bins,
        measure=measure,
        duality_gap=None if found.duality_gap is None else analysis.scale * found.duality_gap,
        **analysis.result_fields(settings, notes),
    )


def _source_names(sources: Iterable[Hashable] | None) -> list[Hashable] | None:
    if sources is None:
        return None
    is_list = isinstance(sources, Iterable) and not isinstance(
        sources, str | Mapping | pd.DataFrame
    )
    names = list(sources) if is_list else []
    if len(names) < 2 or not all(isinstance(name, Hashable) for name in names):
        raise InputError("The sources (--source) must be a list of two or more columns' names.")
    if len(set(names)) < len(names):
        repeated = next(name for name in names if names.count(name) > 1)
        raise InputError(f"The sources name {repeated!r} more than once. Name it once.")
    return names


def _with_sources(names: list[Hashable] | None, dataset: Dataset, _: object) -> Dataset:
    if names is not None:
        dataset = _only(names, dataset)
    if len(dataset.columns) < 2:
        raise InputError(
            f"A pair needs two sources, and {counted(len(dataset.columns), 'column')} can be used. "
            f"{' '.join(dataset.notes)}"
        )
    budgets.PAIRS.check("The table", math.comb(len(dataset.columns), 2))
    return dataset


def _only(names: list[Hashable], dataset: Dataset) -> Dataset:
    """In the order given. One that was left out, as a constant is, already has its note."""
    columns = {column.name: column for column in dataset.columns}
    roles = {name: role for name, role, _ in dataset.set_aside}
    roles |= {column.name: "covariate" for column in dataset.covariates}
    roles[dataset.target_name] = "target"
    for name in names:
        if name not in columns and name not in roles:
            raise unknown_name("source", name, list(columns))
        if name not in columns and roles[name] != "left out":
            raise InputError(f"Column {name!r} is the {roles[name]}, so it cannot be a source.")
    kept = tuple(columns.pop(name) for name in names if name in columns)
    unused = ((name, "left out", "not a source") for name in columns)
    return replace(dataset, columns=kept, set_aside=(*dataset.set_aside, *unused))


def _measure_for(analysis: Analysis, asked: str) -> str:
    if analysis.encoding.rows.is_discrete:
        return "broja" if asked == "auto" else asked
    if asked not in ("auto", "mmi"):
        raise InputError(
            f"The measure {asked!r} needs counts, which the {analysis.options['estimator']} "
            'estimator does not have. Use "mmi", or the default estimator, which bins.'
        )
    return "mmi"


def _table(analysis: Analysis, pairs: Ints, found: Estimates, p_values: Floats) -> pd.DataFrame:
    names = analysis.encoding.dataset.names
    table = pd.DataFrame(analysis.scale * found.atoms, columns=wording.ATOMS)
    table.insert(0, "variables", pd.Series([(names[a], names[b]) for a, b in pairs.tolist()]))
    table["p_value"] = p_values[0]
    table["information"] = analysis.scale * found.atoms.sum(axis=1)
    table["p_information"] = p_values[1]
    table["n_rows"] = (_listed_rows(analysis, pairs) if analysis.exact else found.n_rows).astype(
        int
    )
    # Rounded, so that pairs that tie stay in the table's order.
    ranked = np.lexsort((-found.atoms[:, 3].round(7), ~(p_values[0] < LEVEL)))
    return table.iloc[ranked].set_axis(pd.RangeIndex(1, len(table) + 1, name="rank"))


def _listed_rows(analysis: Analysis, pairs: Ints) -> Floats:
    """The weights of an exact distribution do not count rows."""
    is_present = analysis.encoding.rows.is_present(slice(-1)).astype(float)
    return (is_present @ is_present.T)[tuple(pairs.T)]
