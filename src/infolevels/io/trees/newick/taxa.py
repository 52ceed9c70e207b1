"""The names that a Nexus file gives its taxa, and the tips that refer to them."""

import re
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from infolevels._core.errors import InputError
from infolevels.io.trees.newick.text import MaskedText

Span = tuple[int, int]

_WORD = re.compile(rb"\S+")
_ENTRY = re.compile(rb"\s*([^\s,]+)\s+([^\s,]+)[^\S\n]*(?:\s*,|\n|\Z)")
_ROW = re.compile(rb"(\S+)[^\n]*")
# One cell of a matrix: a set of states, or else one character of UTF-8.
_CELL = re.compile(rb"\s*(?:\{[^}]*\}|\([^)]*\)|\S[\x80-\xbf]*)")
_INTERLEAVED = re.compile(rb"\binterleave\b(?!\s*=\s*no)", re.IGNORECASE)
_NAMELESS_ROWS = re.compile(
    rb"\b(?:transpose\b(?!\s*=\s*no)|nolabels|labels\s*=\s*no)", re.IGNORECASE
)


@dataclass
class Block:
    """A Nexus block, with the span of each command's arguments."""

    text: MaskedText
    kind: bytes
    commands: dict[bytes, Span] = field(default_factory=dict)
    trees: list[tuple[int, int, bool]] = field(default_factory=list)  # also whether it is a UTREE

    def arguments(self, command: bytes) -> bytearray:
        return self.text.mask[slice(*self.commands.get(command, (0, 0)))]

    def word_after(self, command: bytes, pattern: bytes = b"") -> str | None:
        """As Nexus compares words: with no regard to case, and with "_" for a space."""
        found = re.compile(pattern + rb"\s*([^\s=]+)", re.IGNORECASE).search(
            self.text.mask, *self.commands.get(command, (0, 0))
        )
        return found and self.text.words([found.span(1)])[0].as_py().casefold().replace("_", " ")


def named_tips(tips: pa.Array, trees: Block, earlier: list[Block]) -> pa.Array:
    """A tip is a key of the TRANSLATE table, or else a taxon's name, or else a taxon's number."""
    keys, names = _translation(trees)
    if not pc.all(is_known := pc.is_in(tips, keys)).as_py():
        others = tips.filter(pc.invert(is_known)).unique()
        numbers = others.filter(pc.ascii_is_decimal(others)).to_pylist()
        if numbers and (taxa := _taxa(trees, earlier)) + names:
            by_number = {str(i): name for i, name in enumerate(taxa, 1)}
            by_number |= {name: name for name in taxa + names}
            if unknown := [number for number in numbers if number not in by_number]:
                raise InputError(
                    f"Tip {unknown[0]} is not among the taxa of its Nexus file. Add it to the "
                    "TRANSLATE table."
                )
            keys = pa.concat_arrays([keys, pa.array(numbers, keys.type)])
            names += [by_number[number] for number in numbers]
    return pc.coalesce(pa.array(names, tips.type).take(pc.index_in(tips, keys)), tips)


def _translation(trees: Block) -> tuple[pa.Array, list[str]]:
    text, (at, stop) = trees.text, trees.commands.get(b"translate", (0, 0))
    start, spans = at, []
    while entry := _ENTRY.match(text.mask, at, stop):
        spans += [entry.span(1), entry.span(2)]
        at = entry.end()
    if rest := _WORD.search(text.mask, at, stop):
        raise text.error(
            rest.start(),
            "an entry of TRANSLATE is a key, a name and a comma. Quote names that hold spaces",
        )
    keys = text.words(spans[::2])
    if len(keys.unique()) < len(keys):
        raise text.error(start, "TRANSLATE has one key twice. Give each taxon its own")
    return keys, text.words(spans[1::2]).to_pylist()


def _taxa(trees: Block, earlier: list[Block]) -> list[str]:
    """From the block that the trees LINK to, or else the last list of taxa, or else of rows."""
    blocks = [block for block in earlier if b"taxlabels" in block.commands] or [
        block for block in earlier if block.kind in (b"data", b"characters")
    ]
    if len(blocks) > 1 and (title := trees.word_after(b"link", rb"taxa\s*=")):
        blocks = [block for block in blocks if block.word_after(b"title") == title]
        if not blocks:
            raise trees.text.error(
                trees.commands[b"link"][0], "no TAXA block has this title. Link to one that does"
            )
    if not blocks:
        return []
    text, block = trees.text, blocks[-1]
    if labels := block.commands.get(b"taxlabels"):
        spans = [word.span() for word in _WORD.finditer(text.mask, *labels)]
        if _dimension(block, b"ntax") not in (0, len(spans)):
            raise text.error(labels[0], "these are not NTAX names. Quote names that hold spaces")
        return text.words(spans).to_pylist()
    return text.words(_row_names(block)).to_pylist() if b"matrix" in block.commands else []


def _row_names(block: Block) -> list[Span]:
    mask, (start, stop) = block.text.mask, block.commands[b"matrix"]
    n_taxa, n_cells = (_dimension(block, name) for name in (b"ntax", b"nchar"))
    spans = [row.span(1) for row in _ROW.finditer(mask, start, stop)]
    if _INTERLEAVED.search(block.arguments(b"format")):
        spans = spans[:n_taxa]
    elif len(spans) != n_taxa:  # The rows are not one a line, so only their cells tell them apart.
        at, spans = start, []
        while name := _WORD.search(mask, at, stop):
            spans.append(name.span())
            at = name.end()
            for _, cell in zip(range(n_cells), _CELL.finditer(mask, at, stop), strict=False):
                at = cell.end()
    if len(spans) != n_taxa or _NAMELESS_ROWS.search(block.arguments(b"format")):
        raise block.text.error(
            start, "the tips are numbers, but MATRIX does not name NTAX rows. Add a TRANSLATE table"
        )
    return spans


def _dimension(block: Block, name: bytes) -> int:
    found = re.search(name + rb"\s*=\s*(\d{1,18})", block.arguments(b"dimensions"), re.IGNORECASE)
    return int(found[1]) if found else 0
