"""Where a command's result goes: the terminal, a table, a figure and a report."""

import os
import shlex
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from infolevels._core.errors import InputError, ResultWarning
from infolevels._core.files import check_outputs, replacing
from infolevels.cli.options import DEFAULT_SEED, results
from infolevels.cli.terminal import note, print_json, print_summary
from infolevels.io.output import write_table
from infolevels.report.html import Input, Provenance
from infolevels.report.saving import drawing_for_files, save_figure
from infolevels.report.summary import Grid, Summary

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from infolevels.io.reading import Reading
    from infolevels.report.result import Result

TABLE_SUFFIXES = (".csv", ".tsv")
NEWICK_SUFFIXES = (".nwk", ".newick")
PLOT_SUFFIXES = (".png", ".pdf", ".svg")
REPORT_SUFFIXES = (".html", ".htm")


@dataclass(frozen=True)
class Outputs:
    json: Annotated[bool, results("Print JSON instead of a table.", "--json")] = False
    output: Annotated[Path | None, results("Save the table as .csv or .tsv.")] = None
    plot: Annotated[Path | None, results("Save a figure as .png, .pdf or .svg.")] = None
    report: Annotated[Path | None, results("Save one .html page to share.")] = None


class Invocation:
    """One run of a command. It checks the outputs first, and remembers what it read and said."""

    def __init__(
        self,
        outputs: Outputs,
        inputs: Sequence[Path],
        *,
        table_suffixes: Sequence[str] = (),
        other_tables: Sequence[Path | None] = (),
        other_plots: Sequence[Path | None] = (),
        checkpoint: Path | None = None,
    ) -> None:
        wanted = [
            (outputs.output, (*TABLE_SUFFIXES, *table_suffixes)),
            *((path, TABLE_SUFFIXES) for path in other_tables),
            (outputs.plot, PLOT_SUFFIXES),
            *((path, PLOT_SUFFIXES) for path in other_plots),
            (outputs.report, REPORT_SUFFIXES),
        ]
        written = [path for path in (*(path for path, _ in wanted), checkpoint) if path is not None]
        check_outputs(written, [Path(os.path.expanduser(path)) for path in inputs])  # noqa: PTH111
        for path, suffixes in wanted:
            if path is not None and path.suffix.lower() not in suffixes:
                raise InputError(f"Cannot write {path}. End its name in {' or '.join(suffixes)}.")
        self.outputs = outputs
        self.names = _short_names(written) | _short_names(inputs)
        self._inputs: list[Input] = []
        self._warnings: list[str] = []
        warnings.showwarning = self._show_warning  # `main` puts the previous one back.

    def has_read(self, path: Path, reading: "Reading") -> None:
        """Say what was read, and keep that for the report."""
        note(line := reading.line(self.names[path]))
        if self.outputs.report is not None:
            rows = [[str(name), how] for name, how in reading.column_roles.items()]
            columns = Grid(["Column", "Role"], rows, text=["Column", "Role"]) if rows else None
            self._inputs.append(Input(line, reading.source.checksum(), columns))

    def deliver(
        self,
        result: "Result",
        table: Callable[[], "pd.DataFrame | str"],
        *,
        summary: Summary | None = None,
        more_json: Mapping[str, Any] | None = None,
    ) -> None:
        """Print the result, and save the files asked for. `table` gives what --output saves."""
        if self.outputs.json:
            print_json(result.to_dict() | dict(more_json or {}))
        else:
            print_summary(summary or result.summary())
        for line in result.notes:
            note(line)
        self._save(result, table, summary)

    def save_figure(self, figure: Callable[[], "Figure"], path: Path | None) -> None:
        if path is not None:
            with replacing(path) as draft, drawing_for_files():
                save_figure(figure(), draft, path.suffix[1:].lower())

    def _save(
        self, result: "Result", table: Callable[[], "pd.DataFrame | str"], summary: Summary | None
    ) -> None:
        if self.outputs.output is not None:
            write_table(table(), self.outputs.output)
        provenance = Provenance(
            inputs=self._inputs,
            command=self._command(),
            notes=tuple(self._warnings),
            summary=summary,
        )
        self.save_figure(result.plot, self.outputs.plot)
        if self.outputs.report is not None:
            result.save_report(self.outputs.report, provenance=provenance)

    def _command(self) -> str:
        """The command as typed, with its seed. Absolute paths are shortened, for privacy."""
        words = ["infolevels"]
        for word in sys.argv[1:]:
            option, equals, value = word.partition("=") if word[:2] == "--" else ("", "", word)
            is_private = Path(value).is_absolute() and Path(value) in self.names
            words.append(option + equals + self.names[Path(value)] if is_private else word)
        has_seed = any(word.partition("=")[0] == "--seed" for word in words)
        return shlex.join(words if has_seed else [*words, "--seed", str(DEFAULT_SEED)])

    def _show_warning(self, message: Warning | str, *_: object, **__: object) -> None:
        note(str(message))
        if isinstance(message, ResultWarning):
            self._warnings.append(str(message))


def _short_names(paths: Sequence[Path]) -> dict[Path, str]:
    """A name for each path, with only as many folders as tell the files apart."""
    distinct = set(paths)
    for n_parts in range(1, max((len(path.parts) for path in distinct), default=0) + 1):
        names = {path: str(Path(*_without_home(path).parts[-n_parts:])) for path in distinct}
        if len(set(names.values())) == len(distinct):
            return {path: "standard input" if n == "-" else n for path, n in names.items()}
    return {path: path.name for path in distinct}


def _without_home(path: Path) -> Path:
    return "~" / path.relative_to(Path.home()) if path.is_relative_to(Path.home()) else path
