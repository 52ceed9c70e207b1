"""`infolevels contrast`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from infolevels._core.errors import InputError
from infolevels.cli.options import Running, Texts, panel, results
from infolevels.cli.outputs import Invocation, Outputs
from infolevels.cli.table_options import Estimator, Sampling, Table, TableFile, Transfer
from infolevels.io.output import write_table

MEASURES = (
    "orders, total-correlation, dual-total-correlation, o-information, s-information, "
    "tse-complexity, entropy or, with a target, mutual-information."
)
sides = panel("The two sides")


def contrast(
    files: Annotated[
        list[Path], typer.Argument(help="One long table, or a file a subject.", readable=False)
    ],
    *,
    by: Annotated[
        str, sides("The column of the condition or group; or folder or file, for the files' own.")
    ],
    subject: Annotated[
        str | None, sides("The column of subjects.", show_default="each file")
    ] = None,
    paired: Annotated[bool, sides("The same subjects are on both sides.", "--paired")] = False,
    between: Annotated[
        tuple[str, str] | None, sides("Which two of its values, in order.", metavar="A B")
    ] = None,
    extremes: Annotated[
        float | None, sides("Of a number, compare this share at each end.", show_default="0.25")
    ] = None,
    measure: Annotated[str, typer.Option(help=MEASURES)] = "orders",
    target: Annotated[
        str | None, typer.Option(help="Compare the information about this column, or A,B.")
    ] = None,
    given: Annotated[Texts, typer.Option(help="Condition on this column. Repeatable.")] = None,
    max_order: Annotated[
        int | None, typer.Option(help="The highest order.", show_default="as the data allow")
    ] = None,
    estimator: Estimator = "auto",
    output_subjects: Annotated[
        Path | None, results("Save each subject's values as .csv or .tsv.")
    ] = None,
    outputs: Outputs,
    running: Running,
    table_file: TableFile,
    sampling: Sampling,
    transfer: Transfer,
) -> None:
    """Test whether two conditions or groups differ, by order, by variable or in a measure."""
    if len({file.resolve() for file in files}) < len(files):
        raise InputError("A file is given twice, and would count as two subjects.")
    invocation = Invocation(outputs, files, other_tables=[output_subjects])
    roles = by, subject, target, sampling.weights, sampling.groups, *(given or [])
    frames = {file: table_file.read(file, invocation, *roles).frame for file in files}

    import infolevels
    from infolevels.io.conditions import divided

    found = divided(frames, by=by, subject=subject, between=between, extremes=extremes)
    table = Table(next(iter(found.a.values())))
    difference = infolevels.contrast(
        found.a,
        found.b,
        measure,
        paired=found.checked_pairing(paired),
        names=found.names,
        target=table.target(target),
        given=table.covariates(given or []),
        max_order=max_order,
        estimator=estimator,
        **sampling.keywords(table),
        **running.keywords(),
        **asdict(transfer),
    )
    invocation.deliver(difference, difference.to_frame)
    if output_subjects is not None:
        write_table(difference.by_subject(), output_subjects)
