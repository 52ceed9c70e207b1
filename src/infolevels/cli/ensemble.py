"""`infolevels ensemble`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from infolevels._core.errors import InputError
from infolevels.cli.options import LongRun, Running, reading, results
from infolevels.cli.outputs import NEWICK_SUFFIXES, Invocation, Outputs
from infolevels.cli.tree_options import Matching, TreeFiles


def ensemble(
    files: Annotated[list[Path], typer.Argument(help="Files of one or many hierarchies each.")],
    *,
    burn_in: Annotated[
        float, reading("The share of each file's trees to drop from its start.")
    ] = 0,
    threshold: Annotated[
        float, results("The support that a consensus in --output needs; 0 for the greedy one.")
    ] = 0.5,
    by: Annotated[str, results("The rows of --output: hierarchy, node or element.")] = "hierarchy",
    matching: Matching,
    long_run: LongRun,
    outputs: Outputs,
    running: Running,
    tree_files: TreeFiles,
) -> None:
    """Find the most central of many hierarchies, their consensus, and the support of each group."""
    invocation = Invocation(
        outputs,
        tree_files.inputs(files),
        table_suffixes=NEWICK_SUFFIXES,
        checkpoint=long_run.checkpoint,
    )

    from infolevels import ensemble as make_ensemble
    from infolevels._core.options import choose

    choose("--by", by, dict.fromkeys(["hierarchy", "node", "element"]))
    is_newick = outputs.output is not None and outputs.output.suffix.lower() in NEWICK_SUFFIXES
    if not 0 <= threshold <= 1 or (threshold != 0.5 and not is_newick):
        raise InputError(
            "--threshold is a share from 0 to 1, for a consensus in --output FILE.nwk."
        )
    by_file = tree_files.read(files, invocation, *[{"burn_in": burn_in or None}] * len(files))
    hierarchies = [hierarchy for found in by_file for hierarchy in found]
    names = [hierarchy.name for hierarchy in hierarchies]

    with long_run.connected():
        group = make_ensemble(
            matching.prepare(hierarchies),
            align=matching.align,
            rooted=matching.rooted,
            common=matching.common,
            unit=cast(Any, running.unit),
            n_jobs=running.jobs,
            progress=running.progress,
            checkpoint=long_run.checkpoint,
        )
    tables: dict[str, Callable[[], Any]] = {
        "hierarchy": lambda: group.to_frame().assign(source=names).join(group.coordinates()),
        "node": group.node_statistics,
        "element": lambda: group.instability().to_frame(),
    }
    invocation.deliver(
        group,
        (lambda: group.consensus(threshold).to_newick()) if is_newick else tables[by],
        more_json={"sources": names},
    )
