"""`infolevels tree`."""

from typing import Annotated

import typer

from infolevels.cli.conditioning import Conditioning
from infolevels.cli.options import Running
from infolevels.cli.outputs import NEWICK_SUFFIXES, Invocation, Outputs
from infolevels.cli.table_options import Estimator, File, Sampling, TableFile
from infolevels.report.summary import joined


def tree(
    file: File,
    *,
    max_order: Annotated[
        int | None, typer.Option(help="The largest group looked for.", show_default="3 to 5")
    ] = None,
    estimator: Estimator = "auto",
    conditioning: Conditioning,
    outputs: Outputs,
    running: Running,
    table_file: TableFile,
    sampling: Sampling,
) -> None:
    """Cluster a table's variables by their dependence, higher-order dependence included.

    --output saves the tree as Newick if the name ends in .nwk, and otherwise a table of its nodes.
    """
    invocation = Invocation(outputs, [file, *conditioning.files], table_suffixes=NEWICK_SUFFIXES)
    roles = None, sampling.weights, sampling.groups
    table, given = conditioning.read(table_file, file, invocation, *roles)

    from infolevels import variable_tree

    found = variable_tree(
        table.frame,
        max_order=max_order,
        given=given,
        estimator=estimator,
        **sampling.keywords(table),
        **running.keywords(),
    )
    if outputs.output is not None and outputs.output.suffix.lower() in NEWICK_SUFFIXES:
        invocation.deliver(found, found.to_newick)
    else:
        nodes = found.node_statistics()
        invocation.deliver(found, lambda: nodes.assign(variables=nodes["variables"].map(joined)))
