"""The formats of hierarchies that are written as text.

Each module here describes a format as a `HierarchyFormat` and passes it to `register`. All of them
are imported when the first file is read, so a library that only one format needs is imported inside
that format's reader. A table of levels may also be in any format of `io.formats`.
"""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field

from infolevels._core.registry import Registry
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.io.options import HierarchyOptions

TABLE = "table"  # The format of a text that no other format recognises.


@dataclass(frozen=True)
class FileHierarchies:
    """What a format's reader returns."""

    hierarchies: list[Hierarchy]
    description: str  # how the file was understood, such as "Newick"
    column_roles: Mapping[Hashable, str] = field(default_factory=dict)  # if it is a table


@dataclass(frozen=True, kw_only=True)
class HierarchyFormat:
    """A way to write hierarchies as text.

    Attributes
    ----------
    name
        What `--format` calls it.
    recognises
        Whether a text, less any leading white space, is in this format. No two formats may claim
        the same text.
    options
        The `HierarchyOptions` that the reader uses, besides "format", "encoding" and "labels".
    read
        The reader, which is given the decoded text.
    """

    name: str
    recognises: Callable[[str], bool]
    options: Collection[str] = ()
    read: Callable[[str, HierarchyOptions], FileHierarchies]


HIERARCHY_FORMATS: Registry[HierarchyFormat] = Registry(__name__)


def register(hierarchy_format: HierarchyFormat) -> None:
    HIERARCHY_FORMATS.add(hierarchy_format.name, hierarchy_format)
