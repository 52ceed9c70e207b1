"""`infolevels explain`."""

from pathlib import Path
from typing import Annotated

import typer

from infolevels.cli.conditioning import Conditioning
from infolevels.cli.options import Device, Running, long_runs
from infolevels.cli.outputs import Invocation, Outputs
from infolevels.cli.table_options import File, RowsAndColumns, TableFile

ORDER_IN_TIME = "permute: rows are independent. shift: they are series in time. auto: as they look."


def explain(
    file: File,
    *,
    target: Annotated[
        str | None, typer.Option(help="Explain the information about this column.")
    ] = None,
    max_order: Annotated[
        int | None, typer.Option(help="The highest order.", show_default="the last that is found")
    ] = None,
    null: Annotated[str, typer.Option(help=ORDER_IN_TIME)] = "auto",
    effort: Annotated[float, long_runs("Multiplies how long it searches and trains.")] = 1.0,
    time_limit: Annotated[float | None, long_runs("Seconds, roughly. By default 1100.")] = None,
    checkpoint: Annotated[Path | None, long_runs("Save networks here, and resume from it.")] = None,
    device: Device = "auto",
    conditioning: Conditioning,
    outputs: Outputs,
    running: Running,
    table_file: TableFile,
    roles: RowsAndColumns,
) -> None:
    """Show how much of the dependence pairs explain, how much triples, and so on."""
    invocation = Invocation(outputs, [file, *conditioning.files], checkpoint=checkpoint)
    table, given = conditioning.read(
        table_file, file, invocation, target, roles.weights, roles.groups
    )

    import infolevels

    explained = infolevels.explain(
        table.frame,
        target=table.target(target),
        given=given,
        max_order=max_order,
        null=null,
        effort=effort,
        time_limit=time_limit,
        checkpoint=checkpoint,
        device=device,
        **roles.keywords(table),
        **running.keywords(),
    )
    invocation.deliver(explained, explained.to_frame)
