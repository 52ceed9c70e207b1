"""`scan`: from a table to the subsets of its variables that interact most.

Users read "group" for a subset of variables, and so does this package. Elsewhere in the code that
word is kept for trials and subjects.
"""

from functools import partial
from numbers import Real
from typing import Unpack

import pandas as pd

from infolevels._core.errors import InputError
from infolevels._core.keywords import with_options
from infolevels._core.options import choose, whole_number
from infolevels.analyses.analysis import Analysis, Requirements
from infolevels.analyses.options import SubsetOptions
from infolevels.analyses.scan import against_model
from infolevels.analyses.scan.by_score import scan_by_score
from infolevels.analyses.scan.findings import DEFAULT_TOP, Findings, Request
from infolevels.analyses.scan.hits import Hits
from infolevels.analyses.scan.searches import SEARCHES
from infolevels.analyses.scan.spacing import Spacing
from infolevels.analyses.scan.wording import LINKED
from infolevels.data.covariance import Covariance
from infolevels.data.dataset import Dataset
from infolevels.data.genotypes import Genotypes
from infolevels.estimators.identities import first_order
from infolevels.estimators.scores import CONNECTED, SCORES
from infolevels.inference.significance import LEVEL


@with_options
def scan(
    data: object,
    *,
    order: int = 3,
    target: object = None,
    score: str = "auto",
    top: int | None = None,
    max_p: float | None = None,
    min_distance: int = 0,
    search: str = "exhaustive",
    **options: Unpack[SubsetOptions],
) -> Hits:
    """Find the groups of `order` variables that interact most, with p-values for the whole search.

    By default a hit is a group that a lower-order model of the whole table does not explain: the
    main effects of every column, the covariates, population structure, and time in the trial. The
    other scores describe a group by itself, and are held against `n_resamples` surrogate tables,
    by default 39 to 199. With `n_resamples=0` there are no p-values.

    Parameters
    ----------
    data
        A DataFrame, array or sparse matrix with one row per sample, `Genotypes` or a `Covariance`.
    order
        How many variables a group has, not counting the target.
    target
        A column's name, or a vector, of labels or measurements. It joins every group.
    score
        "auto" is "interaction", the test against that model. With `exact`, a named estimator or
        your own `null`, it is "connected", which is 0 when a group's own margins explain it, and
        for Gaussian estimators "o-information". Or "gain", "information", "total-correlation",
        "dual-total-correlation", "s-information", "redundancy" or "synergy".
    top
        How many groups to list. By default 20, and any further hits of the default score.
    max_p
        Also list every group whose family-wise p-value is under this, however many they are.
    min_distance
        For `Genotypes`: leave out the groups in which two variants are fewer bases apart than this.
    search
        "exhaustive", or for sizes too large to list, "beam" or "anneal".

    Returns
    -------
    Hits
        The best groups, with their scores and family-wise p-values.

    References
    ----------
    Wan and others, "BOOST: A Fast Approach to Detecting Gene-Gene Interactions in Genome-wide
    Case-Control Studies", for screening and then testing. Schneidman, Still, Berry and Bialek,
    "Network Information and Connected Correlations", for connected information. Westfall and
    Young, "Resampling-Based Multiple Testing", for the surrogates' p-values.

    Examples
    --------
    >>> import infolevels as il
    >>> table = il.datasets.full_adder(n_rows=1000, noise=0.05, n_unrelated=4, rng=0)
    >>> il.scan(table, order=3, target="sum", rng=0).to_frame().loc[1, "variables"]
    ('a', 'b', 'carry_in')
    """
    order = whole_number("order", order, minimum=first_order(target is not None))
    top = None if top is None else whole_number("top", top, minimum=1)
    if max_p is not None and not (isinstance(max_p, Real) and 0 < max_p <= 1):
        raise InputError(f"max_p (--max-p) must be above 0 and at most 1, not {max_p!r}.")
    choose("search", search, SEARCHES)
    has_model = _has_model(data, score, options)
    identity = (
        "scan",
        order,
        score,
        top or DEFAULT_TOP,
        search,
        *[min_distance] * bool(min_distance),
    )
    requirements = Requirements(
        identity=identity,
        # Stored scans by "auto" may hold the counts of this score.
        synonyms=[(*identity[:2], "auto", *identity[3:])] * (score == CONNECTED.name),
        columns_at_once=order + (target is not None),
        keeps_rare_strata=has_model,
        adjust=partial(_with_enough_variables, order),
    )
    analysis = Analysis(data, target, options, requirements)
    spacing = Spacing.of(data, analysis.dataset.names, min_distance)
    if not (n_groups := spacing.n_groups(order)):
        raise InputError(f"No {order} variants are all {min_distance:,} bases apart. Lower that.")
    request = Request(
        order=order, score=score, search=search, top=top, max_p=max_p, spacing=spacing
    )
    found = (against_model.scan_against_model if has_model else scan_by_score)(analysis, request)

    table, notes = _table(analysis, found, data), list(found.notes)
    if target is not None and (table["linked"] & (table["p_value"] < LEVEL)).any():
        notes.append(LINKED)
    return Hits(
        _table=table,
        _cells=tuple(found.cells),
        _sampled_p_values=found.sampled_p_values,
        _can_reject=found.can_reject,
        order=order,
        n_groups=n_groups,
        score_title=found.score_title,
        baseline=found.baseline,
        threshold=None if found.threshold is None else analysis.scale * found.threshold,
        **analysis.result_fields_for(
            found.dataset,
            treatments=found.treatments,
            settings={"seed": analysis.recorded_seed, **found.settings}
            | ({"min_distance": int(min_distance)} if min_distance else {}),
            notes=notes,
        ),
    )


def _has_model(data: object, score: str, options: SubsetOptions) -> bool:
    """Whether this is a scan against the lower-order model."""
    choose("score", score, dict.fromkeys(["auto", against_model.NAME, *(s.name for s in SCORES)]))
    obstacles = {
        "a covariance matrix": isinstance(data, Covariance),
        "exact=True": options["exact"],
        "a named estimator": options["estimator"] != "auto",
        "your own null": callable(options["null"]),
    }
    obstacle = next(filter(obstacles.get, obstacles), None)
    if obstacle and score == against_model.NAME:
        raise InputError(
            f'score="{score}" fits a model to a sample of rows, so it does not go with {obstacle}. '
            "Leave out one of the two."
        )
    return score in ("auto", against_model.NAME) and not obstacle


def _with_enough_variables(order: int, dataset: Dataset, _: object) -> Dataset:
    if order > len(dataset.columns):
        raise InputError(
            f"A group of {order} needs that many variables, and {len(dataset.columns)} can be "
            f"used. {' '.join(dataset.notes)} Lower the order (--order)."
        )
    return dataset


def _table(analysis: Analysis, found: Findings, data: object) -> pd.DataFrame:
    names = analysis.dataset.names
    variables = [tuple(names[at] for at in group) for group in found.groups]
    table = pd.DataFrame(
        {
            "variables": pd.Series(variables, dtype=object),
            "score": analysis.scale * found.scores,
            "p_value": found.p_values,
            "n_rows": found.n_rows,
            "p_single": found.p_single,
            "linked": pd.Series(found.linked, dtype=bool),
        },
    )
    if isinstance(data, Genotypes):
        listed = data.variants[data.variants.index.isin({n for group in variables for n in group})]
        places = (listed["chromosome"] + ":" + listed["position"].astype(str)).to_dict()
        table["positions"] = [tuple(map(places.get, group)) for group in variables]
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="rank"))
