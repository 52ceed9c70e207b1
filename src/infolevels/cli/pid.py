"""`infolevels pid`."""

from typing import TYPE_CHECKING, Annotated

import typer

from infolevels.cli.conditioning import Conditioning
from infolevels.cli.options import Running, Texts
from infolevels.cli.outputs import Invocation, Outputs
from infolevels.cli.table_options import Estimator, File, Sampling, TableFile
from infolevels.io.selection import matching

if TYPE_CHECKING:
    import pandas as pd

    from infolevels import PartialInformation

MEASURES = "broja, imin or mmi. auto: broja, or for the gaussian and copula estimators, mmi."


def pid(
    file: File,
    *,
    target: Annotated[str, typer.Option(help="Divide the information about this column.")],
    source: Annotated[
        Texts,
        typer.Option(help="Pair only this column or pattern. Repeatable.", show_default="all"),
    ] = None,
    measure: Annotated[str, typer.Option(help=MEASURES)] = "auto",
    estimator: Estimator = "auto",
    conditioning: Conditioning,
    outputs: Outputs,
    running: Running,
    table_file: TableFile,
    sampling: Sampling,
) -> None:
    """Divide what each pair of columns tells about a target: redundant, unique or synergistic."""
    invocation = Invocation(outputs, [file, *conditioning.files])
    roles = target, sampling.weights, sampling.groups
    table, given = conditioning.read(table_file, file, invocation, *roles)
    taken = {*roles, *map(str, given or [])}
    # A pattern passes over the columns that have other roles. Naming one is an error.
    names = [n for n in table.frame.columns if str(n) not in taken or str(n) in (source or [])]
    sources = [name for typed in source or [] for name in matching("--source", [typed], names)]

    import infolevels

    found = infolevels.pid(
        table.frame,
        target=table.target(target),
        sources=list(dict.fromkeys(sources)) or None,
        measure=measure,
        given=given,
        estimator=estimator,
        **sampling.keywords(table),
        **running.keywords(),
    )
    invocation.deliver(found, lambda: _one_name_a_cell(found))


def _one_name_a_cell(found: "PartialInformation") -> "pd.DataFrame":
    frame = found.to_frame()
    pairs = frame.pop("variables")
    for place in range(2):
        frame.insert(place, f"variable_{place + 1}", [str(pair[place]) for pair in pairs])
    return frame
