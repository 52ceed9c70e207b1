"""The options that every command takes, and the files they ask for."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from infolevels._core.errors import InputError
from infolevels._core.files import check_outputs, replacing
from infolevels.io.output import write_table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

DEFAULT_SEED = 0
PLOT_SUFFIXES = (".png", ".pdf", ".svg")


def reading(help_text: str, *names: str) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel="Reading files")


def neural(help_text: str) -> Any:
    return typer.Option(help=help_text, rich_help_panel="With --estimator neural")


def testing(help_text: str, *names: str) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel="Intervals and tests")


def columns(help_text: str, *names: str) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel="Kinds of column")


def results(help_text: str, *names: str) -> Any:
    return typer.Option(*names, help=help_text, rich_help_panel="Results")


Json = Annotated[bool, results("Print JSON instead of a table.", "--json")]
Output = Annotated[Path | None, results("Save the table as .csv or .tsv.")]
Plot = Annotated[Path | None, results("Save a figure as .png, .pdf or .svg.")]
Delimiter = Annotated[str | None, reading(r"A table's field separator; \t is a tab.")]
Header = Annotated[bool | None, reading("Whether a table's first row holds names.")]
UnitName = Annotated[str, results("nats or bits.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed for whatever is sampled.")]
Jobs = Annotated[int | None, typer.Option(help="Threads.", show_default="all cores")]


def check_files(
    output: Path | None,
    plots: Sequence[Path | None],
    inputs: Sequence[Path],
    checkpoint: Path | None = None,
    other_suffixes: Sequence[str] = (),
) -> None:
    check_outputs([path for path in (output, *plots, checkpoint) if path is not None], inputs)
    if output is not None and output.suffix.lower() not in (
        suffixes := (".csv", ".tsv", *other_suffixes)
    ):
        raise InputError(f"Cannot write {output}. End its name in {' or '.join(suffixes)}.")
    for plot in plots:
        if plot is not None and plot.suffix.lower() not in PLOT_SUFFIXES:
            raise InputError(f"Cannot draw {plot}. End its name in {', '.join(PLOT_SUFFIXES)}.")


def save_files(
    table: Callable[[], "pd.DataFrame"],
    output: Path | None,
    figure: Callable[[], "Figure"],
    plot: Path | None,
) -> None:
    if output is not None:
        write_table(table(), output)
    save_figure(figure, plot)


def save_figure(figure: Callable[[], "Figure"], plot: Path | None) -> None:
    if plot is not None:
        import matplotlib

        matplotlib.use("agg")
        with replacing(plot) as draft:
            figure().savefig(draft, dpi=150)
