"""`infolevels measures`."""

from dataclasses import asdict
from typing import Annotated

import typer

from infolevels.cli.conditioning import Conditioning
from infolevels.cli.options import Running
from infolevels.cli.outputs import Invocation, Outputs
from infolevels.cli.table_options import Estimator, File, Sampling, TableFile, Transfer


def measures(
    file: File,
    *,
    target: Annotated[
        str | None, typer.Option(help="Give the information about this column, or A,B.")
    ] = None,
    estimator: Estimator = "auto",
    conditioning: Conditioning,
    outputs: Outputs,
    running: Running,
    table_file: TableFile,
    sampling: Sampling,
    transfer: Transfer,
) -> None:
    """Give the total correlation, the O-information and their kin, with intervals."""
    invocation = Invocation(outputs, [file, *conditioning.files])
    table, given = conditioning.read(
        table_file, file, invocation, target, sampling.weights, sampling.groups
    )

    import infolevels

    found = infolevels.measures(
        table.frame,
        target=table.target(target),
        given=given,
        estimator=estimator,
        **sampling.keywords(table),
        **running.keywords(),
        **asdict(transfer),
    )
    invocation.deliver(found, found.to_frame)
