"""Figures as files."""

import warnings
from pathlib import Path
from typing import IO, Any

import matplotlib.pyplot as plt
from matplotlib.figure import Figure

from infolevels._core.errors import warn

DOTS_PER_INCH = 150
# Text stays text, for editors and for fonts that we lack.
_STYLE: dict[Any, Any] = {"svg.fonttype": "none", "pdf.fonttype": 42}


def save_figure(figure: Figure, file: Path | IO[bytes], format: str) -> None:
    """And close it."""
    metadata = {"Date": None} if format == "svg" else None
    with plt.rc_context(_STYLE), warnings.catch_warnings(record=True, action="always") as caught:
        figure.savefig(file, format=format, dpi=DOTS_PER_INCH, metadata=metadata)
    plt.close(figure)
    others = [warning for warning in caught if "missing from" not in str(warning.message)]
    if len(others) < len(caught) and format != "svg":
        warn("The figure's font lacks some letters of the names. Save it as .svg to keep them.")
    for warning in others:
        warnings.warn(warning.message, stacklevel=1)
