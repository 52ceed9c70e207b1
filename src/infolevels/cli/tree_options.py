"""The options that the commands on hierarchies share."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from infolevels._core.errors import InputError
from infolevels.cli.options import reading

if TYPE_CHECKING:
    from infolevels.data.trees.hierarchy import Hierarchy

Align = Annotated[
    str,
    Option(help="Pair levels by depth or by size. auto is size for dendrograms and phylogenies."),
]
Common = Annotated[
    bool, Option("--common", help="Use only the elements that all hierarchies have.")
]
Outgroup = Annotated[
    list[str] | None, Option(help="Root every tree at this element. Repeat it to name a clade.")
]
Cut = Annotated[str | None, Option(help="Cut dendrograms into these numbers of clusters: 2,4,8.")]
CutHeights = Annotated[str | None, Option(help="Cut dendrograms at these heights: 50,20.5.")]
Format = Annotated[str | None, reading("newick, nexus, infomap, json, blocks or table.")]
Labels = Annotated[Path | None, reading("Names, one a line, for elements that are only numbered.")]
Levels = Annotated[list[str] | None, reading("A level column or pattern. Repeat, coarsest first.")]
ElementColumn = Annotated[str | None, reading("The column that names a table's elements.")]


@dataclass(frozen=True)
class Reader:
    """Reads files, and cuts or roots what is in them."""

    outgroup: list[str] | None
    cut: str | None
    cut_heights: str | None
    format: str | None
    labels: Path | None
    levels: list[str] | None
    element_column: str | None
    header: bool | None
    delimiter: str | None

    def inputs(self, files: list[Path]) -> list[Path]:
        return files if self.labels is None else [*files, self.labels]

    def options(self) -> dict[str, Any]:
        names = ("format", "labels", "element_column", "header", "delimiter")
        return {name: getattr(self, name) for name in names} | {"levels": self.levels or ()}

    def prepare(self, hierarchies: list["Hierarchy"]) -> list["Hierarchy"]:
        if self.cut or self.cut_heights:
            cuts = {
                "n_clusters": _numbers("--cut", self.cut, int),
                "heights": _numbers("--cut-heights", self.cut_heights, float),
            }
            if not any(hierarchy.is_dendrogram for hierarchy in hierarchies):
                raise InputError("Only a linkage or merge matrix can be cut, and none was given.")
            hierarchies = [h.cut(**cuts) if h.is_dendrogram else h for h in hierarchies]
        return [h.reroot(self.outgroup) for h in hierarchies] if self.outgroup else hierarchies


def _numbers(option: str, text: str | None, kind: type) -> list[float] | None:
    try:
        return None if text is None else [kind(number) for number in text.split(",")]
    except ValueError:
        raise InputError(f"{option} takes numbers with commas between, not {text!r}.") from None
