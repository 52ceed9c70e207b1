"""Tables with a row per element, and either a column per level or one of lineage strings."""

from collections.abc import Hashable
from itertools import compress, pairwise

import numpy as np
import pandas as pd

from infolevels._core.errors import InputError, warn
from infolevels._core.phrases import counted, listing
from infolevels.data.trees import levels as coding
from infolevels.data.trees.elements import as_elements
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.data.trees.tree import Tree
from infolevels.io.options import HierarchyOptions
from infolevels.io.selection import matching
from infolevels.io.trees import table_columns
from infolevels.io.trees.default_levels import default_levels
from infolevels.io.trees.lineages import share_of_lineages, split_lineages


def from_table(
    table: pd.DataFrame, options: HierarchyOptions, *, is_metadata: bool
) -> tuple[Hierarchy, str, dict[Hashable, str]]:
    """The hierarchy, how the table was understood, and each column's role.

    `table` holds text. `is_metadata` says that it is known to hold more than levels.
    """
    patterns, element = options.levels, options.element_column
    has_header = any(isinstance(name, str) for name in table)
    table = table.rename(columns=str)
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].tolist()
        raise InputError(f"More than one column is named {listing(repeated)}. Rename them.")
    verbatim = matching("--verbatim", options.verbatim, list(table))
    table = table.astype(dict.fromkeys(verbatim, "category"))
    chosen = matching("level", patterns, list(table))
    shares = {name: share_of_lineages(table[name]) for name in chosen or table if name != element}
    lineages = [name for name, share in shares.items() if share > 0.5]
    element = table_columns.element_column(table, element, chosen or lineages)
    names = table.index if element is None else table[element]
    if names.isna().any():
        raise InputError(
            f"Row {names.isna().argmax() + 1:,} of the table has no name. Give it one."
        )

    roles: dict[Hashable, str] = {
        name: "names the elements" if name == element else "left out: not a level" for name in table
    }
    rest = [name for name in shares if name != element]
    words = [name for name in rest if not table_columns.is_numeric(table[name])]
    # A column holds lineages if most of its labels have separators. If it is the only column of
    # labels, any separator is enough.
    if len(words) == 1 and (words[0] in lineages or (rest == words and shares[words[0]])):
        hierarchy = Hierarchy.from_paths(split_lineages(table[words[0]]), names)
        return hierarchy, f"lineages in {words[0]!r}", roles | {words[0]: "lineages"}
    if lineages and len(chosen) < 2:
        raise InputError(
            f"{listing(lineages)} could be lineages, or levels among {listing(words)}. "
            "Name the one lineage column, or each level, with --levels."
        )
    columns = chosen or default_levels(table[rest], is_metadata=is_metadata)
    tree, columns = _tree(table[columns], ordered=len(patterns) > 1, guessed=not chosen)
    roles |= {name: f"level {depth}" for depth, name in enumerate(columns, 1)}
    headings = tuple(name if has_header else None for name in columns)
    hierarchy = Hierarchy(tree, as_elements(names, len(table)), level_names=headings)
    return hierarchy, f"levels {listing(columns)}", roles


def _tree(table: pd.DataFrame, *, ordered: bool, guessed: bool) -> tuple[Tree, list[str]]:
    """The tree, and the columns that are its levels, coarsest first.

    `ordered` says that the user gave the columns' order, and `guessed` that the user named none.
    """
    columns, n = list(table), len(table)
    levels = [coding.code_level(table[name]) for name in columns]
    if not ordered and coding.runs_finest_first(levels):
        levels, columns = levels[::-1], columns[::-1]
    if guessed:
        # A constant column is a level only at the top, as a kingdom is. Lower down it is dropped.
        same = [len(labels) == 1 and codes.min() == 0 for codes, labels in levels]
        kept = [not is_same or all(same[:depth]) for depth, is_same in enumerate(same)]
        levels, columns = list(compress(levels, kept)), list(compress(columns, kept))
    refined = [coding.strays(fine, coarse) for (coarse, _), (fine, _) in pairwise(levels)]
    if n_refined := int(np.any(refined, axis=0).sum()):
        warn(
            f"The levels {listing(columns, 3)} do not nest, so each was refined by those above. "
            f"That parted {counted(n_refined, 'element')} of {n:,} from most others with the same "
            "label."
        )
    return coding.tree_from_levels(levels, n), columns
