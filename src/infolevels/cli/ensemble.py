"""`infolevels ensemble`."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer

from infolevels._core.phrases import counted
from infolevels.cli import options, tree_options
from infolevels.cli.terminal import note, print_json


def ensemble(
    files: Annotated[list[Path], typer.Argument(help="Files of one or many hierarchies each.")],
    align: tree_options.Align = "auto",
    common: tree_options.Common = False,
    outgroup: tree_options.Outgroup = None,
    cut: tree_options.Cut = None,
    cut_heights: tree_options.CutHeights = None,
    format: tree_options.Format = None,
    labels: tree_options.Labels = None,
    levels: tree_options.Levels = None,
    element_column: tree_options.ElementColumn = None,
    header: options.Header = None,
    delimiter: options.Delimiter = None,
    json: options.Json = False,
    output: options.Output = None,
    by: Annotated[str, options.results("The rows of --output: hierarchy or node.")] = "hierarchy",
    plot: options.Plot = None,
    unit: options.UnitName = "nats",
    seed: Annotated[int, typer.Option(help="Has no effect: nothing here is sampled.")] = 0,
    jobs: options.Jobs = None,
) -> None:
    """Find the most central of many hierarchies, and how firm each of its nodes is."""
    from infolevels._core.options import choose
    from infolevels.analysis.ensemble import ensemble as make_ensemble
    from infolevels.cli.tree_tables import print_ensemble
    from infolevels.io.trees.files import read_hierarchies

    reader = tree_options.Reader(
        outgroup, cut, cut_heights, format, labels, levels, element_column, header, delimiter
    )
    options.check_files(output, [plot], reader.inputs(files))
    by_node = choose("--by", by, {"hierarchy": False, "node": True})
    hierarchies, sources = [], []
    for path in files:
        found = read_hierarchies(path, **reader.options())
        note(f"Read {counted(len(found), 'tree')} from {path.name}.")
        hierarchies += found
        sources += [
            f"{path.name} [{i}]" if len(found) > 1 else str(path) for i in range(len(found))
        ]

    group = make_ensemble(
        reader.prepare(hierarchies), align=align, common=common, unit=cast(Any, unit), n_jobs=jobs
    )
    if json:
        print_json(group.to_dict() | {"sources": sources})
    else:
        print_ensemble(group, sources)
    for line in group.notes:
        note(line)
    table = group.node_statistics() if by_node else group.to_frame().assign(source=sources)
    options.save_files(lambda: table, output, group.plot, plot)
