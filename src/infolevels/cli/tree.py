"""`infolevels tree`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from infolevels._core.files import replacing
from infolevels.cli import options, table_options
from infolevels.cli.terminal import note, print_json, print_line

if TYPE_CHECKING:
    from infolevels.search.variable_tree import VariableTree

NEWICK_SUFFIXES = (".nwk", ".newick")
MAX_INDENT = 30


def tree(
    file: table_options.File,
    max_order: Annotated[
        int | None, typer.Option(help="The largest group looked for.", show_default="3 to 5")
    ] = None,
    estimator: table_options.Estimator = "auto",
    exact: table_options.Exact = False,
    weights: table_options.Weights = None,
    groups: table_options.Groups = None,
    null: table_options.Null = "auto",
    resamples: Annotated[int | None, options.testing("Resampled trees; 50 by default.")] = None,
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
    json: options.Json = False,
    output: Annotated[
        Path | None, options.results("Save the tree as .nwk, or its nodes as .csv.")
    ] = None,
    plot: options.Plot = None,
    unit: options.UnitName = "nats",
    seed: options.Seed = options.DEFAULT_SEED,
    jobs: options.Jobs = None,
) -> None:
    """Cluster a table's variables by their dependence, higher-order dependence included."""
    from infolevels.analysis.variable_tree import variable_tree

    options.check_files(output, [plot], [file], other_suffixes=NEWICK_SUFFIXES)
    table = table_options.Table.read(
        file, drop, variable_axis, transpose, array, delimiter, header, missing
    )
    found = variable_tree(
        table.frame,
        max_order=max_order,
        estimator=estimator,
        exact=exact,
        null=null,
        n_resamples=resamples,
        unit=cast(Any, unit),
        n_jobs=jobs,
        rng=seed,
        **table.roles(weights, groups, bins, discrete, continuous),
    )
    if json:
        print_json(found.to_dict())
    else:
        _print_tree(found)
    for line in found.notes:
        note(line)
    if output is not None and output.suffix.lower() in NEWICK_SUFFIXES:
        with replacing(output) as draft:
            draft.write_text(f"{found.to_newick()}\n", encoding="utf-8")
        output = None
    nodes = found.node_statistics()
    nodes["variables"] = [", ".join(map(str, names)) for names in nodes["variables"]]
    options.save_files(lambda: nodes, output, found.plot, plot)


def _print_tree(found: "VariableTree") -> None:
    """One line an inner node, with the variables that join it directly."""
    nodes = found.node_statistics()
    joining = nodes[nodes["is_leaf"]].groupby("parent")["variables"].sum()
    print_line(found.describe())
    print_line("")
    print_line("Support  Each group, above the groups within it")
    for node in nodes[~nodes["is_leaf"]].itertuples():
        support = "" if math.isnan(node.support) or not node.depth else f"{node.support:.2f}"
        names = ", ".join(map(str, joining.get(node.Index, ())))
        print_line(f"{support:>7}  {'| ' * min(node.depth, MAX_INDENT)}+ {names}".rstrip())
