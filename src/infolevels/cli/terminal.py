"""Printing, with users' text kept as text."""

import json
from collections.abc import Mapping

from rich.console import Console

from infolevels._core.phrases import printable


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def note(message: str) -> None:
    console(stderr=True).print(printable(message), soft_wrap=True)


def print_json(content: Mapping[str, object]) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))
