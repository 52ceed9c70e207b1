"""Pajek's partitions: a count of the vertices, and then the cluster of each."""

import re

import pandas as pd

from infolevels._core.errors import InputError
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.io.options import HierarchyOptions
from infolevels.io.trees.formats import FileHierarchies, HierarchyFormat, register

_HEADER = re.compile(r"\s*(?:(?:%|\*partition).*\n\s*)*\*vertices +(\d{1,18}).*", re.IGNORECASE)


def is_pajek(text: str) -> bool:
    return _HEADER.match(text) is not None


def read(text: str, options: HierarchyOptions) -> FileHierarchies:
    header = _HEADER.match(text)
    clusters = text[header.end() :].split() if header else []
    if not header or len(clusters) != int(header[1]) or not all(map(str.isdecimal, clusters)):
        raise InputError(
            "A Pajek partition has *Vertices N, and then N clusters' numbers. If this is a "
            "network, give the .clu file of its partition."
        )
    # From 1, as the network's file and Infomap number them.
    vertices = pd.RangeIndex(1, len(clusters) + 1)
    return FileHierarchies([Hierarchy.from_labels(clusters, vertices)], "Pajek partition")


register(HierarchyFormat(name="pajek", recognises=is_pajek, read=read))
