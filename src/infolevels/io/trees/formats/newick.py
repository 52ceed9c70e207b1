"""Newick and Nexus, through DendroPy."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from infolevels._core import limits
from infolevels._core.errors import InputError
from infolevels.data.trees.elements import as_elements, repeated_elements
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.data.trees.newick import (
    FORMAT_VERSION,
    LEVELS_COMMENT,
    UNSPLIT_COMMENT,
    VERSION_COMMENT,
)
from infolevels.data.trees.tree import build
from infolevels.io.options import HierarchyOptions
from infolevels.io.text.decoding import without_comments
from infolevels.io.trees.formats import FileHierarchies, HierarchyFormat, register

_TREE_START = re.compile(r"\s*(\[[^\[\]]*\]\s*)*\(")  # "(", after any [comments]
_ANNOTATION_START = re.compile(r"\s*\[\s*&")  # such as [&R]
# Trees cut out of a Nexus file often keep the line that closed their block.
_STRAY_END = re.compile(r"(?<=;)\s*end\s*;\s*$", re.IGNORECASE)
# After one of these Nexus commands, a tip that is a number refers to a taxon. Else it is a name.
_NAMES_TAXA = re.compile(r"\b(translate|taxlabels)\b", re.IGNORECASE)
_COMMENT_OR_QUOTED = re.compile(r"\[[^\]]*\]|'(?:[^']|'')*'")
# DendroPy takes these names for syntax even in quotes, so they get a prefix while it reads.
_PUNCTUATION, _PREFIX = {f"'{sign}'" for sign in "(),:;"}, "\0"
_FRAMES_PER_DEPTH = 2


def is_nexus(text: str) -> bool:
    return text[:6].upper() == "#NEXUS"


def is_newick(text: str) -> bool:
    has_start = _TREE_START.match(without_comments(text)) or _ANNOTATION_START.match(text)
    return bool(has_start) and not is_nexus(text)


def read_newick(text: str, options: HierarchyOptions) -> FileHierarchies:
    return FileHierarchies(_parse(without_comments(text), "newick"), "Newick")


def read_nexus(text: str, options: HierarchyOptions) -> FileHierarchies:
    return FileHierarchies(_parse(text, "nexus"), "Nexus")


def _parse(text: str, schema: str) -> list[Hierarchy]:
    import dendropy

    if schema == "newick":
        # The final semicolon is often left off.
        text = _STRAY_END.sub("", text).rstrip().removesuffix(";") + ";"
    depth = _depth(_COMMENT_OR_QUOTED.sub("", text))
    limits.DEPTH.check("The tree", depth)
    text = _COMMENT_OR_QUOTED.sub(_prefix_punctuation, text)
    try:
        with _room_to_recurse(depth):
            trees = dendropy.TreeList.get(
                data=text,
                schema=schema,
                taxon_namespace=dendropy.TaxonNamespace(is_case_sensitive=True),
                case_sensitive_taxon_labels=True,
                preserve_underscores=True,
                extract_comment_metadata=False,
                suppress_edge_lengths=True,
                suppress_leaf_node_taxa=schema == "newick" or not _NAMES_TAXA.search(text),
            )
    except Exception as error:  # DendroPy has no one class for malformed text.
        if repeated := re.search("Duplicate taxon labels: (.*)", str(error), re.DOTALL):
            raise repeated_elements([repeated[1].strip()]) from None
        cause = str(error).split("\n")[0][:200]
        raise InputError(
            f"Not valid {schema.title()}: {cause}. Check its brackets, and quote names that hold "
            "spaces or punctuation."
        ) from None
    return [_as_hierarchy(tree) for tree in trees]


def _depth(text: str) -> int:
    codes = np.frombuffer(text.encode(), np.uint8)
    brackets = codes[(codes == ord("(")) | (codes == ord(")"))]
    return int(np.where(brackets == ord("("), 1, -1).cumsum().max(initial=0))


def _prefix_punctuation(token: re.Match[str]) -> str:
    return f"'{_PREFIX}{token[0][1:]}" if token[0] in _PUNCTUATION else token[0]


@contextmanager
def _room_to_recurse(depth: int) -> Iterator[None]:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + _FRAMES_PER_DEPTH * depth)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def _as_hierarchy(tree: Any) -> Hierarchy:
    versions = [
        c.removeprefix(VERSION_COMMENT) for c in tree.comments if c.startswith(VERSION_COMMENT)
    ]
    if versions and versions != [str(FORMAT_VERSION)]:
        raise InputError(f"It is in version {versions[0]} of our Newick marks. Upgrade infolevels.")
    parent: list[int] = []
    labels: list[str | None] = []
    node_of_tip, names = [], []
    pending = [(tree.seed_node, -1)]
    while pending:
        node, above = pending.pop()
        children, number = node.child_nodes(), len(parent)
        parent.append(above)
        labels.append(node.label.removeprefix(_PREFIX) if children and node.label else None)
        if children and UNSPLIT_COMMENT not in node.comments:
            pending += [(child, number) for child in reversed(children)]
        else:
            tips = [tip.label if tip.taxon is None else tip.taxon.label for tip in node.leaf_iter()]
            names += tips
            node_of_tip += [number] * len(tips)
    if None in names:
        raise InputError("A tip has no name. Name every tip, and look for a stray comma.")

    shape = build(np.array(parent), np.array(node_of_tip), {"label": np.fromiter(labels, object)})
    # Programs write an unrooted tree with three branches at its root.
    looks_unrooted = shape.n_children[0] == 3 and len(names) > 3
    return Hierarchy(
        shape,
        as_elements([name.removeprefix(_PREFIX) for name in names], len(names)),
        alignment="depth" if LEVELS_COMMENT in tree.comments else "size",
        unrooted=bool(looks_unrooted) if tree.is_rooted is None else not tree.is_rooted,
    )


register(HierarchyFormat(name="newick", recognises=is_newick, read=read_newick))
register(HierarchyFormat(name="nexus", recognises=is_nexus, read=read_nexus))
