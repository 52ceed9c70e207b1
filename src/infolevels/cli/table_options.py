"""The options of the commands that analyse a table, and reading it with them."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from infolevels._core.errors import InputError, unknown_name
from infolevels._core.phrases import counted, listing
from infolevels.cli.options import columns, reading, testing
from infolevels.cli.terminal import note

if TYPE_CHECKING:
    import pandas as pd

NULLS = (
    "permute: rows are independent. shift: they are series in time. trials: test beyond locking "
    "to the stimulus. auto: shift for groups or rows in time order."
)

File = Annotated[Path, typer.Argument(help="CSV or TSV (also gzipped), .npy or MAT.")]
Estimator = Annotated[str, typer.Option(help="auto, or for covariances, gaussian or copula.")]
Exact = Annotated[
    bool, typer.Option("--exact", help="The rows are the whole distribution, not samples.")
]
Weights = Annotated[
    str | None, typer.Option(help="The column of row counts or, with --exact, probabilities.")
]
Groups = Annotated[str | None, testing("The column of trials or subjects, kept whole.")]
Null = Annotated[str, testing(NULLS)]
Resamples = Annotated[int | None, testing("Surrogates a test; 0 for no tests.")]
Bins = Annotated[list[str] | None, columns("Quantile bins: N, or COLUMN=N, repeated.")]
Discrete = Annotated[list[str] | None, columns("Its values are labels. Repeatable.")]
Continuous = Annotated[list[str] | None, columns("It is a measurement. Repeatable.")]
Drop = Annotated[list[str] | None, reading("Leave out this column. Repeatable.")]
VariableAxis = Annotated[int | None, reading("The axis of the variables, from 0.")]
Transpose = Annotated[bool, reading("There is one row per variable.", "--transpose")]
Array = Annotated[str | None, reading("Which array of a MAT file to read.")]
Missing = Annotated[list[str] | None, reading("A text for no value. Repeatable.")]


@dataclass(frozen=True)
class Table:
    """A file's table, whose columns the user names as text."""

    frame: "pd.DataFrame"

    @classmethod
    def read(
        cls, file: Path, drop: list[str] | None, variable_axis: int | None, transpose: bool,
        array: str | None, delimiter: str | None, header: bool | None, missing: list[str] | None,
        *, square: bool = False,
    ) -> "Table":  # fmt: skip
        """A `square` matrix loses the rows of the columns dropped, too."""
        from infolevels.io.tables import read_table

        frame = read_table(
            file,
            variable_axis=variable_axis,
            transpose=transpose,
            array=array,
            delimiter=delimiter,
            header=header,
            missing=missing or (),
        )
        size = f"{counted(len(frame), 'row')} of {counted(frame.shape[1], 'column')}"
        note(f"Read {size} from {file.name}: {listing(list(frame.columns), 4)}.")
        kept = ~frame.columns.isin([cls(frame).column("--drop", name) for name in drop or ()])
        return cls(frame.loc[kept if square and len(frame) == len(kept) else slice(None), kept])

    def column(self, role: str, typed: str | None) -> Hashable:
        """The column that the user means. Unnamed columns are numbers, but arguments are text."""
        names = {str(name): name for name in self.frame.columns}
        if typed is not None and typed not in names:
            raise unknown_name(f"{role} column", typed, list(self.frame.columns))
        return None if typed is None else names[typed]

    def roles(
        self, weights: str | None, groups: str | None, bins: list[str] | None,
        discrete: list[str] | None, continuous: list[str] | None,
    ) -> dict[str, Any]:  # fmt: skip
        """As the library's keywords."""
        return {
            "weights": self.column("weights", weights),
            "groups": self.column("groups", groups),
            "bins": self._bins(bins or []),
            "discrete": [self.column("--discrete", name) for name in discrete or ()],
            "continuous": [self.column("--continuous", name) for name in continuous or ()],
        }

    def _bins(self, typed: list[str]) -> int | dict[Hashable, int] | None:
        parts = [text.rpartition("=") for text in typed]
        if not all(n_bins.isdecimal() and (name or len(parts) == 1) for name, _, n_bins in parts):
            raise InputError("--bins takes one whole number, or COLUMN=NUMBER for each column.")
        if len(parts) == 1 and not parts[0][0]:
            return int(parts[0][2])
        return {self.column("--bins", name): int(n_bins) for name, _, n_bins in parts} or None
