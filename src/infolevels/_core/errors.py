"""What the library raises, and helpers that word it."""

from collections.abc import Sequence
from difflib import get_close_matches


class InputError(ValueError):
    """The data or an option cannot be used. The message gives the cause and the fix."""


class UnresolvedError(ValueError):
    """There are too few rows to estimate the quantity asked for."""


class ResultWarning(UserWarning):
    """Something to know about a plain number: rows or columns left out, or subsets sampled."""


def listing(names: Sequence[object], limit: int = 6) -> str:
    """The first few names, quoted, and how many more there are.

    >>> listing(["a", "b", "c"], limit=2)
    "'a', 'b' and 1 more"
    """
    shown = ", ".join(repr(name) for name in names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def counted(number: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "row"), counted(2000, "row")
    ('1 row', '2,000 rows')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def unknown_name(role: str, name: object, known: Sequence[object]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one as a suggestion."""
    by_text = {str(candidate).casefold(): candidate for candidate in known}
    close = get_close_matches(str(name).casefold(), by_text, n=1)
    hint = f" Did you mean {by_text[close[0]]!r}?" if close else ""
    return InputError(f"Unknown {role} {name!r}.{hint} Choose from {listing(known, 12)}.")
