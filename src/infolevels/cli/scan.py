"""`infolevels scan`."""

from typing import TYPE_CHECKING, Annotated

import typer

from infolevels.cli.options import Device, LongRun, Running
from infolevels.cli.outputs import Invocation, Outputs
from infolevels.cli.table_options import Estimator, File, Sampling, TableFile

if TYPE_CHECKING:
    import pandas as pd

    from infolevels import Hits

SCORES = (
    "auto, connected, gain, information, total-correlation, dual-total-correlation, "
    "s-information, o-information, redundancy or synergy."
)


def scan(
    file: File,
    *,
    order: Annotated[int, typer.Option(help="Variables in a group, besides the target.")] = 3,
    target: Annotated[str | None, typer.Option(help="Score each group with this column.")] = None,
    top: Annotated[int, typer.Option(help="How many groups to list.")] = 20,
    score: Annotated[str, typer.Option(help=SCORES)] = "auto",
    search: Annotated[str, typer.Option(help="exhaustive, beam or anneal.")] = "exhaustive",
    estimator: Estimator = "auto",
    device: Device = "auto",
    long_run: LongRun,
    outputs: Outputs,
    running: Running,
    table_file: TableFile,
    sampling: Sampling,
) -> None:
    """Find the groups of variables that interact most, with p-values for the whole search."""
    invocation = Invocation(outputs, [file], checkpoint=long_run.checkpoint)
    table = table_file.read(file, invocation, target, sampling.weights, sampling.groups)

    from infolevels import scan as find_groups

    with long_run.connected():
        hits = find_groups(
            table.frame,
            order=order,
            target=table.column("target", target),
            top=top,
            score=score,
            search=search,
            estimator=estimator,
            checkpoint=long_run.checkpoint,
            device=device,
            **sampling.keywords(table),
            **running.keywords(),
        )
    invocation.deliver(hits, lambda: _one_name_a_cell(hits))


def _one_name_a_cell(hits: "Hits") -> "pd.DataFrame":
    """The table of hits, with a column for each member of a group."""
    frame = hits.to_frame()
    variables = frame.pop("variables")
    for place in range(hits.order):
        frame.insert(place, f"variable_{place + 1}", [str(names[place]) for names in variables])
    return frame
