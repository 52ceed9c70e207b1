"""What was done about gaps that other columns predict, in sentences."""

from collections.abc import Sequence

from infolevels._core.phrases import listing
from infolevels.data.columns import Column
from infolevels.inference.gaps.plan import Uneven


def notes(found: list[Uneven], columns: Sequence[Column], n_values: int, n_kept: int) -> list[str]:
    """`n_values` and `n_kept` are of the evened columns, before and after."""

    def gaps(some: list[Uneven]) -> str:
        gappy = sorted({place for uneven in some for place in uneven.singled_out or uneven.columns})
        predictors = dict.fromkeys(place for uneven in some for place in uneven.predictors)
        names, others = ([columns[i].name for i in places] for places in (gappy, predictors))
        return f"The gaps in {listing(names)} depend on {listing(others)}"

    said = []
    if evened := [uneven for uneven in found if uneven.keep is not None]:
        what = "values" if len(evened[0].columns) == 1 else "complete rows"
        said.append(
            f"{gaps(evened)}, which would bias the estimates. To even them out, "
            f"{n_values - n_kept:,} of their {n_values:,} {what} were hidden at random, and count "
            "as missing."
        )
    if partly := [uneven for uneven in found if 0 < uneven.share_beyond_reach < 1]:
        share = max(uneven.share_beyond_reach for uneven in partly)
        said.append(
            f"{gaps(partly)}, and {'up to ' if len(partly) > 1 else ''}{100 * share:.2g}% of the "
            "rows are of a kind that has too few values to make up for. Numbers that involve the "
            "columns with these gaps describe mainly the other rows."
        )
    if alone := [uneven for uneven in found if uneven.share_beyond_reach == 1]:
        said.append(
            f"{gaps(alone)}, and could not be evened out. Numbers that involve the columns with "
            "these gaps describe the rows that have values, which are not typical."
        )
    return said
