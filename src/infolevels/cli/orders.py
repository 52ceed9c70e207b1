"""`infolevels orders`."""

from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from infolevels._core.errors import InputError, unknown_name
from infolevels._core.phrases import counted, listing
from infolevels.cli import options
from infolevels.cli.options import columns, neural, reading, testing
from infolevels.cli.terminal import note, print_json

if TYPE_CHECKING:
    import pandas as pd

ESTIMATORS = (
    "auto; plugin, miller-madow, grassberger, tapered, chao-shen or nsb to count; gaussian or "
    "copula for covariances; or neural."
)
NULLS = (
    "permute: rows are independent. shift: they are series in time. trials: test beyond locking "
    "to the stimulus. auto: shift for groups or rows in time order."
)


def orders(
    file: Annotated[Path, typer.Argument(help="CSV or TSV (also gzipped), .npy or MAT.")],
    target: Annotated[
        str | None, typer.Option(help="Decompose the information about this column.")
    ] = None,
    max_order: Annotated[
        int | None, typer.Option(help="The highest order.", show_default="as the data allow")
    ] = None,
    estimator: Annotated[str, typer.Option(help=ESTIMATORS)] = "auto",
    exact: Annotated[
        bool, typer.Option("--exact", help="The rows are the whole distribution, not samples.")
    ] = False,
    weights: Annotated[
        str | None, typer.Option(help="The column of row counts or, with --exact, probabilities.")
    ] = None,
    given: Annotated[
        str | None, typer.Option(help="Condition on this discrete stimulus or covariate.")
    ] = None,
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Count every subset, however long it takes.")
    ] = False,
    groups: Annotated[str | None, testing("The column of trials or subjects, kept whole.")] = None,
    null: Annotated[str, testing(NULLS)] = "auto",
    resamples: Annotated[int | None, testing("Surrogates a test; 0 for no tests.")] = None,
    bins: Annotated[list[str] | None, columns("Quantile bins: N, or COLUMN=N, repeated.")] = None,
    discrete: Annotated[list[str] | None, columns("Its values are labels. Repeatable.")] = None,
    continuous: Annotated[list[str] | None, columns("It is a measurement. Repeatable.")] = None,
    covariance: Annotated[
        bool, reading("The file is a covariance or correlation matrix.", "--covariance")
    ] = False,
    n_rows: Annotated[int | None, reading("How many rows that matrix came from.")] = None,
    drop: Annotated[list[str] | None, reading("Leave out this column. Repeatable.")] = None,
    variable_axis: Annotated[int | None, reading("The axis of the variables, from 0.")] = None,
    transpose: Annotated[bool, reading("There is one row per variable.", "--transpose")] = False,
    array: Annotated[str | None, reading("Which array of a MAT file to read.")] = None,
    delimiter: options.Delimiter = None,
    header: options.Header = None,
    missing: Annotated[list[str] | None, reading("A text for no value. Repeatable.")] = None,
    likelihood: Annotated[str, neural("For continuous columns: flow or gaussian.")] = "flow",
    effort: Annotated[float, neural("Multiplies how long the networks train.")] = 1.0,
    time_limit: Annotated[float | None, neural("Seconds, roughly. By default 1100.")] = None,
    checkpoint: Annotated[Path | None, neural("Save progress here, and resume from it.")] = None,
    device: Annotated[str, neural("A PyTorch device. auto is a GPU if there is one.")] = "auto",
    learning_curve: Annotated[Path | None, neural("Save a figure of the training.")] = None,
    json: options.Json = False,
    output: options.Output = None,
    plot: options.Plot = None,
    unit: options.UnitName = "nats",
    seed: options.Seed = options.DEFAULT_SEED,
    jobs: options.Jobs = None,
) -> None:
    """Show how much of a table's dependence sits at each interaction order."""
    from infolevels.analysis.decompose import decompose
    from infolevels.cli.profile_table import print_profile
    from infolevels.data.covariance import Covariance
    from infolevels.io.tables import read_table

    if learning_curve is not None and estimator != "neural":
        raise InputError("--learning-curve is for --estimator neural only.")
    if n_rows is not None and not covariance:
        raise InputError("--n-rows is for --covariance only.")
    options.check_files(output, [plot, learning_curve], [file], checkpoint)
    table = read_table(
        file,
        variable_axis=variable_axis,
        transpose=transpose,
        array=array,
        delimiter=delimiter,
        header=header,
        missing=missing or (),
    )
    size = f"{counted(len(table), 'row')} of {counted(table.shape[1], 'column')}"
    note(f"Read {size} from {file.name}: {listing(list(table.columns), 4)}.")
    kept = ~table.columns.isin([_column(table, "--drop", name) for name in drop or ()])
    table = table.loc[kept if covariance and len(table) == len(kept) else slice(None), kept]
    profile = decompose(
        Covariance(table, n_rows) if covariance else table,
        target=None if target is None else _column(table, "target", target),
        max_order=max_order,
        estimator=estimator,
        exact=exact,
        weights=None if weights is None else _column(table, "weights", weights),
        groups=None if groups is None else _column(table, "groups", groups),
        given=None if given is None else _column(table, "--given", given),
        null=null,
        bins=_bins(table, bins or []),
        discrete=[_column(table, "--discrete", name) for name in discrete or ()],
        continuous=[_column(table, "--continuous", name) for name in continuous or ()],
        exhaustive=exhaustive or None,
        n_resamples=resamples,
        unit=cast(Any, unit),
        n_jobs=jobs,
        rng=seed,
        likelihood=likelihood,
        effort=effort,
        time_limit=time_limit,
        checkpoint=checkpoint,
        device=device,
    )
    if json:
        print_json(profile.to_dict())
    else:
        print_profile(profile)
    for line in profile.notes:
        note(line)
    options.save_files(profile.to_frame, output, profile.plot, plot)
    options.save_figure(profile.plot_learning_curve, learning_curve)


def _bins(table: "pd.DataFrame", typed: list[str]) -> int | dict[Hashable, int] | None:
    parts = [text.rpartition("=") for text in typed]
    if not all(n_bins.isdecimal() and (name or len(parts) == 1) for name, _, n_bins in parts):
        raise InputError("--bins takes one whole number, or COLUMN=NUMBER for each column.")
    if len(parts) == 1 and not parts[0][0]:
        return int(parts[0][2])
    return {_column(table, "--bins", name): int(n_bins) for name, _, n_bins in parts} or None


def _column(table: "pd.DataFrame", role: str, typed: str) -> Hashable:
    """The column that the user means. Unnamed columns are numbers, but arguments are text."""
    names = {str(name): name for name in table.columns}
    if typed not in names:
        raise unknown_name(f"{role} column", typed, list(table.columns))
    return names[typed]
