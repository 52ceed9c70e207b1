"""Printing, with users' text kept as text."""

import json
import math
from collections.abc import Collection, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table

from infolevels._core.phrases import printable

DECIMALS = 4


def _console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def note(message: str) -> None:
    _console(stderr=True).print(printable(message), soft_wrap=True)


def print_line(line: str) -> None:
    _console().print(printable(line), soft_wrap=True)


def print_table(
    headings: Sequence[str], rows: Sequence[Sequence[str]], text: Collection[str] = ()
) -> None:
    """The columns named in `text` may wrap. The others hold numbers."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for heading in headings:
        if heading in text:
            table.add_column(heading, overflow="fold")
        else:
            table.add_column(heading, justify="right", no_wrap=True)
    for row in rows:
        table.add_row(*map(printable, row))
    _console().print("", table, "")


def number(value: float) -> str:
    return f"{value:z.{DECIMALS}f}"


def probability(p_value: float) -> str:
    return "" if math.isnan(p_value) else f"{p_value:.3f}" if p_value >= 0.001 else f"{p_value:.0e}"


def print_json(content: Mapping[str, object]) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))
