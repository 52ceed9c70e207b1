"""What every result has, and the ways it shows itself: as text, JSON, a notebook cell or a page."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from infolevels._core.options import Unit
from infolevels._core.phrases import listing
from infolevels._core.versions import versions
from infolevels.report.html import Provenance, Report, notebook_html, write_report
from infolevels.report.saving import drawing_for_files
from infolevels.report.summary import Grid, Section, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Result(ABC):
    """What every analysis returns.

    Attributes
    ----------
    unit
        "nats" or "bits".
    settings
        The options that were used, the seed among them.
    notes
        What was left out or limited, in sentences.
    """

    title: ClassVar[str]

    unit: Unit
    settings: Mapping[str, Any]
    notes: tuple[str, ...]

    @property
    @abstractmethod
    def headline(self) -> str:
        """The answer in a sentence."""

    @abstractmethod
    def describe(self) -> str:
        """What was analysed, in a line."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """The main table."""

    @abstractmethod
    def plot(self) -> "Figure":
        """The main figure."""

    @abstractmethod
    def summary(self) -> Summary:
        """The headline and the main tables, as the terminal and a notebook show them."""

    def to_dict(self) -> dict[str, Any]:
        """Everything, as the plain values that `--json` prints.

        Returns
        -------
        dict
            `headline`, `unit`, `notes`, `settings` and `versions`, and this result's own entries.
            Names are text, and what is unresolved is None.
        """
        return {
            "headline": self.headline,
            **self._entries(),
            "unit": self.unit,
            "notes": list(self.notes),
            "settings": dict(self.settings),
            "versions": self._versions(),
        }

    @drawing_for_files()
    def save_report(
        self, path: str | PathLike[str], *, provenance: Provenance | None = None
    ) -> None:
        """Write one offline HTML page: the finding, figures, tables, settings and versions.

        Parameters
        ----------
        path
            The file to write. One that exists is replaced only once the page is complete.
        provenance
            The command and the files read, which the command line passes.
        """
        report = Report(
            title=self.title,
            summary=self.summary(),
            guide=self._guide(),
            figures=self._figures(),
            details=self._details(),
            notes=self.notes,
            columns=self._column_grid(),
            settings=self.settings,
            versions=self._versions(),
            provenance=provenance or Provenance(),
        )
        write_report(report, Path(path))

    def __repr__(self) -> str:
        return "\n".join([self.headline, self._caption(), self._text(), *self.notes])

    def _repr_html_(self) -> str:
        return notebook_html(self.summary(), self.notes)

    @abstractmethod
    def _entries(self) -> dict[str, Any]:
        """This result's own part of `to_dict`."""

    @abstractmethod
    def _text(self) -> str:
        """This result's own part of its `repr`."""

    @abstractmethod
    def _guide(self) -> list[str]:
        """How to read a report, for someone who has not seen the manual."""

    def _caption(self) -> str:
        return f"{self.describe()}, in {self.unit}"

    def _versions(self) -> dict[str, str | int]:
        return versions()

    def _figures(self) -> list["Figure"]:
        return [self.plot()]

    def _details(self) -> list[Section]:
        """Tables that only a report has room for."""
        return []

    def _column_grid(self) -> Grid | None:
        return None


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class TableResult(Result):
    """A result that came from a table's columns.

    Attributes
    ----------
    n_rows
        How many rows were used.
    target
        The target's name, or None.
    """

    n_rows: int
    target: Hashable | None
    _usage: pd.DataFrame

    def columns(self) -> pd.DataFrame:
        """What became of each column of the table.

        Returns
        -------
        pandas.DataFrame
            Its `role` and `treatment`, and if it was analysed, `n_values` and `n_gaps`.
        """
        return self._usage.copy()

    @property
    def treatments(self) -> dict[Hashable, str]:
        """The form that each variable, and any target, was given."""
        analysed = self._usage[self._usage["role"].isin(["variable", "target"])]
        return dict(zip(analysed.index, analysed["treatment"], strict=True))

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "target": None if self.target is None else str(self.target),
            "n_rows": self.n_rows,
            "treatments": [
                {"variable": str(row.Index), "role": row.role, "treatment": row.treatment}
                for row in self._usage.itertuples()
            ],
        }

    def _given(self) -> str:
        """The covariates' names in quotes, or nothing."""
        given = self.settings["given"]
        names = [given] if isinstance(given, str) else given or []
        return listing(names, len(names))

    def _column_grid(self) -> Grid:
        rows = [
            [str(name), role, how, *("" if pd.isna(n) else f"{n:,}" for n in counts)]
            for name, role, how, *counts in self._usage.itertuples()
        ]
        headings = ["Column", "Role", "Treatment", "Distinct values", "Gaps"]
        return Grid(headings, rows, text=headings[:3])


def plain_values(frame: pd.DataFrame) -> pd.DataFrame:
    """With None for NaN, which JSON cannot hold."""
    return frame.astype(object).where(frame.notna(), None)
