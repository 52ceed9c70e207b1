"""Tables with a row per element, and either a column per level or one of lineage strings."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import pairwise

import numpy as np
import pandas as pd

from infolevels._core.errors import InputError, unknown_name, warn
from infolevels._core.phrases import counted, listing
from infolevels.data.trees import levels as coding
from infolevels.data.trees.elements import as_elements
from infolevels.data.trees.hierarchy import Hierarchy

# Seurat's and Scanpy's clusterings, among other columns about each cell.
_RESOLUTION = re.compile(r"(?<![a-z])res(?:olution)?[._]?(\d+(?:\.\d+)?)$", re.IGNORECASE)
_ELEMENT_HEADINGS = {"id", "name", "element", "node", "cell", "barcode"}
# A first column this distinct was meant to name the elements.
MIN_DISTINCT_NAMES = 0.9


def lineage_delimiter(text: str) -> str | None:
    """Lineages with no header can split evenly at their semicolons, which misleads detection."""
    lines = [line for line in text[:100_000].split("\n")[:50] if line and not line.startswith("#")]
    if all(re.match(r"[^;\t]*,[^\d].*;", line) for line in lines):
        return ","
    return (
        "\t"
        if len(lines) > 1 and all(re.match(r"[a-z]__.*;", line) for line in lines[1:])
        else None
    )


def from_table(table: pd.DataFrame, patterns: Sequence[str], element: str | None) -> Hierarchy:
    """`table` holds text. `patterns` choose its levels, and `element` its column of names."""
    table = table.rename(columns=str)
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].tolist()
        raise InputError(f"More than one column is named {listing(repeated)}. Rename them.")
    chosen = _matching(table, patterns)
    lineages = [name for name in chosen or table if _holds_lineages(table[name])]
    element = _element_column(table, element, chosen or lineages)
    names = table.index if element is None else table[element]
    if names.isna().any():
        raise InputError(
            f"Row {names.isna().argmax() + 1:,} of the table has no name. Give it one."
        )
    if len(lineages) > 1:
        raise InputError(f"{listing(lineages)} each hold lineages. Choose one with --levels.")
    if lineages:
        return Hierarchy.from_paths(table[lineages[0]].fillna("").tolist(), names)

    columns = chosen or _default_levels(table.drop(columns=element or []))
    levels = [coding.code_level(table[name].mask(table[name] == "NA")) for name in columns]
    if coding.runs_finest_first(levels):
        levels, columns = levels[::-1], columns[::-1]
    refined = [coding.strays(fine, coarse) for (coarse, _), (fine, _) in pairwise(levels)]
    if n_refined := int(np.any(refined, axis=0).sum()):
        warn(
            f"The levels {listing(columns, 3)} do not nest, so each was refined by those above. "
            f"That parted {counted(n_refined, 'element')} of {len(table):,} from most others with "
            "the same label."
        )
    return Hierarchy(coding.tree_from_levels(levels, len(table)), as_elements(names, len(table)))


def _matching(table: pd.DataFrame, patterns: Sequence[str]) -> list[str]:
    chosen = []
    for pattern in patterns:
        matches = [name for name in table if name == pattern or fnmatchcase(name, pattern)]
        if not matches:
            raise unknown_name("level column", pattern, list(table))
        chosen += matches
    return list(dict.fromkeys(chosen))


def _holds_lineages(column: pd.Series) -> bool:
    return bool(column.head(200).dropna().astype(str).str.contains(";").mean() > 0.5)


def _element_column(table: pd.DataFrame, given: str | None, levels: list[str]) -> str | None:
    """None if the index names the rows, or only numbers them."""
    if given is not None:
        if given not in table:
            raise unknown_name("element column", given, list(table))
        return given
    if not isinstance(table.index, pd.RangeIndex):
        # R and pandas write row numbers by default, even beside a column of names.
        numbered = (_numbers(table.index.to_series()).diff().iloc[1:] == 1).all()
        names = table.iloc[:, 0]
        if not (
            numbered and names.nunique() >= MIN_DISTINCT_NAMES * len(table) and table.shape[1] > 1
        ):
            return None
    others = [name for name in table if name not in levels]
    candidates = [name for name in others if name.lower() in _ELEMENT_HEADINGS]
    first, last = table.columns[[0, -1]]
    if first in others and table[first].nunique() >= MIN_DISTINCT_NAMES * len(table):
        candidates.insert(0, first)
    if last in others and table[last].is_unique and not _numbers(table[last]).notna().any():
        candidates.append(last)
    if candidates and table.shape[1] > 1:
        return candidates[0]
    if table.shape[1] == 1 and table[first].is_unique and not levels:
        raise InputError(
            "This is a list of names, not a hierarchy. To name the elements of a merge matrix or "
            "of nested blocks, pass it with --labels."
        )
    return None


def _default_levels(table: pd.DataFrame) -> list[str]:
    resolutions = {name: float(m[1]) for name in table if (m := _RESOLUTION.search(name))}
    if len(resolutions) > 1:
        if others := [name for name in table if name not in resolutions]:
            warn(f"Took the resolutions as levels, and left out {listing(others)}. See --levels.")
        return sorted(resolutions, key=resolutions.__getitem__)
    if measured := [name for name in table if _holds_measurements(table[name])]:
        raise InputError(
            f"Columns {listing(measured)} hold measurements, not labels. Choose the levels with "
            "--levels. If this is a linkage matrix, it is incomplete or damaged."
        )
    return list(table)


def _holds_measurements(column: pd.Series) -> bool:
    """Long or signed fractions. Short ones, such as 1.2, are how people number sub-clusters."""
    return bool(
        column.head(200)
        .dropna()
        .astype(str)
        .str.fullmatch(r"-\d+[.,]\d*[1-9]\d*|\d+[.,]\d{3,}[1-9]\d*(e.*)?")
        .any()
    )


def _numbers(column: pd.Series) -> pd.Series:
    return pd.to_numeric(column, errors="coerce")
