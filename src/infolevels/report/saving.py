"""Figures as files, leaving matplotlib's settings and the warning filters as they were."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from infolevels._core.errors import warn

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DOTS_PER_INCH = 300  # What journals ask for.
# Store letters as text, not as outlines, so that they can be edited and shown in other fonts.
_STYLE: dict[Any, Any] = {"svg.fonttype": "none", "pdf.fonttype": 42}
# rcParams and the warning filters are global. Two threads that each changed and restored them
# would restore each other's changes, so they take turns.
_GLOBAL_SETTINGS = threading.RLock()
_FOR_FILES = ContextVar("drawing_for_files", default=False)


@contextmanager
def drawing_for_files() -> Iterator[None]:
    """A block in which to draw and save figures that are never shown.

    Within it, `style.new_figure` bypasses pyplot, which would choose a backend for good and keep
    the figure open. Warning filters that a first import adds are taken out again.
    """
    with _GLOBAL_SETTINGS, warnings.catch_warnings():
        token = _FOR_FILES.set(True)
        try:
            yield
        finally:
            _FOR_FILES.reset(token)


def is_drawing_for_files() -> bool:
    return _FOR_FILES.get()


@drawing_for_files()
def save_figure(figure: "Figure", file: Path | IO[bytes], format: str) -> None:
    """Write the figure. If pyplot has it open, close it, whether or not writing succeeds."""
    from matplotlib import rc_context

    metadata = {"Date": None} if format == "svg" else None
    try:
        with rc_context(_STYLE), warnings.catch_warnings(record=True, action="always") as caught:
            figure.savefig(file, format=format, dpi=DOTS_PER_INCH, metadata=metadata)
    finally:
        if figure.canvas.manager is not None:
            from matplotlib import pyplot

            pyplot.close(figure)
    # matplotlib warns of each letter that its font lacks. Warn once, and for SVG not at all.
    others = [warning for warning in caught if "missing from" not in str(warning.message)]
    if len(others) < len(caught) and format != "svg":
        warn("The figure's font lacks some letters of the names. Save it as .svg to keep them.")
    for warning in others:
        warnings.warn_explicit(warning.message, warning.category, warning.filename, warning.lineno)
