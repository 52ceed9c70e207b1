"""Which table format a file is in."""

from infolevels._core.errors import InputError
from infolevels.io.foreign import refuse_foreign_binary
from infolevels.io.formats import TABLE_FORMATS, TEXT, TableFormat
from infolevels.io.source import Source


def format_of(source: Source) -> TableFormat:
    """The format that recognises the content, or else the suffix.

    Text is asked last, since many formats start with a line of it.
    """
    formats = dict(TABLE_FORMATS.entries())
    text = formats.pop(TEXT)
    for candidate in formats.values():
        if candidate.recognises(source):
            return candidate
    refuse_foreign_binary(source)
    for candidate in formats.values():
        if source.suffix in candidate.suffixes:
            return candidate
    if text.recognises(source):
        return text
    kind = "a binary file" if source.folder is None else "a folder"
    raise InputError(
        f"{source.name} is {kind} in no format that infolevels reads. Export a table as CSV, "
        "Parquet or .npy, or a tree as Newick."
    )
