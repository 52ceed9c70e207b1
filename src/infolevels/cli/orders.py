"""`infolevels orders`."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated

import typer

from infolevels._core.errors import InputError
from infolevels.cli.conditioning import Conditioning
from infolevels.cli.options import Device, LongRun, Running, panel, reading
from infolevels.cli.outputs import Invocation, Outputs
from infolevels.cli.table_options import File, Sampling, Table, TableFile, Transfer
from infolevels.io.selection import Selection

ESTIMATORS = (
    "auto; plugin, miller-madow, grassberger, tapered, chao-shen or nsb to count; gaussian or "
    "copula for covariances; or neural."
)
neural = panel("With --estimator neural")


@dataclass(frozen=True)
class Training:
    likelihood: Annotated[str, neural("For continuous columns: flow or gaussian.")] = "flow"
    effort: Annotated[float, neural("Multiplies how long the networks train.")] = 1.0
    time_limit: Annotated[float | None, neural("Seconds, roughly. By default 1100.")] = None


def orders(
    file: File,
    *,
    target: Annotated[
        str | None, typer.Option(help="Decompose the information about this column, or A,B.")
    ] = None,
    max_order: Annotated[
        int | None, typer.Option(help="The highest order.", show_default="as the data allow")
    ] = None,
    estimator: Annotated[str, typer.Option(help=ESTIMATORS)] = "auto",
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Count every subset, however long it takes.")
    ] = False,
    covariance: Annotated[
        bool, reading("The file is a covariance or correlation matrix.", "--covariance")
    ] = False,
    n_rows: Annotated[int | None, reading("How many rows that matrix came from.")] = None,
    held_out: Annotated[
        str | None, neural("The column that marks the scored rows: 1 or 0, or train, valid, test.")
    ] = None,
    learning_curve: Annotated[Path | None, neural("Save a figure of the training.")] = None,
    device: Device = "auto",
    conditioning: Conditioning,
    long_run: LongRun,
    outputs: Outputs,
    running: Running,
    table_file: TableFile,
    sampling: Sampling,
    training: Training,
    transfer: Transfer,
) -> None:
    """Show how much of a table's dependence sits at each interaction order."""
    if learning_curve is not None and estimator != "neural":
        raise InputError("--learning-curve is for --estimator neural only.")
    if long_run.scheduler is not None and estimator == "neural":
        raise InputError("Networks train on one machine. Leave out --scheduler.")
    if n_rows is not None and not covariance:
        raise InputError("--n-rows is for --covariance only.")
    invocation = Invocation(
        outputs,
        [file, *conditioning.files],
        other_plots=[learning_curve],
        checkpoint=long_run.checkpoint,
    )
    if covariance:
        if conditioning != Conditioning():
            raise InputError("A covariance matrix has no rows, so it takes no covariates.")
        table, given = _square_matrix(table_file, file, invocation, target), None
    else:
        roles = target, sampling.weights, sampling.groups, held_out
        table, given = conditioning.read(table_file, file, invocation, *roles)

    from infolevels import Covariance, decompose

    with long_run.connected():
        profile = decompose(
            Covariance(table.frame, n_rows) if covariance else table.frame,
            target=table.target(target),
            given=given,
            held_out=table.column("held-out", held_out),
            max_order=max_order,
            exhaustive=exhaustive or None,
            estimator=estimator,
            checkpoint=long_run.checkpoint,
            device=device,
            **sampling.keywords(table),
            **running.keywords(),
            **asdict(training),
            **asdict(transfer),
        )
    invocation.deliver(profile, profile.to_frame)
    invocation.save_figure(profile.plot_learning_curve, learning_curve)


def _square_matrix(
    options: TableFile, file: Path, invocation: Invocation, target: str | None
) -> Table:
    """Read a covariance matrix. --keep and --drop apply to its rows as well as its columns."""
    from pandas import DataFrame

    matrix = replace(options, keep=None, drop=None).read(file, invocation).frame
    if not isinstance(matrix, DataFrame):
        raise InputError("That file holds genotypes. Leave out --covariance.")
    selection = Selection(
        keep=options.keep or [], drop=options.drop or [], needed=[target] if target else []
    )
    kept = selection.flags(matrix.columns.tolist())
    return Table(matrix.loc[kept if len(matrix) == len(kept) else slice(None), kept])
