"""`contrast`: from two sides' tables to their difference."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Unpack

from infolevels._core.errors import InputError, unknown_name
from infolevels._core.keywords import with_options
from infolevels._core.options import new_seed, whole_number
from infolevels.analyses.analysis import Requirements
from infolevels.analyses.contrast.comparing import compared
from infolevels.analyses.contrast.quantities import OneMeasure, Orders, Quantities
from infolevels.analyses.contrast.result import Contrast
from infolevels.analyses.contrast.sides import as_sides
from infolevels.analyses.contrast.windows import as_cohort
from infolevels.analyses.decompose.call import BINNED_COLUMNS_AT_ONCE
from infolevels.analyses.measures.definitions import MEASURES
from infolevels.analyses.measures.measuring import requirements_of
from infolevels.analyses.options import RepeatedOptions
from infolevels.estimators import budgets
from infolevels.estimators.identities import first_order
from infolevels.inference.design import null_choice


@with_options
def contrast(
    a: object,
    b: object,
    measure: str = "orders",
    *,
    paired: bool = False,
    target: object = None,
    max_order: int | None = None,
    names: Sequence[object] = ("a", "b"),
    **options: Unpack[RepeatedOptions],
) -> Contrast:
    """Do two conditions or groups differ, by order, by variable or in a plain measure?

    Subjects are the units. Each one's value comes from windows as long as the shortest subject,
    less the bias of its own autocorrelation, and the sides' means are compared by permuting the
    subjects `n_resamples` times, by default 9,999. With one table a side, the units are its trials
    (`groups`), or blocks of its rows.

    `target`, `groups`, `given` and `weights` name columns that every table has.

    Parameters
    ----------
    a, b
        Each is a list of tables, one a subject; a dict of them by name; or a single table. Subjects
        may be `Covariance` matrices.
    measure
        "orders" for the local differences of `decompose`, or the name of a plain measure, such as
        "total_correlation", "o_information" or, with a target, "mutual_information".
    paired
        Whether the sides have the same subjects, in order or by name. Single tables then have the
        same trials, or the same rows.
    target
        A column's name, or a list of them.
    max_order
        The highest order. By default, the last that most subjects on each side resolve.
    names
        What to call the two sides.

    Returns
    -------
    Contrast
        A row for each order, or one for the measure; the same by variable; each subject's values.

    References
    ----------
    Westfall and Young, "Resampling-Based Multiple Testing".

    Examples
    --------
    >>> import infolevels as il
    >>> noisy = [il.datasets.full_adder(n_rows=500, noise=0.3, rng=seed) for seed in range(6)]
    >>> clean = [il.datasets.full_adder(n_rows=300, noise=0.1, rng=seed) for seed in range(6)]
    >>> found = il.contrast(noisy, clean, "total_correlation", names=("noisy", "clean"), rng=0)
    >>> print(found.headline)  # doctest: +ELLIPSIS
    The total correlation is higher in clean than in noisy (0.7... against 0.1... nats, p = 0.0022).
    """
    if null_choice(options["null"]) in ("trials", "custom"):
        raise InputError(
            "A contrast permutes its units, so null can only say whether the rows are in time "
            'order: "auto", "permute" or "shift".'
        )
    if options["n_resamples"] is not None:
        whole_number("n_resamples", options["n_resamples"], minimum=0)
    key, sides = _measure_key(measure, target, max_order), as_sides(a, b, names, paired=paired)
    if sides.is_single and options["exact"]:
        raise InputError("Two exact distributions have no noise to test. Use decompose on each.")
    requirements = Requirements(columns_at_once=BINNED_COLUMNS_AT_ONCE, evens_gaps=True)
    if key != "orders":
        requirements = requirements_of(MEASURES[key])
    cohort = as_cohort(sides, target, options, requirements)
    analysis, firsts = cohort.analysis, [each.windows[0][1] for each in cohort.subjects]
    for place, first in enumerate(firsts):
        with sides.naming_errors(place):
            if first.encoding.infinite is not None:
                raise InputError(str(first.encoding.infinite))

    quantities: Quantities
    if key == "orders":
        n_estimates = sum(len(each.windows) for each in cohort.subjects)
        n_estimates *= 1 + sides.is_single * budgets.JACKKNIFE_FOLDS
        top = None if max_order is None else firsts[0].highest_order(max_order)
        seed = new_seed(analysis.rng)
        quantities = Orders(sides.split(firsts), top, n_estimates=n_estimates, seed=seed)
        lowest = first_order(target is not None)
        labels: list[Hashable] = [
            *range(lowest, (top or lowest + max(0, len(quantities.labels) - 1)) + 1)
        ]
    else:
        quantities = OneMeasure(
            sides.split(firsts), key, MEASURES[key], seed=new_seed(analysis.rng)
        )
        labels = quantities.labels
    found = compared(sides, cohort, quantities, labels, options["n_resamples"])
    return replace(found, settings={**found.settings, "measure": key, "max_order": max_order})


def _measure_key(measure: object, target: object, max_order: int | None) -> str:
    key = str(getattr(measure, "__name__", measure)).lower().replace("-", "_").replace(" ", "_")
    if key == "orders":
        return key
    if key not in MEASURES:
        raise unknown_name("measure", measure, ["orders", *MEASURES])
    if MEASURES[key].has_target != (target is not None):
        need = "needs a" if target is None else "takes no"
        raise InputError(f"The {MEASURES[key].name} {need} target (--target).")
    if max_order is not None:
        raise InputError('max_order (--max-order) is for measure="orders" only.')
    return key
