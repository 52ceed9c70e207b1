"""`infolevels compare`."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from infolevels.cli import options, tree_options
from infolevels.cli.terminal import note, print_json


def compare(
    a: Annotated[Path, typer.Argument(help="Newick, Nexus, Infomap, JSON, a table or a linkage.")],
    b: Annotated[Path, typer.Argument(help="Another hierarchy of the same elements.")],
    align: tree_options.Align = "auto",
    mean: Annotated[str, typer.Option(help="arithmetic, geometric, max or min.")] = "arithmetic",
    common: tree_options.Common = False,
    outgroup: tree_options.Outgroup = None,
    cut: tree_options.Cut = None,
    cut_heights: tree_options.CutHeights = None,
    permutations: Annotated[int, typer.Option(min=0, help="Relabellings for a p-value.")] = 0,
    tree_a: Annotated[int | None, options.reading("Which of A's trees, from 0.")] = None,
    tree_b: Annotated[int | None, options.reading("Which of B's trees, from 0.")] = None,
    format: tree_options.Format = None,
    labels: tree_options.Labels = None,
    levels: tree_options.Levels = None,
    element_column: tree_options.ElementColumn = None,
    header: options.Header = None,
    delimiter: options.Delimiter = None,
    json: options.Json = False,
    output: options.Output = None,
    by: Annotated[str, options.results("The rows of --output: level, node or element.")] = "level",
    plot: options.Plot = None,
    unit: options.UnitName = "nats",
    seed: options.Seed = options.DEFAULT_SEED,
    jobs: options.Jobs = None,
) -> None:
    """Show how far two hierarchies agree beyond chance, and where they differ."""
    from infolevels._core.options import choose
    from infolevels.analysis.compare import compare as compare_hierarchies
    from infolevels.cli.tree_tables import print_comparison
    from infolevels.io.trees.files import read_hierarchy

    reader = tree_options.Reader(
        outgroup, cut, cut_heights, format, labels, levels, element_column, header, delimiter
    )
    options.check_files(output, [plot], reader.inputs([a, b]))
    choose("--by", by, dict.fromkeys(["level", "node", "element"]))
    pair = []
    for path, index in ((a, tree_a), (b, tree_b)):
        pair.append(read_hierarchy(path, index=index, **reader.options()))
        note(f"Read {pair[-1].describe()} from {path.name}.")
    pair = reader.prepare(pair)

    run = partial(
        compare_hierarchies, *pair, mean=mean, common=common, n_permutations=permutations,
        unit=cast(Any, unit), n_jobs=jobs, rng=seed,
    )  # fmt: skip
    chosen = run(align=align)
    other = run(align="size" if chosen.align == "depth" else "depth")
    if json:
        print_json(
            chosen.to_dict() | {"alignments": {c.align: c.scores() for c in (chosen, other)}}
        )
    else:
        print_comparison(chosen, other)
    for line in chosen.notes:
        note(line)
    options.save_files(lambda: chosen.to_frame(by), output, chosen.plot, plot)
