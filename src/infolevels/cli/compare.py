"""`infolevels compare`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from infolevels.cli.options import Running, Texts, reading, results
from infolevels.cli.outputs import Invocation, Outputs
from infolevels.cli.tree_options import Matching, TreeFiles


def compare(
    a: Annotated[Path, typer.Argument(help="Newick, Nexus, Infomap, JSON, a table or a linkage.")],
    b: Annotated[Path, typer.Argument(help="Another hierarchy of the same elements.")],
    *,
    mean: Annotated[str, typer.Option(help="arithmetic, geometric, max or min.")] = "arithmetic",
    permutations: Annotated[int, typer.Option(min=0, help="Relabellings for a p-value.")] = 0,
    by: Annotated[str, results("The rows of --output: level, node, element or match.")] = "level",
    tree_a: Annotated[int | None, reading("Which of A's trees, from 0.")] = None,
    tree_b: Annotated[int | None, reading("Which of B's trees, from 0.")] = None,
    levels_a: Annotated[Texts, reading("As --levels, for A alone.")] = None,
    levels_b: Annotated[Texts, reading("As --levels, for B alone.")] = None,
    matching: Matching,
    outputs: Outputs,
    running: Running,
    tree_files: TreeFiles,
) -> None:
    """Show how far two hierarchies agree beyond chance, and where they differ."""
    invocation = Invocation(outputs, tree_files.inputs([a, b]))

    from infolevels import compare as compare_hierarchies
    from infolevels._core.options import choose
    from infolevels.io.trees.files import one_of

    choose("--by", by, dict.fromkeys(["level", "node", "element", "match"]))
    own = [{"levels": levels} if levels else {} for levels in (levels_a, levels_b)]
    in_a, in_b = tree_files.read([a, b], invocation, *own)
    pair = matching.prepare([one_of(in_a, tree_a, a.name), one_of(in_b, tree_b, b.name)])
    run = partial(
        compare_hierarchies,
        *pair,
        mean=mean,
        rooted=matching.rooted,
        common=matching.common,
        n_permutations=permutations,
        **running.keywords(),
    )
    chosen = run(align=matching.align)
    others = [run(align=align) for align in ("depth", "size") if align != chosen.align]
    invocation.deliver(
        chosen,
        lambda: chosen.to_frame(by),
        summary=chosen.summary(beside=others),
        more_json={"alignments": {c.align: c.scores() for c in (chosen, *others)}},
    )
