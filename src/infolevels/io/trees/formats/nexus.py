"""Nexus: the trees of every TREES block, with their tips' names. Other blocks are passed over."""

import re
from functools import partial

from infolevels._core.errors import warn
from infolevels._kernels.newick import END, SEMICOLON
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.io.options import HierarchyOptions
from infolevels.io.trees.formats import FileHierarchies, HierarchyFormat, register
from infolevels.io.trees.newick.forest import Forest
from infolevels.io.trees.newick.taxa import Block, named_tips
from infolevels.io.trees.newick.text import BLANKS, MaskedText

_SIGNATURE = re.compile(BLANKS + "#nexus", re.IGNORECASE)
_LINE_OF_A_TREE = re.compile(r"\s*u?tree\s", re.IGNORECASE)
# Files that were joined end to end have the signature more than once.
_COMMAND = re.compile(rb"(?:\s|#nexus)*+([a-z]*)\s*+([a-z]*)", re.IGNORECASE)
_TREE_NAME = re.compile(rb"[^=]*=\s*")
# Passing over one of these would silently lose a tree, or leave its tips as numbers.
_LOST_COMMAND = re.compile(rb"=\s*\(|\b(?:translate|taxlabels)\s", re.IGNORECASE)


def is_nexus(text: str) -> bool:
    return _SIGNATURE.match(text) is not None


def read(text: str, options: HierarchyOptions) -> FileHierarchies:
    masked = MaskedText(_without_unfinished_tree(text), "Nexus")
    blocks = _blocks(masked)
    found = []
    for number, block in enumerate(blocks):
        if block.trees:
            found += _read_trees(block, blocks[:number])
    return FileHierarchies(found, "Nexus")


def _without_unfinished_tree(text: str) -> str:
    """A sampler that is still running, or was stopped, leaves part of a tree after a whole one."""
    start = text.rfind("\n") + 1
    previous = text.rfind("\n", 0, max(start - 1, 0)) + 1
    if (
        _LINE_OF_A_TREE.match(text, start)
        and text.find(";", start) < 0
        and _LINE_OF_A_TREE.match(text, previous, start)
    ):
        warn("The file ends in the middle of a tree, which is left out.")
        return text[:start]
    return text


def _blocks(text: MaskedText) -> list[Block]:
    blocks = [Block(text, b"")]
    at, end = 0, len(text.content)
    while at < end and (command := _COMMAND.match(text.mask, at)):
        name, block = bytes(command[1].lower()), blocks[-1]
        if (stop := text.mask.find(b";", at)) < 0:
            stop = end
        if name in (b"tree", b"utree") and block.kind == b"trees":
            block.trees.append((command.end(1), stop, name == b"utree"))
        else:
            if name == b"begin":
                blocks.append(block := Block(text, bytes(command[2].lower())))
            elif name in (b"end", b"endblock"):
                blocks.append(block := Block(text, b""))
            elif name == b"translate" and block.trees:  # It is only for the trees after it.
                blocks.append(block := Block(text, block.kind, dict(block.commands)))
            block.commands[name] = command.end(1), stop
            if block.kind in (b"trees", b"taxa", b"") and (
                lost := _LOST_COMMAND.search(text.mask, command.end(1), stop)
            ):
                raise text.error(
                    lost.start(), 'this is in no block, or in another command. Add any missing ";"'
                )
        at = stop + 1
    return blocks


def _read_trees(block: Block, earlier: list[Block]) -> list[Hierarchy]:
    text = block.text
    forest = Forest(text, block.trees[0][0], block.trees[-1][1])
    for start, stop, is_utree in block.trees:
        if (name := _TREE_NAME.match(text.mask, start, stop)) is None:
            raise text.error(start, 'the tree has no "=". Write: TREE name = (...);')
        end = forest.read_tree(start, name.end(), unrooted=is_utree or None)
        if text.mask[end] not in (SEMICOLON, END):
            raise text.error(end, "the tree's semicolon is missing. Add it")
    return forest.hierarchies(partial(named_tips, trees=block, earlier=earlier))


register(HierarchyFormat(name="nexus", recognises=is_nexus, read=read))
