"""Infomap's .tree, .ftree, .stree and .clu files."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate

from infolevels._core.errors import InputError, warn
from infolevels._core.phrases import listing
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.io.options import HierarchyOptions
from infolevels.io.trees.formats import FileHierarchies, HierarchyFormat, register

# The ids of a line are the node's, which old versions leave out; or in a file of state nodes, the
# state's, the node's and perhaps the layer's.
_FLOW, _MORE_IDS = r"[\d.eE+-]+", r"(?P<ids>(?: +\d+)*)"
# In the paths of an .stree, ";" in place of ":" marks an assignment that is not significant.
_TREE_LINE = re.compile(rf'(?P<path>\d+(?:[:;]\d+)*)[:;]? +{_FLOW} +"(?P<name>.*)"{_MORE_IDS}')
_CLU_LINE = re.compile(rf"(?P<id>\d+) +(?P<module>\d+) +{_FLOW}{_MORE_IDS}")
_CLU_HEADER = re.compile(r"(?:#.*\n)*?# *(?:node|state)\w* (?:module|cluster) flow")


def is_tree(text: str) -> bool:
    first_line = re.search(r"^[^#\n].*", text, re.MULTILINE)
    return bool(first_line and _TREE_LINE.fullmatch(first_line[0].strip()))


def is_clu(text: str) -> bool:
    return _CLU_HEADER.match(text) is not None


def read_tree(text: str, options: HierarchyOptions) -> FileHierarchies:
    lines = list(_node_lines(text, _TREE_LINE, 'path flow "name" node_id'))
    # The last index only ranks the node in its module.
    steps = (re.split("[:;]", line["path"])[:-1] for line in lines)
    paths = [list(accumulate(own, "{}:{}".format)) for own in steps]
    names = _elements([line["name"] for line in lines], [line["ids"].split() for line in lines])
    return FileHierarchies([Hierarchy.from_paths(paths, names)], "Infomap")


def read_clu(text: str, options: HierarchyOptions) -> FileHierarchies:
    lines = list(_node_lines(text, _CLU_LINE, "node_id module flow"))
    ids = [[line["id"], *line["ids"].split()] for line in lines]
    names = _elements([_node_id(own) for own in ids], ids)
    paths = [[line["module"]] for line in lines]
    return FileHierarchies([Hierarchy.from_paths(paths, names)], "Infomap modules")


def _node_lines(text: str, pattern: re.Pattern[str], columns: str) -> Iterator[re.Match[str]]:
    for line_number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith("*"):  # An .ftree goes on with links.
            break
        if line and not line.startswith("#"):
            if (fields := pattern.fullmatch(line)) is None:
                raise InputError(f"Line {line_number:,} is not: {columns}. Mend it.")
            yield fields


def _node_id(ids: list[str]) -> str:
    return ids[1] if len(ids) > 1 else ids[0]


def _elements(names: list[str], ids: list[list[str]]) -> list[str]:
    """Nodes go by name or, if names repeat, by number. State nodes also go by their layer.

    Infomap numbers the states of layers as it meets them, so those numbers differ between runs.
    """
    if not all(ids):
        return names
    nodes = [_node_id(own) for own in ids]
    if len(set(names)) < len(set(nodes)):
        warn("Some nodes share a name, so nodes are known by their numbers.")
        names = nodes
    elements = [name + _state(own) for name, own in zip(names, ids, strict=True)]
    if repeated := [name for name, count in Counter(elements).items() if count > 1]:
        raise InputError(
            f"These nodes are in several modules: {listing(repeated)}. Modules of a multilayer or "
            "memory network overlap, and those of a hierarchy cannot. Give Infomap's file of state "
            "nodes (_states.tree or _states.clu), which has each once."
        )
    return elements


def _state(ids: list[str]) -> str:
    if len(ids) == 1:
        return ""
    return f" (state {ids[0]})" if len(ids) == 2 else f" (layer {ids[2]})"


register(HierarchyFormat(name="infomap", recognises=is_tree, read=read_tree))
register(HierarchyFormat(name="clu", recognises=is_clu, read=read_clu))
