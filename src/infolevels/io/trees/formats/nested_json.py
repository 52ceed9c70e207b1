"""JSON: nested lists, or graph-tool's nested blocks."""

import json
import re
from typing import Any

from infolevels._core.errors import InputError
from infolevels.data.trees.arguments import as_hierarchy
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.io.options import HierarchyOptions
from infolevels.io.trees.formats import FileHierarchies, HierarchyFormat, register
from infolevels.io.trees.formats.newick import is_newick
from infolevels.io.trees.formats.nexus import is_nexus

# Not a table's first cell, such as "[Ruminococcus]".
_START = re.compile(r"\{|\[(?![A-Za-z])")


def is_json(text: str) -> bool:
    # The comments of Newick and Nexus start with "[" too.
    return _START.match(text) is not None and not is_newick(text) and not is_nexus(text)


def read_json(text: str, options: HierarchyOptions) -> FileHierarchies:
    content = _load_list(text)
    build = Hierarchy.from_blocks if _are_blocks(content) else as_hierarchy
    return FileHierarchies([build(content)], "JSON")


def read_blocks(text: str, options: HierarchyOptions) -> FileHierarchies:
    return FileHierarchies([Hierarchy.from_blocks(_load_list(text))], "nested blocks")


def _load_list(text: str) -> list[Any]:
    try:
        content = json.loads(text)
    except RecursionError:
        raise InputError("The lists nest too deeply for JSON. Save the tree as Newick.") from None
    except ValueError as error:
        raise InputError(f"Not valid JSON: {error}. Mend it there.") from error
    if not isinstance(content, list) or any(isinstance(item, dict) for item in content):
        raise InputError(
            "The JSON holds objects, not a hierarchy. Save nested lists of elements, or "
            "graph-tool's list of blocks."
        )
    return content


def _are_blocks(content: list[Any]) -> bool:
    """Whether these are graph-tool's blocks, rather than nested lists of elements.

    Nested lists name each element once. Block numbers repeat, point into the next level's list,
    and are all the same in the last level.
    """
    if not content or not all(
        isinstance(level, list) and level and all(type(block) is int for block in level)
        for level in content
    ):
        return False
    repeats = len({block for level in content for block in level}) < sum(map(len, content))
    indexed = len(content) == 1 or max(content[0]) < len(content[1])
    return repeats and indexed and len(set(content[-1]) - {-1}) == 1


register(HierarchyFormat(name="json", recognises=is_json, read=read_json))
# Only by request: `read_json` already tells blocks from nested lists wherever that is possible.
register(HierarchyFormat(name="blocks", recognises=lambda text: False, read=read_blocks))
