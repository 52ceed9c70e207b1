"""`infolevels scan`."""

from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from infolevels.cli import options, table_options
from infolevels.cli.terminal import note, number, print_json, print_line, print_table, probability

if TYPE_CHECKING:
    import pandas as pd

    from infolevels.search.hits import Hits

SCORES = (
    "auto, connected, gain, information, total-correlation, dual-total-correlation, "
    "s-information, o-information, redundancy or synergy."
)


def scan(
    file: table_options.File,
    order: Annotated[int, typer.Option(help="Variables in a group, besides the target.")] = 3,
    target: Annotated[str | None, typer.Option(help="Score each group with this column.")] = None,
    top: Annotated[int, typer.Option(help="How many groups to list.")] = 20,
    score: Annotated[str, typer.Option(help=SCORES)] = "auto",
    search: Annotated[str, typer.Option(help="exhaustive, beam or anneal.")] = "exhaustive",
    estimator: table_options.Estimator = "auto",
    exact: table_options.Exact = False,
    weights: table_options.Weights = None,
    groups: table_options.Groups = None,
    null: table_options.Null = "auto",
    resamples: table_options.Resamples = None,
    bins: table_options.Bins = None,
    discrete: table_options.Discrete = None,
    continuous: table_options.Continuous = None,
    drop: table_options.Drop = None,
    variable_axis: table_options.VariableAxis = None,
    transpose: table_options.Transpose = False,
    array: table_options.Array = None,
    delimiter: options.Delimiter = None,
    header: options.Header = None,
    missing: table_options.Missing = None,
    json: options.Json = False,
    output: options.Output = None,
    plot: options.Plot = None,
    unit: options.UnitName = "nats",
    seed: options.Seed = options.DEFAULT_SEED,
    jobs: options.Jobs = None,
) -> None:
    """Find the groups of variables that interact most, with p-values for the whole search."""
    from infolevels.analysis.scan import scan as find_groups

    options.check_files(output, [plot], [file])
    table = table_options.Table.read(
        file, drop, variable_axis, transpose, array, delimiter, header, missing
    )
    hits = find_groups(
        table.frame,
        order=order,
        target=table.column("target", target),
        top=top,
        score=score,
        search=search,
        estimator=estimator,
        exact=exact,
        null=null,
        n_resamples=resamples,
        unit=cast(Any, unit),
        n_jobs=jobs,
        rng=seed,
        **table.roles(weights, groups, bins, discrete, continuous),
    )
    if json:
        print_json(hits.to_dict())
    else:
        _print_hits(hits)
    for line in hits.notes:
        note(line)
    options.save_files(lambda: _one_name_a_cell(hits), output, hits.plot, plot)


def _print_hits(hits: "Hits") -> None:
    rows = [
        [
            str(row.Index),
            number(row.score),
            probability(row.p_value),
            ", ".join(map(str, row.variables)),
        ]
        for row in hits.to_frame().itertuples()
    ]
    print_line(hits.headline)
    print_line("")
    print_line(f"{hits.describe()}, in {hits.unit}")
    print_table(["Rank", "Score", "p", "Variables"], rows, text=["Variables"])


def _one_name_a_cell(hits: "Hits") -> "pd.DataFrame":
    frame = hits.to_frame()
    variables = frame.pop("variables")
    for place in range(hits.order):
        frame.insert(place, f"variable_{place + 1}", [str(names[place]) for names in variables])
    return frame
