"""Results as HTML: a fragment for a notebook, or a page that needs nothing else."""

import base64
import io
import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from infolevels._core.files import replacing
from infolevels._core.phrases import printable
from infolevels.report.saving import save_figure
from infolevels.report.summary import Grid, Section, Summary

if TYPE_CHECKING:
    from jinja2 import Environment
    from matplotlib.figure import Figure

MAX_NOTEBOOK_ROWS = 60


@dataclass(frozen=True)
class Input:
    """What was read, its SHA-256, and any columns that only the reader saw."""

    line: str
    checksum: str
    columns: Grid | None = None


@dataclass(frozen=True)
class Provenance:
    """What the command line knows of a result's origin, and the result does not."""

    inputs: Sequence[Input] = ()
    command: str | None = None
    notes: Sequence[str] = ()
    summary: Summary | None = None  # replaces the result's own


@dataclass(frozen=True)
class Report:
    title: str
    summary: Summary
    guide: Sequence[str]
    figures: Sequence["Figure"]
    details: Sequence[Section]
    notes: Sequence[str]
    columns: Grid | None
    settings: Mapping[str, Any]
    versions: Mapping[str, Any]
    provenance: Provenance


def notebook_html(summary: Summary, notes: Sequence[str]) -> str:
    template = _templates().get_template("notebook.html")
    return template.render(summary=summary, notes=notes, max_rows=MAX_NOTEBOOK_ROWS)


def write_report(report: Report, path: Path) -> None:
    columns = report.columns.rows if report.columns else []
    page = (
        _templates()
        .get_template("report.html")
        .render(
            report=report,
            summary=report.provenance.summary or report.summary,
            notes=list(dict.fromkeys([*report.provenance.notes, *report.notes])),
            images=[_as_data_url(figure) for figure in report.figures],
            column_counts=Counter((role, how) for _, role, how, *_ in columns).most_common(),
            settings=list(_flattened(report.settings)),
        )
    )
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("infolevels.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["printable"] = printable
    return templates


def _as_data_url(figure: "Figure") -> str:
    """The figure as SVG for an <img> tag, where it runs no script and uses the reader's fonts."""
    drawing = io.BytesIO()
    save_figure(figure, drawing, "svg")
    return f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}: ")
        elif value is not None or name == "seed":
            shown = value if isinstance(value, str) else json.dumps(value)
            yield prefix + name, "none was set" if value is None else shown
