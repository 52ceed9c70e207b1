"""Pieces of the sentences that users read."""

from collections.abc import Sequence
from decimal import Decimal


def listing(names: Sequence[object], limit: int = 6) -> str:
    """The first few names, quoted, and how many more there are.

    >>> listing(["a", "b", "c"], limit=2)
    "'a', 'b' and 1 more"
    """
    shown = ", ".join(repr(name) for name in names[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"


def in_words(items: Sequence[object]) -> str:
    """All of them, as a sentence lists them.

    >>> in_words(["a", "b", "c"])
    'a, b and c'
    """
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def variables_in_words(names: Sequence[object]) -> str:
    """Bare numbers would read as orders.

    >>> variables_in_words([0, 1]), variables_in_words(["a", 1])
    ('variables 0 and 1', 'a and 1')
    """
    if all(str(name).isdecimal() for name in names):
        return f"{'variables' if len(names) > 1 else 'variable'} {in_words(names)}"
    return in_words(names)


def amount(value: float, unit: str, figures: int = 2) -> str:
    """To so many figures, and never as a power of ten.

    >>> amount(0.0000123, "nats")
    '0.000012 nats'
    """
    return f"{Decimal(f'{value:.{figures}g}'):f} {unit}"


def counted(number: int, noun: str) -> str:
    """A number with its noun.

    >>> counted(1, "row"), counted(2000, "row")
    ('1 row', '2,000 rows')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    """In the largest unit that it holds twice.

    >>> duration(100), duration(4000)
    ('100 seconds', '67 minutes')
    """
    units = {"day": 86_400, "hour": 3600, "minute": 60}
    unit, size = next((item for item in units.items() if seconds >= 2 * item[1]), ("second", 1))
    return counted(round(seconds / size), unit)


def printable(text: object) -> str:
    """Control characters, which a terminal would obey, are spelt out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))
