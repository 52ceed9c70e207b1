"""An account of what was read, for the terminal and the report."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field

from infolevels._core.errors import InputError
from infolevels.io.source import Source

_DELIMITERS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}
_KINDS_BY_OPTION = {
    "sheet": ("workbook",),
    "array": (".npz", "MAT"),
    "delimiter": ("text",),
    "encoding": ("text",),
    "decimal": ("text", "workbook"),
    "header": ("text", "workbook"),
}


@dataclass(frozen=True)
class Reading:
    """`form` is how the file was understood, and `columns` what the reader did with any."""

    source: Source
    found: str
    form: str
    columns: Mapping[Hashable, str] = field(default_factory=dict)
    examples: str = ""
    may_be_transposed: bool = False

    def line(self, name: str) -> str:
        examples = self.examples and f": {self.examples}"
        return f"Read {self.found} from {name} ({self.form}){examples}."


def delimiter_name(delimiter: str) -> str:
    return _DELIMITERS.get(delimiter, repr(delimiter))


def refuse_unused(source: Source, **options: object) -> None:
    """An option that did nothing would leave the user believing that it had."""
    for name, value in options.items():
        if value not in (None, []) and source.kind not in _KINDS_BY_OPTION[name]:
            kinds = " and ".join(_KINDS_BY_OPTION[name])
            raise InputError(f"--{name} is for {kinds} files, and {source.name} is {source.kind}.")
