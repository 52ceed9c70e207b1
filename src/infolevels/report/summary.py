"""What a result has to say, as text that is ready to lay out."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

DECIMALS = 4


@dataclass(frozen=True)
class Grid:
    """The columns named in `text` hold words, and may wrap. The others hold numbers."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    text: Collection[str] = ()


@dataclass(frozen=True)
class Section:
    caption: str
    grid: Grid | None = None
    brief: Grid | None = None  # in its place, for the terminal


@dataclass(frozen=True)
class Summary:
    """The answer in a sentence, and the tables behind it."""

    headline: str
    sections: Sequence[Section]


def number(value: float) -> str:
    return "" if math.isnan(value) else f"{value:z.{DECIMALS}f}"


def probability(p_value: float) -> str:
    return "" if math.isnan(p_value) else f"{p_value:.3f}" if p_value >= 0.001 else f"{p_value:.0e}"


def joined(names: Sequence[object]) -> str:
    return ", ".join(map(str, names))
