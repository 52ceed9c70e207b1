"""JSON: nested lists, or graph-tool's nested blocks."""

import json
from typing import Any

from infolevels._core.errors import InputError
from infolevels.data.trees.hierarchy import Hierarchy


def parse_json(text: str, *, blocks: bool = False) -> Hierarchy:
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
    return (Hierarchy.from_blocks if blocks or _are_blocks(content) else Hierarchy.from_nested)(
        content
    )


def _are_blocks(content: list[Any]) -> bool:
    """Nested lists name each element once. Blocks repeat, index the next level, and end in one."""
    if not content or not all(
        isinstance(level, list) and level and all(type(block) is int for block in level)
        for level in content
    ):
        return False
    repeats = len({block for level in content for block in level}) < sum(map(len, content))
    indexed = len(content) == 1 or max(content[0]) < len(content[1])
    return repeats and indexed and len(set(content[-1]) - {-1}) == 1
