"""Cells that may be one value spelt two ways, or two values that read as one."""

import re
import unicodedata
from collections.abc import Collection, Hashable, Mapping

from infolevels._core.errors import warn
from infolevels.io.text.numbers import shared_marks, to_number

# Labels beyond this many are names, which are not searched for slips.
MAX_CHECKED_LABELS = 5000


def warn_of_near_copies(name: Hashable, labels: Collection[str]) -> None:
    """They are not merged: "Aa" and "AA" are different genotypes."""
    seen: dict[str, str] = {}
    for label in sorted(labels) if len(labels) <= MAX_CHECKED_LABELS else ():
        folded = unicodedata.normalize("NFKC", label).replace("\u2019", "'").casefold().rstrip(".")
        other = seen.setdefault(folded, label)
        is_genotype = re.fullmatch(r"([a-z][/|]?){1,2}", folded) and len(set(folded) - {*"/|"}) == 1
        if other != label and folded and not (is_genotype and len(folded) > 1):
            warn(
                f"Read {other!r} and {label!r} in {name!r} as different labels. If they are one, "
                "spell them alike."
            )
            return


def warn_of_merged_spellings(columns: Mapping[Hashable, Collection[str]]) -> None:
    """Codes such as 250.1 and 250.10 are one number. Only the user knows if they are one state."""
    for name, cells in columns.items():
        plain = [cell for cell in cells if "," not in cell]
        if "." in shared_marks(cells) and (pair := spelt_twice(plain, ".")):
            warn(
                f"Read {pair[0]!r} and {pair[1]!r} in {name!r} as the same number. If they are "
                "different codes, put a letter before each."
            )
            return


def spelt_twice(cells: Collection[str], mark: str) -> tuple[str, str] | None:
    spellings: dict[float, str] = {}
    for cell in sorted(cells):
        if re.fullmatch(r"-?[\d.,]+", cell, re.ASCII) and (value := to_number(cell, mark)):
            other = spellings.setdefault(value, cell)
            if cell not in (other, f"{other}{mark}0"):
                return other, cell
    return None
