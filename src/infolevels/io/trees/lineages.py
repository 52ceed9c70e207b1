"""Columns of lineage strings, as QIIME, Greengenes, GTDB, mothur and MetaPhlAn write them."""

import re
from collections.abc import Collection

import pandas as pd

_SEPARATOR = re.compile(r";|\|(?=[a-z]__)")
_MODULE_PATH = re.compile(r"\d+([:;]\d+)*[:;]?")
_CONFIDENCE = re.compile(r"\(\d+(\.\d+)?\)$")
SAMPLE_LINES = 50


def lineage_delimiter(text: str) -> str | None:
    """The field separator of a table of lineages, or None to have it detected.

    Detection would take the ";" between ranks for it, if all lineages have equally many ranks.
    """
    lines = [line for line in text[:100_000].split("\n") if line and not line.startswith("#")]
    lines = lines[:SAMPLE_LINES]
    if all(re.match(r"[^;\t]*,[^\d ].*;", line) for line in lines):
        return ","
    alone = len(lines) > 1 and all(re.match(r"[a-z]__[^,]*[;|]", line) for line in lines[1:])
    return "\t" if alone else None


def share_of_lineages(column: pd.Series) -> float:
    labels = list(map(str, column.dropna().unique()))
    if _are_module_paths(labels):
        return 1
    return sum(bool(_SEPARATOR.search(label)) for label in labels) / max(len(labels), 1)


def split_lineages(column: pd.Series) -> list[list[str]]:
    column = column.astype(object).fillna("")
    if _are_module_paths(column.unique()):
        # Infomap's last index only ranks the node in its module.
        end = -1 if column.is_unique else None
        return [re.findall(r"\d+", text)[:end] for text in column]
    paths = {text: [*map(_rank, _SEPARATOR.split(text))] for text in column.unique()}
    return [paths[text] for text in column]


def _are_module_paths(labels: Collection[str]) -> bool:
    return all(map(_MODULE_PATH.fullmatch, labels)) and any(":" in label for label in labels)


def _rank(text: str) -> str:
    return _CONFIDENCE.sub("", text.strip())
