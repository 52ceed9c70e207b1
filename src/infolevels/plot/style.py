"""What the figures have in common."""

from infolevels._core.phrases import printable

BLUE, PALE_BLUE, GREY, ORANGE = "#2166ac", "#92c5de", "#b8b8b8", "#e66101"


def short_label(name: object, length: int = 28) -> str:
    """Draw it with `parse_math=False`, or dollar signs would start a formula."""
    text = printable(name)
    return text if len(text) <= length else f"{text[: length - 1]}…"
