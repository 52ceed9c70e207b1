"""Infomap's .tree and .ftree files."""

import re

from infolevels._core.errors import InputError, warn
from infolevels.data.trees.hierarchy import Hierarchy

# path, flow, "name", and the node's number, which old versions leave out
NODE_LINE = re.compile(r'(\d+(?::\d+)*) +[\d.eE+-]+ +"(.*)"(?: +(\d+))?[ \d]*')


def parse_infomap(text: str) -> Hierarchy:
    paths, names, numbers = [], [], []
    for line_number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("*"):  # An .ftree goes on with links.
            break
        if not line or line.startswith("#"):
            continue
        if (fields := NODE_LINE.fullmatch(line)) is None:
            raise InputError(f'Line {line_number:,} is not: path flow "name" node_id. Mend it.')
        paths.append(fields[1].split(":")[:-1])  # The last index only ranks the node in its module.
        names.append(fields[2])
        numbers.append(fields[3])
    if len(set(names)) < len(names) == len(set(numbers)):
        warn("Some nodes share a name, so nodes are known by their numbers.")
        names = numbers
    return Hierarchy.from_paths(paths, names)
