"""What the figures have in common."""

import textwrap

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure

from infolevels._core.phrases import printable
from infolevels.report.saving import is_drawing_for_files

BLUE, PALE_BLUE, GREY, ORANGE = "#2166ac", "#92c5de", "#b8b8b8", "#e66101"
# Viridis without its yellow end, in which thin lines are hard to see.
DARK_VIRIDIS = ListedColormap(colormaps["viridis"](np.linspace(0, 0.8, 256)))


def new_figure(size: tuple[float, float]) -> Figure:
    """An empty figure, of this width and height in inches.

    It belongs to pyplot, so that notebooks and `plt.show()` show it, unless it is only to be saved.
    """
    if is_drawing_for_files():
        return Figure(figsize=size, layout="constrained")
    from matplotlib import pyplot

    return pyplot.figure(figsize=size, layout="constrained")


def add_titles(figure: Figure, headline: str, description: str) -> None:
    width = round(9.5 * figure.get_figwidth())
    unbroken = (
        printable(headline).replace("p = ", "p\u00a0=\u00a0").replace("p < ", "p\u00a0<\u00a0")
    )
    title = textwrap.fill(unbroken, width, max_lines=4).replace("\u00a0", " ")
    figure.suptitle(title, parse_math=False)
    caption = textwrap.fill(printable(description), round(1.45 * width), max_lines=2)
    figure.supxlabel(caption, parse_math=False, fontsize="small", color="#555555")


def short_label(name: object, length: int = 28) -> str:
    """The name, shortened in the middle, since names often differ only at the end.

    Draw it with `parse_math=False`, or dollar signs would start a formula.
    """
    text = printable(name)
    return text if len(text) <= length else f"{text[: length - 6]}…{text[-5:]}"
