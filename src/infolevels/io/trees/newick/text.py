"""A Newick or Nexus text, with its comments and quotes told apart from its syntax."""

import re

import numpy as np
import pyarrow as pa

from infolevels._core.arrays import Ints
from infolevels._core.errors import InputError
from infolevels._kernels import newick
from infolevels.data.trees.newick import UNSPLIT_COMMENT

# A pattern for white space and comments, nested up to four deep. It recognises a file before
# anything is compiled or copied.
BLANKS = r"(?:\s++|" + 4 * r"\[(?:[^\[\]]++|" + 4 * r")*+\]" + ")*+"
_UNSPLIT = re.compile(re.escape(f"[{UNSPLIT_COMMENT}]".encode()))

_QUOTE_NAMES = "quote names that hold punctuation"
_CAUSES = {
    newick.UNCLOSED_COMMENT: f'this "[" is never closed. End the comment, or {_QUOTE_NAMES}',
    newick.UNCLOSED_QUOTE: "this quote is never closed. Close it, and double any quote in a name",
    newick.UNOPENED_COMMENT: f'this "]" closes no comment. Remove it, or {_QUOTE_NAMES}',
    newick.UNCLOSED_BRACKET: f'the tree ends with a "(" open. Check that it is whole, and '
    f"{_QUOTE_NAMES}",
    newick.UNOPENED_BRACKET: 'no "(" is open here. Check the brackets of the tree',
    newick.MISSING_COMMA: f"a comma or semicolon is missing. Add it, or {_QUOTE_NAMES}",
    newick.MISSING_NAME: "a tip has no name. Name every tip, and look for a stray comma",
    newick.SECOND_LENGTH: f'a branch has a second ":". Add any missing comma, and {_QUOTE_NAMES}',
}


class MaskedText:
    """`content` is the text in UTF-8. Patterns search its `mask`: see `_kernels.newick`."""

    def __init__(self, text: str, format_name: str) -> None:
        self.content, self._format_name = text.encode(), format_name
        self.mask = bytearray([newick.END]).join([self.content, b""])
        self.mask_array = np.frombuffer(self.mask, np.uint8)
        self.refuse_fault(*newick.blot(self.mask_array))
        for comment in _UNSPLIT.finditer(self.content):
            if self.mask[comment.start()] == newick.COMMENT:
                self.mask[comment.start()] = newick.UNSPLIT

    def words(self, spans: Ints | list[tuple[int, int]]) -> pa.Array:
        """The unquoted text of each span. An empty span gives a null."""
        spans = np.asarray(spans, np.int64).reshape(-1, 2)
        sizes = spans[:, 1] - spans[:, 0]
        words, offsets = np.empty(sizes.sum(), np.uint8), np.zeros(len(spans) + 1, np.int64)
        newick.copy_words(
            np.frombuffer(self.content, np.uint8), self.mask_array, spans, words, offsets
        )
        is_present = np.packbits(sizes > 0, bitorder="little")
        buffers = [pa.py_buffer(array) for array in (is_present, offsets, words)]
        return pa.Array.from_buffers(pa.large_string(), len(spans), buffers)

    def place(self, at: int) -> str:
        line_start = self.content.rfind(b"\n", 0, at) + 1
        line = self.content.count(b"\n", 0, line_start) + 1
        return f"line {line:,}, column {len(self.content[line_start:at].decode()) + 1:,}"

    def error(self, at: int, cause: str) -> InputError:
        return InputError(f"Not valid {self._format_name} at {self.place(at)}: {cause}.")

    def refuse_fault(self, fault: int, at: int) -> None:
        if fault != newick.NO_FAULT:
            raise self.error(at, _CAUSES[fault])
