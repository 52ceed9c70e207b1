"""What the figures have in common."""

import textwrap

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from infolevels._core.phrases import printable

BLUE, PALE_BLUE, GREY, ORANGE = "#2166ac", "#92c5de", "#b8b8b8", "#e66101"
# Without its yellow, in which thin lines vanish.
DARK_VIRIDIS = ListedColormap(colormaps["viridis"](np.linspace(0, 0.8, 256)))


def add_titles(figure: Figure, headline: str, description: str) -> None:
    width = round(9.5 * figure.get_figwidth())
    unbroken = printable(headline).replace("p = ", "p\u00a0=\u00a0")
    title = textwrap.fill(unbroken, width, max_lines=3).replace("\u00a0", " ")
    figure.suptitle(title, parse_math=False)
    caption = textwrap.shorten(printable(description), round(1.45 * width))
    figure.supxlabel(caption, parse_math=False, fontsize="small", color="#555555")


def short_label(name: object, length: int = 28) -> str:
    """Draw it with `parse_math=False`, or dollar signs would start a formula."""
    text = printable(name)
    return (
        text if len(text) <= length else f"{text[: length - 6]}…{text[-5:]}"
    )  # Ends often differ.
