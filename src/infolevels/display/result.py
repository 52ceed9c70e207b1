"""What every result can do: show itself in a notebook, and write a report."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from infolevels.display.report import Provenance, Report, notebook_html, write_report
from infolevels.display.summary import Grid, Section, Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(ABC):
    title: ClassVar[str]
    notes: tuple[str, ...]
    settings: Mapping[str, Any]

    @abstractmethod
    def plot(self) -> "Figure": ...

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def summary(self) -> Summary:
        """The headline and the main tables, as text."""

    @abstractmethod
    def _guide(self) -> list[str]:
        """How to read it, for someone who has not seen the manual."""

    def save_report(
        self, path: str | PathLike[str], *, provenance: Provenance | None = None
    ) -> None:
        """Write one offline HTML page: the finding, figures, tables, settings and versions."""
        report = Report(
            self.title, self.summary(), self._guide(), self._figures(), self._details(),
            self.notes, self._column_grid(), self.settings, self.to_dict()["versions"],
            provenance or Provenance(),
        )  # fmt: skip
        write_report(report, Path(path))

    def _figures(self) -> list["Figure"]:
        return [self.plot()]

    def _details(self) -> list[Section]:
        """Tables that only a report has room for."""
        return []

    def _column_grid(self) -> Grid | None:
        return None

    def _repr_html_(self) -> str:
        return notebook_html(self.summary(), self.notes)


class TableResult(Result):
    """A result that came from a table's columns."""

    _usage: pd.DataFrame

    def columns(self) -> pd.DataFrame:
        """Each column's `role` and `treatment`, and if it was analysed, `n_values` and `n_gaps`."""
        return self._usage.copy()

    @property
    def treatments(self) -> dict[Hashable, str]:
        """The form that each variable, and any target, was given."""
        analysed = self._usage[self._usage["role"].isin(["variable", "target"])]
        return dict(zip(analysed.index, analysed["treatment"], strict=True))

    def _treatment_records(self) -> list[dict[str, str]]:
        return [
            {"variable": str(row.Index), "role": row.role, "treatment": row.treatment}
            for row in self._usage.itertuples()
        ]

    def _column_grid(self) -> Grid:
        rows = [
            [str(name), role, how, *("" if pd.isna(n) else f"{n:,}" for n in counts)]
            for name, role, how, *counts in self._usage.itertuples()
        ]
        headings = ["Column", "Role", "Treatment", "Distinct values", "Gaps"]
        return Grid(headings, rows, text=headings[:3])
