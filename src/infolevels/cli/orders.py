"""`infolevels orders`."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer

from infolevels._core.errors import InputError
from infolevels.cli import options, table_options
from infolevels.cli.options import neural, reading
from infolevels.cli.terminal import note, print_json

ESTIMATORS = (
    "auto; plugin, miller-madow, grassberger, tapered, chao-shen or nsb to count; gaussian or "
    "copula for covariances; or neural."
)


def orders(
    file: table_options.File,
    target: Annotated[
        str | None, typer.Option(help="Decompose the information about this column.")
    ] = None,
    max_order: Annotated[
        int | None, typer.Option(help="The highest order.", show_default="as the data allow")
    ] = None,
    estimator: Annotated[str, typer.Option(help=ESTIMATORS)] = "auto",
    given: Annotated[
        str | None, typer.Option(help="Condition on this discrete stimulus or covariate.")
    ] = None,
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Count every subset, however long it takes.")
    ] = False,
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
    covariance: Annotated[
        bool, reading("The file is a covariance or correlation matrix.", "--covariance")
    ] = False,
    n_rows: Annotated[int | None, reading("How many rows that matrix came from.")] = None,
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

    if learning_curve is not None and estimator != "neural":
        raise InputError("--learning-curve is for --estimator neural only.")
    if n_rows is not None and not covariance:
        raise InputError("--n-rows is for --covariance only.")
    options.check_files(output, [plot, learning_curve], [file], checkpoint)
    table = table_options.Table.read(
        file, drop, variable_axis, transpose, array, delimiter, header, missing, square=covariance
    )
    profile = decompose(
        Covariance(table.frame, n_rows) if covariance else table.frame,
        target=table.column("target", target),
        given=table.column("--given", given),
        max_order=max_order,
        exhaustive=exhaustive or None,
        estimator=estimator,
        exact=exact,
        null=null,
        n_resamples=resamples,
        unit=cast(Any, unit),
        n_jobs=jobs,
        rng=seed,
        **table.roles(weights, groups, bins, discrete, continuous),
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
