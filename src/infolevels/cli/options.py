"""The options that every command takes, and the files they ask for."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Protocol

import typer

from infolevels._core.errors import InputError
from infolevels.io.output import check_outputs, replacing

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

DEFAULT_SEED = 0
PLOT_SUFFIXES = (".png", ".pdf", ".svg")
_RESULTS = "Results"

Json = Annotated[
    bool, typer.Option("--json", help="Print JSON instead of a table.", rich_help_panel=_RESULTS)
]
Output = Annotated[
    Path | None, typer.Option(help="Save the table as .csv or .tsv.", rich_help_panel=_RESULTS)
]
Plot = Annotated[
    Path | None, typer.Option(help="Save a figure as .png, .pdf or .svg.", rich_help_panel=_RESULTS)
]
UnitName = Annotated[str, typer.Option(help="nats or bits.", rich_help_panel=_RESULTS)]
Seed = Annotated[int, typer.Option(min=0, help="Seed for whatever is sampled.")]
Jobs = Annotated[int | None, typer.Option(help="Threads.", show_default="all cores")]


class Result(Protocol):
    def to_frame(self) -> "pd.DataFrame": ...
    def plot(self) -> "Figure": ...


def check_files(output: Path | None, plot: Path | None, inputs: Sequence[Path]) -> None:
    check_outputs([path for path in (output, plot) if path is not None], inputs)
    if output is not None and output.suffix.lower() not in (".csv", ".tsv"):
        raise InputError(f"--output writes a table, so {output} should end in .csv or .tsv.")
    if plot is not None and plot.suffix.lower() not in PLOT_SUFFIXES:
        raise InputError(f"Cannot draw {plot}. End its name in {', '.join(PLOT_SUFFIXES)}.")


def save_files(result: Result, output: Path | None, plot: Path | None) -> None:
    if output is not None:
        with replacing(output) as draft:
            result.to_frame().to_csv(draft, sep="\t" if output.suffix.lower() == ".tsv" else ",")
    if plot is not None:
        import matplotlib

        matplotlib.use("agg")
        with replacing(plot) as draft:
            result.plot().savefig(draft, dpi=150)
