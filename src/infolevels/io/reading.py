"""An account of what was read, for the terminal and the report."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

from infolevels.io.source import Source

LEFT_OUT_BY_REQUEST = "left out: by request"


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What one file held, and how it was understood."""

    source: Source
    contents: str  # such as "200 rows of 5 columns"
    description: str  # such as "commas, no header"
    column_roles: Mapping[Hashable, str]  # only of columns that the reader itself dealt with
    first_columns: str = ""
    may_be_transposed: bool = False
    annotations: Sequence[Hashable] = ()  # which can take a role, whether or not they were read

    def line(self, name: str) -> str:
        line = f"Read {self.contents} from {name} ({self.description})"
        return f"{line}: {self.first_columns}." if self.first_columns else f"{line}."
