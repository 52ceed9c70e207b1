"""What the figures have in common."""

import textwrap

from matplotlib.figure import Figure

from infolevels._core.phrases import printable

BLUE, PALE_BLUE, GREY, ORANGE = "#2166ac", "#92c5de", "#b8b8b8", "#e66101"


def add_titles(figure: Figure, headline: str, description: str) -> None:
    width = round(9.5 * figure.get_figwidth())
    figure.suptitle(textwrap.fill(printable(headline), width, max_lines=3), parse_math=False)
    caption = textwrap.shorten(printable(description), round(1.45 * width))
    figure.supxlabel(caption, parse_math=False, fontsize="small", color="#555555")


def short_label(name: object, length: int = 28) -> str:
    """Draw it with `parse_math=False`, or dollar signs would start a formula."""
    text = printable(name)
    return text if len(text) <= length else f"{text[: length - 1]}…"
