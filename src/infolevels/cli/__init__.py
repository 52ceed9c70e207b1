"""The command line. Commands import the library when they run, so that `--help` is quick."""

import gc
import io
import os
import sys
import warnings

import typer

from infolevels._core.errors import InputError, ResultWarning, UnresolvedError
from infolevels.cli.compare import compare
from infolevels.cli.contrast import contrast
from infolevels.cli.ensemble import ensemble
from infolevels.cli.explain import explain
from infolevels.cli.measures import measures
from infolevels.cli.options import with_option_groups
from infolevels.cli.orders import orders
from infolevels.cli.pid import pid
from infolevels.cli.repeats import RefusingRepeats
from infolevels.cli.scan import scan
from infolevels.cli.streams import discard_unwritten_output, reporting_failed_writes
from infolevels.cli.terminal import note
from infolevels.cli.time_course import time_course
from infolevels.cli.tree import tree

OBJECTS_BETWEEN_COLLECTIONS = 200_000

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    explain,
    orders,
    measures,
    scan,
    tree,
    pid,
    time_course,
    contrast,
    compare,
    ensemble,
):
    app.command(cls=RefusingRepeats)(with_option_groups(command))


def _show_version(asked: bool) -> None:
    if asked:
        from infolevels import __version__

        print(__version__)
        raise typer.Exit


@app.callback()
def _infolevels(
    version: bool = typer.Option(
        False, "--version", help="Show the version.", callback=_show_version, is_eager=True
    ),
) -> None:
    """Show where information lives."""


def main() -> None:
    """Run the command in `sys.argv`, and end with `SystemExit`. No global setting stays changed."""
    with reporting_failed_writes():
        try:
            with warnings.catch_warnings(action="always", category=ResultWarning):
                app(prog_name="infolevels")
        except (InputError, UnresolvedError) as error:
            note(f"Error: {error}")
            raise SystemExit(2) from None
        except MemoryError:
            note("Error: This needs more memory than is free. Take fewer columns (--keep) or rows.")
            raise SystemExit(2) from None


def program() -> None:
    """The `infolevels` program: `main`, with the settings that suit a process of its own."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Not every terminal can show every name.
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ["MPLBACKEND"] = "agg"  # Figures are saved, never shown.
    # Collecting garbage less often, and not at exit, saves a fifth of a short run.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        main()
    finally:
        discard_unwritten_output()
        gc.freeze()
