"""`infolevels time-course`."""

from collections.abc import Hashable
from typing import Annotated

import typer

from infolevels._core.errors import InputError, warn
from infolevels.cli.conditioning import Conditioning
from infolevels.cli.options import Running, Texts
from infolevels.cli.outputs import Invocation, Outputs
from infolevels.cli.table_options import File, Table, TableFile, kinds, testing
from infolevels.io.selection import matching

ESTIMATORS = "auto, or one of those of `orders` but neural. No p-value depends on it."
DRIFT = "Whether neighbouring trials are alike. By default that is tested."


def time_course(
    file: File,
    *,
    time: Annotated[
        str | None,
        typer.Option(help="The column of times in the trial.", show_default="each row's place"),
    ] = None,
    groups: Annotated[
        str | None, typer.Option(help="The column of trials.", show_default="as the file says")
    ] = None,
    target: Annotated[
        str | None, typer.Option(help="Follow the information about this column.")
    ] = None,
    max_order: Annotated[
        int | None, typer.Option(help="The highest order.", show_default="2 to 4")
    ] = None,
    estimator: Annotated[str, typer.Option(help=ESTIMATORS)] = "auto",
    exhaustive: Annotated[
        bool, typer.Option("--exhaustive", help="Use every subset, however long it takes.")
    ] = False,
    drift: Annotated[bool | None, testing(DRIFT)] = None,
    resamples: Annotated[int | None, testing("Flips of the trials' signs; 0 for none.")] = None,
    discrete: Annotated[Texts, kinds("This column or pattern holds labels. Repeatable.")] = None,
    continuous: Annotated[Texts, kinds("It holds measurements. Repeatable.")] = None,
    bins: Annotated[Texts, kinds("Quantile bins: N, or COLUMN=N, repeated.")] = None,
    conditioning: Conditioning,
    outputs: Outputs,
    running: Running,
    table_file: TableFile,
) -> None:
    """Show the dependence of each order at each time in the trial."""
    invocation = Invocation(outputs, [file, *conditioning.files])
    if table_file.bin is not None:
        _refuse_unless_binned_by(time, groups, table_file)
        time = groups = None
    table, given = conditioning.read(table_file, file, invocation, target, time, groups)
    time_column = table.column("time", time)
    if table_file.bin is not None:
        table, time_column = _with_times_of_bins(table, table_file.bin, table_file.window)

    import infolevels

    names = table.frame.columns.tolist()
    course = infolevels.time_course(
        table.frame,
        time=time_column,
        groups=table.column("groups", groups),
        target=table.target(target),
        given=given,
        max_order=max_order,
        drift=drift,
        estimator=estimator,
        exhaustive=exhaustive or None,
        n_resamples=resamples,
        discrete=matching("--discrete", discrete or [], names),
        continuous=matching("--continuous", continuous or [], names),
        bins=table.bins(bins or []),
        **running.keywords(),
    )
    invocation.deliver(course, course.to_frame)


def _refuse_unless_binned_by(time: str | None, groups: str | None, table_file: TableFile) -> None:
    """The reader finds the spikes' times and trials. Naming those same columns does no harm."""
    from infolevels.io.spikes import by_heading

    typed = table_file.spike_columns.split(",") if table_file.spike_columns else []
    for place, role, name in ((1, "time", time), (2, "trial", groups)):
        is_read = name in typed[place:] if typed else role in by_heading([name])
        if name is not None and not is_read:
            raise InputError(
                f"With --bin, the times and trials are those of the spikes. If {name!r} holds "
                "them, name it with --spike-columns UNIT,TIME,TRIAL."
            )


def _with_times_of_bins(
    table: Table, width: float, window: tuple[float, float] | None
) -> tuple[Table, Hashable]:
    """Each bin's start, as a level of the index, if the window says where the first one is."""
    import pandas as pd

    frame = table.frame
    if not isinstance(frame, pd.DataFrame) or frame.index.nlevels < 2:
        raise InputError(
            "The spikes have no trials. Name their column with --spike-columns UNIT,TIME,TRIAL."
        )
    if window is None:
        warn(
            "Times are the numbers of each trial's bins, from 0. With --window START STOP they "
            "are the bins' starts, in the file's own unit, and all trials have one span."
        )
        return Table(frame.rename_axis(index={"row": "bin"})), "bin"
    starts = (window[0] + width * frame.index.levels[1].to_numpy()).round(12) + 0.0
    index = frame.index.set_levels(starts, level=1).set_names("bin start", level=1)
    return Table(frame.set_axis(index)), "bin start"
