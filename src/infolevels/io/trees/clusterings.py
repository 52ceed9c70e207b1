"""The columns in which Scanpy, Seurat and R scripts keep a clustering at several resolutions."""

import re

import pandas as pd

from infolevels._core.errors import InputError
from infolevels._core.phrases import listing

# A decimal point is often spelt "_" or "p", and R's make.names turns 1e-04 into 1e.04.
_NUMBERED = re.compile(
    r"(?P<series>(sc3)?.*?)[\W_]*(?P<whole>\d+)([._,p](?P<part>\d+))?(e[-._](?P<power>\d+))?"
    r"(?P<ending>[\W_]*(?:clusters?|labels?|res)?)",
    re.IGNORECASE,
)
_BY_RESOLUTION = re.compile(r"(?<![a-z])(res|resolution)(?![a-z])|leiden|louvain", re.IGNORECASE)
# Other tables have such headings too, as X1 and X2, or as cluster1 beside a coarser rank.
_BY_NUMBER = re.compile(r"(.*[\W_])?(k|r|x|sc3|kmeans|clust(er(s|ing)?)?)", re.IGNORECASE)
_UNNUMBERED = re.compile(r"leiden|louvain|seurat_clusters", re.IGNORECASE)
_RESOLUTION_WORD = re.compile(r"[\W_]*(?<=[\W_])(r|res|resolution)$", re.IGNORECASE)


def clusterings_in(table: pd.DataFrame, *, is_metadata: bool) -> list[str]:
    """Their names, coarsest first. `is_metadata` says that not all columns can be levels."""
    numbered = {name: found for name in table if (found := _NUMBERED.fullmatch(name))}
    chosen = {name: found for name, found in numbered.items() if _BY_RESOLUTION.search(name)}
    if not chosen:
        chosen = {
            n: found for n, found in numbered.items() if _BY_NUMBER.fullmatch(found["series"])
        }
        is_all_there_is = len(chosen) == table.shape[1]
        chosen = chosen if len(chosen) > 1 and (is_metadata or is_all_there_is) else {}
    series = sorted({_RESOLUTION_WORD.sub("", found["series"]) for found in chosen.values()})
    if len({name.lower() for name in series}) > 1:
        raise _several(series)
    names = sorted(chosen, key=lambda name: _resolution(chosen[name]))

    unnumbered = [name for name in table if _UNNUMBERED.fullmatch(name)]
    if not names and not is_metadata:
        return []
    if not names and len(unnumbered) > 1:
        raise _several(unnumbered)
    for name in unnumbered:
        # Seurat's repeats its latest clustering. Scanpy's is at a resolution that is not recorded.
        is_other_method = "l" in name[0].lower() and not all(
            name.lower() in n.lower() for n in names
        )
        if not is_other_method and not any(table[name].equals(table[other]) for other in names):
            n_coarser = sum(table[other].nunique() <= table[name].nunique() for other in names)
            names.insert(n_coarser, name)
    return names


def _resolution(found: re.Match[str]) -> float:
    whole, part = found["whole"], found["part"]
    if part is None and whole.startswith("0"):  # As in res05.
        whole, part = "0", whole[1:]
    return float(f"{whole}.{part or 0}e-{found['power'] or 0}")


def _several(series: list[str]) -> InputError:
    return InputError(
        f"There are several series of clusterings: {listing(series)}. Choose one with "
        f"--levels '{series[0]}*'."
    )
