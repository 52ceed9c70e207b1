"""The options that the commands on hierarchies share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from infolevels._core.errors import InputError
from infolevels.cli import options
from infolevels.cli.options import Texts, reading
from infolevels.cli.outputs import Invocation

if TYPE_CHECKING:
    from infolevels import Hierarchy

ALIGNMENTS = (
    "levels: pair those that agree best. depth: as the paper does. size: by nodes' sizes. auto: "
    "size for dendrograms and phylogenies, and otherwise levels."
)


@dataclass(frozen=True)
class Matching:
    """How hierarchies are made comparable."""

    align: Annotated[str, Option(help=ALIGNMENTS)] = "auto"
    rooted: Annotated[
        bool | None, Option("--rooted/--unrooted", help="Heed the roots, whatever the files say.")
    ] = None
    common: Annotated[
        bool, Option("--common", help="Compare two hierarchies on the elements that both have.")
    ] = False
    outgroup: Annotated[
        Texts, Option(help="Root every tree at this element. Repeat it to name a clade.")
    ] = None
    cut: Annotated[
        str | None, Option(help="Cut dendrograms into these numbers of clusters: 2,4,8.")
    ] = None
    cut_heights: Annotated[
        str | None, Option(help="Cut dendrograms at these heights: 50,20.5.")
    ] = None

    def prepare(self, hierarchies: list["Hierarchy"]) -> list["Hierarchy"]:
        if self.cut or self.cut_heights:
            cuts = {
                "n_clusters": _numbers("--cut", self.cut, int),
                "heights": _numbers("--cut-heights", self.cut_heights, float),
            }
            if not any(hierarchy.is_dendrogram for hierarchy in hierarchies):
                raise InputError("Only a linkage or merge matrix can be cut, and none was given.")
            hierarchies = [h.cut(**cuts) if h.is_dendrogram else h for h in hierarchies]
        return list(map(self._rerooted, hierarchies)) if self.outgroup else hierarchies

    def _rerooted(self, hierarchy: "Hierarchy") -> "Hierarchy":
        try:
            return hierarchy.reroot(self.outgroup)
        except InputError as error:
            raise InputError(f"{hierarchy.name}: {error}") from None


@dataclass(frozen=True)
class TreeFiles:
    """How the fields of `io.options.HierarchyOptions` appear on the command line."""

    format: Annotated[
        str | None, reading("newick, nexus, infomap, clu, pajek, json, blocks or table.")
    ] = None
    labels: Annotated[Path | None, reading("Names, one a line, for numbered elements.")] = None
    levels: Annotated[Texts, reading("A level column or pattern. Repeat, coarsest first.")] = None
    drop: options.Drop = None
    element_column: Annotated[str | None, reading("The column that names the elements.")] = None
    verbatim: Annotated[Texts, reading("This column's labels stay as written. Repeatable.")] = None
    transpose: Annotated[bool, reading("There is one column per element.", "--transpose")] = False
    sheet: Annotated[Texts, reading("A workbook's sheet. Once, or once for each file.")] = None
    array: Annotated[Texts, reading("A .npz or MAT file's array. Likewise.")] = None
    header: options.Header = None
    delimiter: options.Delimiter = None
    encoding: options.Encoding = None

    def inputs(self, files: Sequence[Path]) -> list[Path]:
        return [*files] if self.labels is None else [*files, self.labels]

    def read(
        self, files: Sequence[Path], invocation: Invocation, *by_file: Mapping[str, Any]
    ) -> list[list["Hierarchy"]]:
        """`by_file` has any further options for each file."""
        from infolevels.io.options import HierarchyOptions
        from infolevels.io.source import Source
        from infolevels.io.trees.files import read_hierarchy_file, refuse_unused

        sheets = _for_each("--sheet", self.sheet, files)
        arrays = _for_each("--array", self.array, files)
        given = options.given_values(self)
        sources: dict[Path, Source] = {}  # A pipe can be read only once.
        found = []
        used: set[str] = set()
        for at, (path, sheet, array) in enumerate(zip(files, sheets, arrays, strict=True)):
            sources[path] = sources.get(path) or Source.of(path)
            given.update(sheet=sheet, array=array)
            file_options = HierarchyOptions(**given | dict(by_file[at] if by_file else {}))
            hierarchies, account, used_here = read_hierarchy_file(
                sources[path], file_options, invocation.names[path]
            )
            invocation.has_read(path, account)
            if by_file:
                refuse_unused(HierarchyOptions(**by_file[at]), used_here)
            found.append(hierarchies)
            used |= used_here
        refuse_unused(file_options, used)
        return found


def _for_each(option: str, typed: Texts, files: Sequence[Path]) -> Sequence[str | None]:
    """The option's value for each file."""
    if typed and len(typed) not in (1, len(files)):
        raise InputError(f"Give {option} once, or once for each of the {len(files)} files.")
    if not typed:
        return [None] * len(files)
    return typed * len(files) if len(typed) == 1 else typed


def _numbers(option: str, text: str | None, kind: type) -> list[float] | None:
    try:
        return None if text is None else [kind(number) for number in text.split(",")]
    except ValueError:
        raise InputError(f"{option} takes numbers with commas between, not {text!r}.") from None
