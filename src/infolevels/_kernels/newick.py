"""Newick, parsed without recursion: the node being read finds its way up by its parent.

A text's *mask* has a byte for each of its UTF-8 bytes, and then END. Comments and quoted text are
blotted out in it, so any punctuation that it shows is syntax. A *span* is a start and a stop in it.
A *fault* is one of the numbered ways in which a text can be malformed.
"""

from typing import TypeAlias

import numpy as np
from numpy import uint64 as u64
from numpy.typing import NDArray

from infolevels._core.arrays import Ints
from infolevels._core.jit import bare_kernel, helper
from infolevels._core.plain import plain_while_tiny

Bytes: TypeAlias = NDArray[np.uint8]

NEWLINE, SPACE, OPEN, CLOSE, COMMA, COLON, SEMICOLON = b"\n (),:;"
BACKSLASH, OPEN_COMMENT, CLOSE_COMMENT = b"\\[]"
COMMENT = ord("\f")  # White space, so that patterns skip it.
# UTF-8 never uses these. UNSPLIT stands for the comment of that name, and QUOTING for the quotes
# and escapes that are no part of a name.
END, UNSPLIT, QUOTING, QUOTED = range(0xFC, 0x100)

PARENT, DEPTH, START, SIZE, IS_UNSPLIT = NODE_ROWS = range(5)
NAME, LENGTH = SPAN_KINDS = range(2)
(
    NO_FAULT,
    UNCLOSED_COMMENT,
    UNCLOSED_QUOTE,
    UNOPENED_COMMENT,
    UNCLOSED_BRACKET,
    UNOPENED_BRACKET,
    MISSING_COMMA,
    MISSING_NAME,
    SECOND_LENGTH,
    TOO_DEEP,
) = range(10)


def _among(characters: bytes) -> NDArray[np.bool_]:
    return np.isin(np.arange(256), list(characters))


_IS_BLANK = _among(b" \t\n\r\v\f")
_IS_PLAIN = ~(_IS_BLANK | _among(b"(),:;]") | (np.arange(256) >= END))
_MAY_OPEN = _among(b"['\"")
# Anywhere else, as in O'Brien or 5'UTR, a quote is part of a name.
_PRECEDES_QUOTE = _IS_BLANK | _among(b"(),:;=/{")
_FOLLOWS_QUOTE = _among(b"(),:;['\"\n") | (np.arange(256) == END)


@plain_while_tiny()
@bare_kernel
def blot(mask: Bytes) -> tuple[int, int]:
    """Turn a copy of a text, ending in END, into its mask. Returns a fault, and where it is."""
    at, end = 0, len(mask) - 1
    while True:
        while at < end and not _MAY_OPEN[mask[u64(at)]]:
            at += 1
        if at == end:
            return NO_FAULT, at
        start, opener = at, mask[at]
        at += 1
        if opener == OPEN_COMMENT:
            mask[start], n_open = COMMENT, 1
            while n_open:
                if at == end:
                    return UNCLOSED_COMMENT, start
                if mask[u64(at)] == OPEN_COMMENT:
                    n_open += 1
                elif mask[u64(at)] == CLOSE_COMMENT:
                    n_open -= 1
                mask[u64(at)] = COMMENT
                at += 1
        elif start == 0 or _PRECEDES_QUOTE[mask[start - 1]]:
            mask[start] = QUOTING
            while at < end and (mask[at] != opener or mask[at + 1] == opener):
                # A quote is escaped by doubling it or, where it could not end the name, by "\".
                if mask[at + 1] == opener and (
                    mask[at] == opener
                    or (mask[at] == BACKSLASH and not _FOLLOWS_QUOTE[mask[at + 2]])
                ):
                    mask[at] = QUOTING
                    at += 1
                mask[at] = QUOTED
                at += 1
            if at == end:
                return UNCLOSED_QUOTE, start
            mask[at] = QUOTING
            at += 1


