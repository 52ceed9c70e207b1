"""A progress bar that stays out of sight for short runs."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

QUIET_SECONDS = 0.5


def announce(message: str) -> None:
    Console(stderr=True).print(message, markup=False, highlight=False, soft_wrap=True)


@contextmanager
def progress_bar(total: float, *, show: bool) -> Iterator[Callable[[str, float], None]]:
    """Yield `advance(label, amount)`. The bar goes to standard error, if someone is watching."""
    console = Console(stderr=True)
    bar = Progress(
        TextColumn("{task.description}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("left"),
        console=console,
        transient=True,
        redirect_stdout=False,
    )
    task = bar.add_task("", total=total)
    watched = show and (console.is_terminal or console.is_jupyter)
    visible_from = time.monotonic() + QUIET_SECONDS

    def advance(label: str, amount: float) -> None:
        if watched:
            bar.update(task, description=label, advance=amount)
            if time.monotonic() > visible_from:
                bar.start()

    try:
        yield advance
    finally:
        if bar.live.is_started:
            bar.stop()
