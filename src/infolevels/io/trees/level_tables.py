"""Tables with a row per element, and either a column per level or one of lineage strings."""

from collections.abc import Hashable, Sequence
from itertools import compress, pairwise

import numpy as np
import pandas as pd

from infolevels._core.errors import InputError, warn
from infolevels._core.phrases import counted, listing
from infolevels.data.trees import levels as coding
from infolevels.data.trees.elements import as_elements
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.data.trees.tree import Tree
from infolevels.io.selection import matching
from infolevels.io.text.slips import warn_of_near_copies
from infolevels.io.trees import table_columns
from infolevels.io.trees.lineages import UNNAMED, share_of_lineages, split_lineages

# With fewer rows, a true level can have nearly as many labels as rows, as a measurement does.
MIN_ROWS_TO_TELL_COUNTS = 50


def from_table(
    table: pd.DataFrame, patterns: Sequence[str], element: str | None
) -> tuple[Hierarchy, str, dict[Hashable, str]]:
    """The hierarchy, how the table was understood, and each column's role.

    `table` holds text. `patterns` choose its levels, and `element` its column of names.
    """
    table = table.rename(columns=str)
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].tolist()
        raise InputError(f"More than one column is named {listing(repeated)}. Rename them.")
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
    columns = chosen or table_columns.default_levels(table[rest])
    tree, columns = _tree(table[columns], ordered=len(patterns) > 1, guessed=not chosen)
    roles |= {name: f"level {depth}" for depth, name in enumerate(columns, 1)}
    return Hierarchy(tree, as_elements(names, len(table))), f"levels {listing(columns)}", roles


def _tree(table: pd.DataFrame, *, ordered: bool, guessed: bool) -> tuple[Tree, list[str]]:
    """The tree, and the columns that are its levels, coarsest first.

    `ordered` says that the user gave the columns' order, and `guessed` that the user named none.
    """
    columns, n = list(table), len(table)
    levels = [coding.code_level(table[name].mask(table[name].isin(UNNAMED))) for name in columns]
    for name, (_, labels) in zip(columns, levels, strict=True):
        warn_of_near_copies(name, labels)
    if not ordered and coding.runs_finest_first(levels):
        levels, columns = levels[::-1], columns[::-1]
    if guessed:
        # A constant column is a level only at the top, as a kingdom is. Lower down it is dropped.
        same = [len(labels) == 1 and codes.min() == 0 for codes, labels in levels]
        kept = [not is_same or all(same[:depth]) for depth, is_same in enumerate(same)]
        levels, columns = list(compress(levels, kept)), list(compress(columns, kept))
    if guessed and n >= MIN_ROWS_TO_TELL_COUNTS:
        # Levels get finer. So a numeric column with mostly distinct values, before a column with
        # few, is a count or a measurement.
        table_columns.refuse_measurements(
            [
                name
                for name, (above, below) in zip(columns, pairwise(levels), strict=False)
                if len(above[1]) > n / 2 > len(below[1]) and table_columns.is_numeric(table[name])
            ]
        )
    refined = [coding.strays(fine, coarse) for (coarse, _), (fine, _) in pairwise(levels)]
    if n_refined := int(np.any(refined, axis=0).sum()):
        warn(
            f"The levels {listing(columns, 3)} do not nest, so each was refined by those above. "
            f"That parted {counted(n_refined, 'element')} of {n:,} from most others with the same "
            "label."
        )
    return coding.tree_from_levels(levels, n), columns
