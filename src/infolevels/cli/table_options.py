"""The options of the commands that analyse a table, and reading it with them."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from infolevels._core.errors import InputError, unknown_name, warn
from infolevels.cli import options
from infolevels.cli.options import Texts, panel, reading
from infolevels.cli.outputs import Invocation
from infolevels.io.selection import matching

if TYPE_CHECKING:
    import pandas as pd

    from infolevels.data.genotypes import Genotypes

NULLS = (
    "permute: rows are independent. shift: they are series in time. trials: test beyond locking "
    "to the stimulus. auto: shift for groups or rows in time order."
)
FORMATS = (
    "CSV or other text, Excel, Parquet, .npy, .npz, MAT, PLINK .bed or .raw, VCF, .h5ad, NWB, or a "
    "Phy folder. - is standard input."
)

testing, kinds, spikes, variants = (
    panel("Intervals and tests"),
    panel("Kinds of column"),
    panel("Spike times"),
    panel("Variants of a .bed or VCF"),
)

transfer = panel("Transfer")

File = Annotated[Path, typer.Argument(help=FORMATS, readable=False)]
Estimator = Annotated[str, typer.Option(help="auto, or for covariances, gaussian or copula.")]


@dataclass(frozen=True)
class TableFile:
    """How the fields of `io.options.TableFileOptions` appear on the command line."""

    keep: Annotated[Texts, reading("Use this column or pattern, such as 'snp*'. Repeatable.")] = (
        None
    )
    drop: options.Drop = None
    transpose: Annotated[bool, reading("There is one row per variable.", "--transpose")] = False
    variable_axis: Annotated[int | None, reading("The axis of the variables, from 0.")] = None
    sheet: Annotated[str | None, reading("Which sheet of a workbook to read.")] = None
    array: Annotated[Texts, reading("Which array of a .npz or MAT file. Repeatable.")] = None
    layer: Annotated[str | None, reading("Which layer of an AnnData, raw, or entry of obsm.")] = (
        None
    )
    missing: Annotated[Texts, reading("A text for no value. Repeatable.")] = None
    verbatim: Annotated[
        Texts, reading("This column holds labels, just as written. Repeatable.")
    ] = None
    header: options.Header = None
    delimiter: options.Delimiter = None
    decimal: Annotated[str | None, reading("The decimal mark: . or ,")] = None
    encoding: options.Encoding = None
    bin: Annotated[float | None, spikes("Count spikes in bins this wide, in the times' unit.")] = (
        None
    )
    window: Annotated[
        tuple[float, float] | None, spikes("Where the bins start and stop.", metavar="START STOP")
    ] = None
    binary: Annotated[bool, spikes("Mark only whether a unit fired.", "--binary")] = False
    spike_columns: Annotated[
        str | None, spikes("Their names, if unusual.", metavar="UNIT,TIME[,TRIAL]")
    ] = None
    min_maf: Annotated[float | None, variants("Leave out rarer minor alleles than this.")] = None
    max_missing: Annotated[float | None, variants("Or a larger share of missing calls.")] = None

    def read(self, file: Path, invocation: Invocation, *needed: str | None) -> "Table":
        """The `needed` columns have roles, and stay whatever --keep says."""
        from infolevels.io.options import TableFileOptions
        from infolevels.io.source import Source
        from infolevels.io.tables import read_packed_if_possible

        given = options.given_values(self)
        given["spike_columns"] = self.spike_columns.split(",") if self.spike_columns else []
        names = [name for name in needed if name is not None]
        names += [part for name in names if "," in name for part in name.split(",")]
        table_options = TableFileOptions(**given, needed=names)
        frame, account = read_packed_if_possible(Source.of(file), table_options)
        invocation.has_read(file, account)
        if table_options.axis is None and len(frame) < frame.shape[1] and account.may_be_transposed:
            warn("There are more columns than rows. If each row is a variable, pass --transpose.")
        return Table(frame, account.annotations)


@dataclass(frozen=True)
class RowsAndColumns:
    """What the rows and columns are."""

    weights: Annotated[
        str | None, typer.Option(help="The column of row counts or, with --exact, probabilities.")
    ] = None
    groups: Annotated[str | None, testing("The column of trials or subjects, kept whole.")] = None
    discrete: Annotated[Texts, kinds("This column or pattern holds labels. Repeatable.")] = None
    continuous: Annotated[Texts, kinds("It holds measurements. Repeatable.")] = None

    def keywords(self, table: "Table") -> dict[str, Any]:
        names = table.frame.columns.tolist()
        return {
            "weights": table.column("weights", self.weights),
            "groups": table.column("groups", self.groups),
            "discrete": matching("--discrete", self.discrete or [], names),
            "continuous": matching("--continuous", self.continuous or [], names),
        }


@dataclass(frozen=True)
class Sampling(RowsAndColumns):
    """Also how to count and test them."""

    exact: Annotated[
        bool, typer.Option("--exact", help="The rows are the whole distribution, not samples.")
    ] = False
    null: Annotated[str, testing(NULLS)] = "auto"
    resamples: Annotated[int | None, testing("Surrogates a test, or trees; 0 for none.")] = None
    bins: Annotated[Texts, kinds("Quantile bins: N, or COLUMN=N, repeated.")] = None

    def keywords(self, table: "Table") -> dict[str, Any]:
        return super().keywords(table) | {
            "exact": self.exact,
            "null": self.null,
            "n_resamples": self.resamples,
            "bins": table.bins(self.bins or []),
        }


@dataclass(frozen=True)
class Transfer:
    lag: Annotated[int | None, transfer("Take the sources this many rows before the target.")] = (
        None
    )
    history: Annotated[
        int | None, transfer("How many of its own last values are given.", show_default="as needed")
    ] = None


@dataclass(frozen=True)
class Table:
    """A file's table, whose columns the user names as text."""

    frame: "pd.DataFrame | Genotypes"
    annotations: Sequence[Hashable] = ()  # Only those that were named are in the frame.

    def with_columns(self, values: "pd.DataFrame") -> "Table":
        """They replace any of the same name."""
        from infolevels.data.genotypes import Genotypes

        if isinstance(self.frame, Genotypes):
            return Table(self.frame.with_columns(values))
        frame = self.frame.copy()
        frame[values.columns] = values
        return replace(self, frame=frame)

    def without(self, names: list[Hashable]) -> "Table":
        return replace(self, frame=self.frame.drop(columns=names))  # type: ignore[union-attr]

    def column(self, role: str, typed: str | None) -> Hashable:
        """The column that the user means. Unnamed columns are numbers, but arguments are text."""
        if typed is not None and typed not in self._by_text:
            known = dict.fromkeys([*self.annotations, *self._by_text.values()])
            raise unknown_name(f"{role} column", typed, list(known))
        return None if typed is None else self._by_text[typed]

    @cached_property
    def _by_text(self) -> dict[str, Hashable]:
        return {str(name): name for name in self.frame.columns.tolist()}

    def target(self, typed: str | None) -> Hashable | list[Hashable]:
        """Commas part the columns of a target that has several."""
        if typed is None or typed in self._by_text or "," not in typed:
            return self.column("target", typed)
        return [self.column("target", name) for name in typed.split(",")]

    def covariates(self, typed: list[str]) -> list[Hashable] | None:
        if repeated := [name for name in typed if typed.count(name) > 1]:
            raise InputError(f"--given names {repeated[0]!r} more than once. Name it once.")
        return [self.column("--given", name) for name in typed] or None

    def bins(self, typed: list[str]) -> int | dict[Hashable, int] | None:
        parts = [text.rpartition("=") for text in typed]
        if not all(n_bins.isdecimal() and (name or len(parts) == 1) for name, _, n_bins in parts):
            raise InputError("--bins takes one whole number, or COLUMN=NUMBER for each column.")
        if len(parts) == 1 and not parts[0][0]:
            return int(parts[0][2])
        return {self.column("--bins", name): int(n_bins) for name, _, n_bins in parts} or None
