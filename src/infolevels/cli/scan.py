"""`infolevels scan`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from infolevels.cli.conditioning import Conditioning
from infolevels.cli.options import Device, LongRun, Running, results
from infolevels.cli.outputs import Invocation, Outputs
from infolevels.cli.table_options import Estimator, File, Sampling, TableFile, variants

if TYPE_CHECKING:
    import pandas as pd

    from infolevels import Hits

SCORES = (
    "auto or interaction: beyond a lower-order model of the whole table. For a group by itself: "
    "connected, gain, information, total-correlation, dual-total-correlation, s-information, "
    "o-information, redundancy or synergy."
)


def scan(
    file: File,
    *,
    order: Annotated[int, typer.Option(help="Variables in a group, besides the target.")] = 3,
    target: Annotated[str | None, typer.Option(help="Score each group with this column.")] = None,
    top: Annotated[
        int | None, typer.Option(help="How many groups to list.", show_default="20, or every hit")
    ] = None,
    max_p: Annotated[
        float | None, typer.Option(help="Also list every group with a lower family-wise p-value.")
    ] = None,
    min_distance: Annotated[int, variants("Leave out groups with two fewer bases apart.")] = 0,
    score: Annotated[str, typer.Option(help=SCORES)] = "auto",
    search: Annotated[str, typer.Option(help="exhaustive, beam or anneal.")] = "exhaustive",
    estimator: Estimator = "auto",
    device: Device = "auto",
    plot_table: Annotated[Path | None, results("Save a figure of the best group's cells.")] = None,
    plot_calibration: Annotated[Path | None, results("Save a Q-Q plot of the p-values.")] = None,
    conditioning: Conditioning,
    long_run: LongRun,
    outputs: Outputs,
    running: Running,
    table_file: TableFile,
    sampling: Sampling,
) -> None:
    """Find the groups of variables that interact most, with p-values for the whole search."""
    invocation = Invocation(
        outputs,
        [file, *conditioning.files],
        other_plots=[plot_table, plot_calibration],
        checkpoint=long_run.checkpoint,
    )
    roles = target, sampling.weights, sampling.groups
    table, given = conditioning.read(table_file, file, invocation, *roles)

    from infolevels import scan as find_groups

    with long_run.connected():
        hits = find_groups(
            table.frame,
            order=order,
            target=table.target(target),
            given=given,
            top=top,
            max_p=max_p,
            min_distance=min_distance,
            score=score,
            search=search,
            estimator=estimator,
            checkpoint=long_run.checkpoint,
            device=device,
            **sampling.keywords(table),
            **running.keywords(),
        )
    invocation.deliver(hits, lambda: _one_name_a_cell(hits))
    invocation.save_figure(hits.plot_table, plot_table)
    invocation.save_figure(hits.plot_calibration, plot_calibration)


def _one_name_a_cell(hits: "Hits") -> "pd.DataFrame":
    """The table of hits, with a column for each member of a group."""
    frame = hits.to_frame()
    variables = frame.pop("variables")
    for place in range(hits.order):
        frame.insert(place, f"variable_{place + 1}", [str(names[place]) for names in variables])
    if "positions" in frame:
        positions = frame.pop("positions")
        for place in range(hits.order):
            frame[f"position_{place + 1}"] = [own[place] for own in positions]
    return frame
