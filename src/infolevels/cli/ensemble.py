"""`infolevels ensemble`."""

from pathlib import Path
from typing import Annotated, Any, cast

import typer

from infolevels.cli.options import LongRun, Running, results
from infolevels.cli.outputs import Invocation, Outputs
from infolevels.cli.tree_options import Matching, TreeFiles


def ensemble(
    files: Annotated[list[Path], typer.Argument(help="Files of one or many hierarchies each.")],
    *,
    by: Annotated[str, results("The rows of --output: hierarchy or node.")] = "hierarchy",
    matching: Matching,
    long_run: LongRun,
    outputs: Outputs,
    running: Running,
    tree_files: TreeFiles,
) -> None:
    """Find the most central of many hierarchies, and how firm each of its nodes is."""
    invocation = Invocation(outputs, tree_files.inputs(files), checkpoint=long_run.checkpoint)

    from infolevels import ensemble as make_ensemble
    from infolevels._core.options import choose

    by_node = choose("--by", by, {"hierarchy": False, "node": True})
    hierarchies, sources = [], []
    for path, found in zip(files, tree_files.read(files, invocation), strict=True):
        name = invocation.names[path]
        hierarchies += found
        sources += [f"{name} [{i}]" for i in range(len(found))] if len(found) > 1 else [name]

    with long_run.connected():
        group = make_ensemble(
            matching.prepare(hierarchies),
            align=matching.align,
            common=matching.common,
            unit=cast(Any, running.unit),
            n_jobs=running.jobs,
            checkpoint=long_run.checkpoint,
        )
    invocation.deliver(
        group,
        group.node_statistics if by_node else lambda: group.to_frame().assign(source=sources),
        summary=group.summary(names=sources),
        more_json={"sources": sources},
    )
