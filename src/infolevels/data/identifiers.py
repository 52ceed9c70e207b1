"""Columns that say who a row is, and not what was seen in it."""

import re
from collections.abc import Hashable, Sequence

from infolevels.data.columns import MIN_ROWS_FOR_ANY_IDENTIFIER, MIN_ROWS_FOR_LABELS, Column

PLINK_COLUMNS = ("FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE")
_HEADING = re.compile(
    r"(.*[\W_])?(id|row[\W_]?names?)|Unnamed: 0|(?-i:.*[a-z]I[dD])", re.IGNORECASE
)
# A few samples are often entered twice.
MIN_DISTINCT_IF_HEADED, MIN_DISTINCT_WORDS = 0.6, 0.95


def is_nearly_identifier(column: Column) -> bool:
    n_present = column.n_rows - column.n_gaps
    if column.looks_continuous or n_present < MIN_ROWS_FOR_LABELS:
        return False
    distinct = column.n_states / n_present
    if is_headed_like_identifier(column.name):
        return distinct >= MIN_DISTINCT_IF_HEADED
    is_words = not column.is_numeric and n_present >= MIN_ROWS_FOR_ANY_IDENTIFIER
    return is_words and distinct >= MIN_DISTINCT_WORDS


def is_headed_like_identifier(name: Hashable) -> bool:
    return bool(_HEADING.fullmatch(str(name)))


def plink_columns(names: Sequence[Hashable]) -> list[Hashable]:
    """Those that come before the genotypes, in a table from PLINK."""
    leading = names[: len(PLINK_COLUMNS)]
    is_plink = {"FID", "IID"} <= set(leading) or len({*leading} & {*PLINK_COLUMNS}) > 3
    return [name for name in leading if is_plink and name in PLINK_COLUMNS]
