"""What a scan's groups were tested against, and what limits that, in words."""

from infolevels._core.phrases import counted, listing
from infolevels.data.dataset import MIN_ROWS, Dataset
from infolevels.inference.interactions.baseline import Baseline
from infolevels.inference.interactions.model import ScanModel
from infolevels.inference.lower_order.ordered import least_squares

# Less of a target's variance than this is left only if it is all but determined.
NEARLY_DETERMINED = 0.02
TOO_SLOW = "There are no p-values: the rows hold too few independent stretches."
LINKED = (
    "Hits marked as linked have members that depend strongly on each other. A cause that is not in "
    "the table, such as an untyped variant near both, makes such members seem to interact."
)


def baseline_of_model(model: ScanModel, baseline: Baseline, dataset: Dataset, order: int) -> str:
    table, parts = model.table, []
    terms = list(model.terms.values())
    if model.has_main_effects:
        parts.append("each group's own lower orders")
        if table.target is None:
            parts.append(f"pairwise effects among all {table.n_variables:,} columns")
        elif not terms[0].is_identity:
            n_needed = len(terms[0].main_effects)
            parts.append(f"main effects of all {table.n_variables:,} columns ({n_needed:,} needed)")
    found = {frozenset([*m, r]) for r, own in model.terms.items() for m in own.interactions}
    if found:
        parts.append(f"{counted(len(found), 'interaction')} among fewer than {order} variables")
    parts += _covariates(dataset)
    if baseline.structure.n_components:
        components = counted(baseline.structure.n_components, "principal component")
        parts.append(f"population structure ({components})")
    if any(own.slopes for own in terms):
        parts.append("main effects that vary with a covariate")
    if baseline.time is not None:
        parts.append("time in the trial")
    return _listed(parts) if parts else "independence"


def baseline_of_score(dataset: Dataset, null: str | None, has_g_test: bool, is_fitted: bool) -> str:
    """For the scores that describe a group by itself."""
    if null is None:
        return "nothing: no test was run"
    surrogates = {"trials": "swapped trials", "custom": "your own surrogates"}
    parts = [surrogates.get(null, "independence")]
    if has_g_test:
        parts.append("each group's own " + ("lower orders" if is_fitted else "best subgroup"))
    return f"{_listed(parts + _covariates(dataset))}, but no other column"


def notes_on_model(model: ScanModel) -> list[str]:
    table, notes = model.table, []
    if fixed := [
        table.columns[at].name for at, own in sorted(model.terms.items()) if own.is_identity
    ]:
        notes.append(
            f"Other columns add up to {listing(fixed)} almost exactly, which would hide any "
            "interaction. So their main effects were not allowed for in predicting that."
        )
    if table.target is None:
        return notes
    target, fitted = table.variable(table.target), model.fitted(table.target)
    if (n_events := table.n_rows - int(target.frequencies.max())) < MIN_ROWS:
        rows = counted(n_events, "row")
        return [
            *notes,
            f"The target differs from its commonest value in {rows}: too few to test.",
        ]
    if target.is_ordered:
        values = target.scales[0][:, None]
        errors = values - least_squares(fitted.regression.design(), fitted.regression.counts)(
            values
        )
        is_determined = errors.var() < NEARLY_DETERMINED * values.var()
    else:
        family, n_modelled = fitted.family, len(fitted.probabilities)
        whole = family.counts @ family.response.statistics[family.response.states] ** 2
        is_determined = fitted.first.total_variance < NEARLY_DETERMINED * whole.sum()
        if table.columns[table.target].is_numeric and n_modelled > 2:
            notes.append(
                f"The target's {len(target.frequencies):,} values were taken as classes. If they "
                "are counts or ratings, name it as continuous= (--continuous)."
            )
        if n_modelled < len(target.frequencies):
            notes.append(
                f"Only the target's {n_modelled} commonest states of {len(target.frequencies):,} "
                "were modelled, and only their rows used."
            )
    if is_determined:
        notes.append(
            "Lower orders predict the target almost perfectly, which leaves little for a group to "
            "explain. If some column gives the target away, leave it out (--drop)."
        )
    return notes


def _covariates(dataset: Dataset) -> list[str]:
    names = [column.name for column in dataset.covariates]
    return [f"the covariate{'s' * (len(names) > 1)} {listing(names)}"] if names else []


def _listed(parts: list[str]) -> str:
    return " and ".join(parts) if len(parts) < 3 else f"{'; '.join(parts[:-1])}; and {parts[-1]}"