@plain_while_tiny(lambda mask, *_: len(mask))
@bare_kernel
def parse_tree(
    mask: Bytes, at: int, root: int, nodes: Ints, spans: Ints, max_depth: int
) -> tuple[int, int, int, int]:
    """Read the tree at `at` into the zeroed `nodes[row, node]` and `spans[kind, node]`.

    Its nodes go in preorder from `root`, but their parents and tips count from 0. It ends at a
    semicolon or, failing that, at END or at the line before the next tree.
    Returns a fault, where the tree or the fault is left, the next free node, and where a line
    break was last taken out of a word, or 0.
    """
    node, last, n_tips, kind = root, root, 0, NAME
    line_end = wrapped = 0  # The first is of a line break since the last token.
    nodes[PARENT, root] = -1
    while True:
        byte = mask[u64(at)]
        if _IS_PLAIN[byte] or byte == QUOTING:
            stop = spans[kind, node, 1]
            if stop == 0:
                spans[kind, node, 0] = at
            elif not _is_one_word(mask, stop, at):
                return MISSING_COMMA, at, last, wrapped
            elif line_end:
                wrapped = line_end
            if byte == QUOTING:
                while mask[u64(at)] >= QUOTING:
                    at += 1
            else:
                while _IS_PLAIN[mask[u64(at)]]:
                    at += 1
            spans[kind, node, 1], line_end = at, 0
            continue
        if _IS_BLANK[byte]:
            if byte == NEWLINE and line_end == 0:
                line_end = at
            at += 1
            continue

        if byte == UNSPLIT:
            nodes[IS_UNSPLIT, node] = 1
        elif byte == COLON:
            if kind == LENGTH:
                return SECOND_LENGTH, at, last, wrapped
            kind = LENGTH
        elif byte == CLOSE_COMMENT:
            return UNOPENED_COMMENT, at, last, wrapped
        else:
            is_empty = node == last and spans[NAME, node, 1] == 0
            if byte != OPEN or not is_empty or kind == LENGTH:  # The node ends here.
                if byte == OPEN and (node != root or line_end == 0):
                    return MISSING_COMMA, at, last, wrapped
                has_parent = (byte == COMMA) | (byte == CLOSE)
                if has_parent != (node != root):
                    return UNOPENED_BRACKET if has_parent else UNCLOSED_BRACKET, at, last, wrapped
                if is_empty:
                    return MISSING_NAME, at, last, wrapped
                n_tips += node == last
                nodes[SIZE, node] = n_tips - nodes[START, node]
                if node == root:
                    return NO_FAULT, line_end if byte == OPEN else at, last + 1, wrapped
                node, kind = root + nodes[PARENT, node], NAME
            if byte != CLOSE:
                if nodes[DEPTH, node] == max_depth:
                    return TOO_DEEP, at, last, wrapped
                last += 1
                nodes[PARENT, last], nodes[START, last] = node - root, n_tips
                nodes[DEPTH, last] = nodes[DEPTH, node] + 1
                node = last
        at, line_end = at + 1, 0


@helper
def _is_one_word(mask: Bytes, stop: int, start: int) -> bool:
    """Whether the text up to `stop` goes on at `start`: after spaces, or a bare line break."""
    if mask[stop - 1] == QUOTING or mask[start] == QUOTING:
        return False
    if start == stop + 1 and mask[stop] == NEWLINE:
        return True
    while mask[stop] == SPACE or mask[stop] == COMMENT:
        stop += 1
    return stop == start


@plain_while_tiny()
@bare_kernel
def copy_words(text: Bytes, mask: Bytes, spans: Ints, words: Bytes, offsets: Ints) -> None:
    """Lay the spans end to end in `words`, less their quoting, comments and line breaks."""
    end = 0
    for i in range(len(spans)):
        for at in range(spans[i, 0], spans[i, 1]):
            byte = mask[u64(at)]
            words[u64(end)] = text[u64(at)]
            end += (byte != QUOTING) & (byte != COMMENT) & (byte != NEWLINE)
        offsets[i + 1] = end
