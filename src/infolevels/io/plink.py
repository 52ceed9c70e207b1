"""The codes of PLINK's sample columns, and its .raw files, which are delimited text."""

from itertools import pairwise

import pandas as pd

from infolevels._core.errors import warn
from infolevels._core.phrases import counted
from infolevels.data.identifiers import PLINK_COLUMNS

UNKNOWN = -9


def is_plink(names: list[str] | None) -> bool:
    return tuple((names or ())[: len(PLINK_COLUMNS)]) == PLINK_COLUMNS


def with_plink_codes(frame: pd.DataFrame, *, sexes: bool = True) -> pd.DataFrame:
    """Make unknown sexes and phenotypes missing, and drop the _HET columns of `--recode AD`."""
    if sexes and "SEX" in frame:
        frame["SEX"] = frame["SEX"].mask(frame["SEX"].isin([0, UNKNOWN]))
    if "PHENOTYPE" in frame:
        frame["PHENOTYPE"] = known_phenotypes(frame["PHENOTYPE"])
    dominance = [
        name
        for before, name in pairwise(frame.columns)
        if str(name).endswith("_HET") and str(before).startswith(name.removesuffix("HET"))
    ]
    if dominance:
        warn(f"Left out {counted(len(dominance), '_HET column')}, which repeat the genotypes.")
    return frame.drop(columns=dominance) if dominance else frame


def known_phenotypes(phenotypes: pd.Series) -> pd.Series:
    """With 1 for controls and 2 for cases, 0 is unknown too."""
    known = phenotypes.mask(phenotypes == UNKNOWN)
    is_status = 2 in (values := set(known.dropna())) and values <= {0, 1, 2}
    return known.mask(known == 0) if is_status else known
