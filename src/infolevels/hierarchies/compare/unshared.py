"""Which groups hold the elements that only one of two hierarchies has."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from infolevels.data.trees.centroid import at_centroid
from infolevels.data.trees.elements import locate
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.data.trees.names import node_names

N_NAMED = 3
_COLUMNS = ["side", "name", "size", "unshared"]


def unshared_table(given: Sequence[Hierarchy], shared: pd.Index, *, unrooted: bool) -> pd.DataFrame:
    """Groups come first if they hold many of those, and little else. Nested ones are marked."""
    tables = []
    for side, hierarchy in zip("ab", given, strict=True):
        if len(hierarchy) == len(shared):
            continue
        hierarchy = at_centroid(hierarchy) if unrooted else hierarchy
        tree = hierarchy.tree
        n_own = tree.node_sums(locate(hierarchy.elements, shared) < 0).astype(np.int64)
        is_group = (tree.size < len(hierarchy)) & (
            (tree.size > 1) | (hierarchy.alignment == "depth")
        )
        nodes = np.flatnonzero(is_group & (n_own > 0))
        nodes = nodes[np.argsort(-(n_own[nodes] ** 2) / tree.size[nodes], kind="stable")]
        columns = [
            side,
            node_names(hierarchy, nodes, with_level=True),
            tree.size[nodes],
            n_own[nodes],
        ]
        table = pd.DataFrame(dict(zip(_COLUMNS, columns, strict=True)))
        tables.append(table.assign(is_named=np.isin(nodes, tree.disjoint(nodes, N_NAMED))))
    return pd.concat(tables, ignore_index=True) if tables else _NONE


_NONE = pd.DataFrame(columns=[*_COLUMNS, "is_named"])


def unshared_notes(table: pd.DataFrame) -> list[str]:
    notes = []
    for side, verb in (("a", "lost"), ("b", "gained")) if len(table) else ():
        named = table[(table["side"] == side) & table["is_named"]]
        groups = [
            f"{name!r} ({n_own:,} of {size:,})"
            for name, size, n_own in named[_COLUMNS[1:]].itertuples(index=False)
        ]
        if groups:
            notes.append(
                f"The groups of {side.upper()} that {verb} most elements: {', '.join(groups)}."
            )
    return notes
