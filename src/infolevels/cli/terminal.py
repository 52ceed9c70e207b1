"""Printing. Names from the user's files are never interpreted as markup or control codes."""

import json
from collections.abc import Mapping

from rich import box
from rich.console import Console
from rich.table import Table

from infolevels._core.phrases import printable
from infolevels.report.summary import Grid, Summary


def note(message: str) -> None:
    _console(stderr=True).print(printable(message), soft_wrap=True)


def print_summary(summary: Summary) -> None:
    console = _console()
    console.print(printable(summary.headline), soft_wrap=True)
    for section in summary.sections:
        console.print(f"\n{printable(section.caption)}", soft_wrap=True)
        if section.grid is not None:
            console.print("", _table(section.brief or section.grid))
    console.print()


def print_json(content: Mapping[str, object]) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def _console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def _table(grid: Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for heading in grid.headings:
        if heading in grid.text:
            table.add_column(heading, overflow="fold")
        else:
            table.add_column(heading, justify="right", no_wrap=True)
    for row in grid.rows:
        table.add_row(*map(printable, row))
    return table
