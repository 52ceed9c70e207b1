"""Choosing columns by name or pattern."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TypeAlias, TypeVar

from infolevels._core.errors import InputError, unknown_name

Name = TypeVar("Name", bound=Hashable)
Patterns: TypeAlias = Hashable | Iterable[Hashable]


def as_texts(given: Patterns) -> list[str]:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [str(item) for item in given]
    return [] if given is None else [str(given)]


def matching(role: str, patterns: Sequence[str], names: Sequence[Name]) -> list[Name]:
    """The names that match the patterns, in the patterns' order.

    A pattern that is exactly a column's name means that column, even if it holds "*" or "[".

    >>> matching("kept", ["snp*", "a[1]"], ["a1", "a[1]", "snp1", "snp2"])
    ['snp1', 'snp2', 'a[1]']
    """
    by_text, chosen = {str(name): name for name in names}, []
    for pattern in patterns:
        found = [pattern] if pattern in by_text else [t for t in by_text if fnmatchcase(t, pattern)]
        if not found:
            raise unknown_name(f"{role} column", pattern, names)
        chosen += [by_text[text] for text in found]
    return list(dict.fromkeys(chosen))


@dataclass(frozen=True)
class Selection:
    """`needed` columns have a role, such as the target, and stay whatever the patterns say."""

    keep: Sequence[str] = ()
    drop: Sequence[str] = ()
    needed: Sequence[str] = ()

    def flags(self, names: Sequence[Hashable]) -> list[bool]:
        """Whether each column is kept."""
        kept = set(matching("--keep", self.keep, names) if self.keep else names)
        kept -= set(matching("--drop", self.drop, names))
        if not kept:
            raise InputError("--keep and --drop leave no column. Loosen them.")
        return [name in kept or str(name) in self.needed for name in names]
