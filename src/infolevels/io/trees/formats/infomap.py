"""Infomap's .tree, .ftree and .stree files."""

import re

from infolevels._core.errors import InputError, warn
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.io.options import HierarchyOptions
from infolevels.io.trees.formats import FileHierarchies, HierarchyFormat, register

# A line has a path, a flow, a "name" and the node's number, which old versions leave out.
# In the paths of an .stree, ";" in place of ":" marks an assignment that is not significant.
_NODE_LINE = re.compile(r'(\d+(?:[:;]\d+)*)[:;]? +[\d.eE+-]+ +"(.*)"(?: +(\d+))?[ \d]*')


def is_infomap(text: str) -> bool:
    first_line = re.search(r"^[^#\n].*", text, re.MULTILINE)
    return bool(first_line and _NODE_LINE.fullmatch(first_line[0].strip()))


def read(text: str, options: HierarchyOptions) -> FileHierarchies:
    paths, names, numbers = [], [], []
    for line_number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("*"):  # An .ftree goes on with links.
            break
        if not line or line.startswith("#"):
            continue
        if (fields := _NODE_LINE.fullmatch(line)) is None:
            raise InputError(f'Line {line_number:,} is not: path flow "name" node_id. Mend it.')
        # The last index only ranks the node in its module.
        paths.append(re.split("[:;]", fields[1])[:-1])
        names.append(fields[2])
        numbers.append(fields[3])
    if len(set(names)) < len(names) == len(set(numbers)):
        warn("Some nodes share a name, so nodes are known by their numbers.")
        names = numbers
    return FileHierarchies([Hierarchy.from_paths(paths, names)], "Infomap")


register(HierarchyFormat(name="infomap", recognises=is_infomap, read=read))
