"""`read_hierarchy` and `read_hierarchies`: any supported file, recognised by its content."""

from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from numbers import Real
from os import PathLike
from typing import Any

import pandas as pd

from infolevels._core.errors import InputError
from infolevels._core.options import choose
from infolevels._core.phrases import counted
from infolevels.data.trees.elements import as_elements
from infolevels.data.trees.hierarchy import Hierarchy
from infolevels.io.foreign import refuse_foreign_text
from infolevels.io.formats import TEXT
from infolevels.io.options import HierarchyOptions
from infolevels.io.reading import Reading
from infolevels.io.recognition import format_of
from infolevels.io.selection import Patterns, as_texts
from infolevels.io.source import File, Source
from infolevels.io.text.decoding import read_text
from infolevels.io.text.delimited import END_BYTES
from infolevels.io.trees.formats import HIERARCHY_FORMATS, TABLE, FileHierarchies
from infolevels.io.trees.formats.table import read_other_table


def read_hierarchies(
    path: File,
    *,
    burn_in: float = 0,
    format: str | None = None,
    labels: str | PathLike[str] | Iterable[Hashable] | None = None,
    levels: Patterns = (),
    drop: Patterns = (),
    element_column: str | None = None,
    verbatim: Patterns = (),
    transpose: bool = False,
    sheet: str | int | None = None,
    array: str | None = None,
    header: bool | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
) -> list[Hierarchy]:
    """Read every hierarchy in a file, such as a set of bootstrap trees.

    Parameters
    ----------
    path
        A path, "-" for standard input, or an open file. It may be gzipped.
    burn_in
        The share of the trees to drop from the start, as of a sampler's run.
    format
        "newick", "nexus", "infomap", "clu", "pajek", "json" (nested lists or blocks), "blocks" or
        "table" (levels, lineages, or a linkage or merge matrix). Recognised by default.
    labels
        Names for elements that the file only numbers: a list, or a file with one a line.
    levels
        A table's level columns, coarsest first: names, or patterns such as "res.*".
    drop
        Names or patterns of a table's columns to leave out.
    element_column
        A table's column of names.
    transpose
        A table has a column for each element, and a row for each level.
    verbatim, sheet, array, header, delimiter, encoding
        As in `read_table`. A table may be in any file that `read_table` takes.

    Returns
    -------
    list of Hierarchy
        In the file's order. Only Newick and Nexus files can hold more than one.

    Raises
    ------
    InputError
        If the file holds no hierarchy, is ambiguous, or has no use for an option that was given.

    References
    ----------
    - Olsen (1990). Interpretation of the "Newick's 8:45" Tree Format Standard.
    - Maddison, Swofford and Maddison (1997). NEXUS: An Extensible File Format for Systematic
      Information.
    - Rosvall and Bergstrom (2011). Multilevel Compression of Random Walks on Networks Reveals
      Hierarchical Organization in Large Integrated Systems. The method behind Infomap's files.
    - Peixoto (2014). Hierarchical Block Structures and High-Resolution Model Selection in Large
      Networks. The model behind graph-tool's nested blocks.

    Examples
    --------
    >>> from io import StringIO
    >>> trees = read_hierarchies(StringIO("((a,b),(c,d));\\n((a,c),(b,d));"))
    >>> len(trees), trees[1].elements.tolist()
    (2, ['a', 'c', 'b', 'd'])
    """
    options = HierarchyOptions(
        burn_in=burn_in or None,
        format=format,
        labels=labels,
        levels=as_texts(levels),
        drop=as_texts(drop),
        element_column=element_column,
        verbatim=as_texts(verbatim),
        transpose=transpose,
        header=header,
        delimiter=delimiter,
        encoding=encoding,
        sheet=sheet,
        array=array,
    )
    source = Source.of(path)
    hierarchies, _, used = read_hierarchy_file(
        source, options, source.name if source.path else None
    )
    refuse_unused(options, used)
    return hierarchies


def read_hierarchy(path: File, *, index: int | None = None, **options: Any) -> Hierarchy:
    """Read one hierarchy from Newick, Nexus, Infomap, JSON, a table of levels or a merge matrix.

    Parameters
    ----------
    path
        A path, "-" for standard input, or an open file. It may be gzipped.
    index
        Which tree to take, counting from 0. Needed if the file holds several.
    **options
        The keywords of `read_hierarchies`.

    Returns
    -------
    Hierarchy
        Elements that the file does not name are numbered from 0.

    References
    ----------
    - Olsen (1990). Interpretation of the "Newick's 8:45" Tree Format Standard.
    - `read_hierarchies` gives the sources of the other formats.

    Examples
    --------
    >>> from io import StringIO
    >>> table = StringIO("name,class\\ncat,mammal\\ndog,mammal\\nowl,bird\\n")
    >>> read_hierarchy(table).to_nested()
    [['cat', 'dog'], ['owl']]
    """
    return one_of(read_hierarchies(path, **options), index, str(path))


def one_of(found: Sequence[Hierarchy], index: int | None, name: str) -> Hierarchy:
    if index is None and len(found) > 1:
        raise InputError(
            f"{name} holds {len(found):,} trees. Choose one with index= (--tree-a, --tree-b), or "
            "take them all with read_hierarchies (infolevels ensemble)."
        )
    if index is not None and not -len(found) <= index < len(found):
        raise InputError(f"{name} has no tree {index}. Choose from 0 to {len(found) - 1}.")
    return found[index or 0]


def read_hierarchy_file(
    source: Source, options: HierarchyOptions, name: str | None
) -> tuple[list[Hierarchy], Reading, set[str]]:
    """The hierarchies, an account of how they were read, and the options that applied."""
    try:
        found, used = _parse(source, options)
        if not (hierarchies := found.hierarchies):
            raise InputError("It holds no tree. Check that it is the file you meant.")
        if options.labels is not None and isinstance(hierarchies[0].elements, pd.RangeIndex):
            hierarchies = [_with_labels(hierarchies[0], options.labels)]
            used.add("labels")
    except InputError as error:  # A command reads several files, so say which one failed.
        message = str(error) if source.name in str(error) else f"{source.name}: {error}"
        raise InputError(message) from error.__cause__
    n_trees, n_dropped = len(hierarchies), _n_burnt(options.burn_in or 0, len(hierarchies))
    hierarchies = [
        replace(hierarchy, name=f"{name} [{at}]" if name and n_trees > 1 else name)
        for at, hierarchy in enumerate(hierarchies[n_dropped:], n_dropped)
    ]
    burnt = f", less the first {n_dropped:,}" * bool(n_dropped)
    reading = Reading(
        source=source,
        contents=counted(n_trees, "tree") if n_trees > 1 else hierarchies[0].describe(),
        description=found.description + burnt,
        column_roles=found.column_roles,
    )
    return hierarchies, reading, used | {"burn_in"}


def _n_burnt(share: float, n_trees: int) -> int:
    if not isinstance(share, Real) or not 0 <= share < 1:
        raise InputError(f"The burn-in is a share of the trees, such as 0.25, and not {share!r}.")
    return int(round(share * n_trees, 6))


def refuse_unused(options: HierarchyOptions, used: Collection[str]) -> None:
    """Refuse an option that was given but applied to none of the files read."""
    for name, value in vars(options).items():
        is_unset = value is None or (isinstance(value, list | tuple | bool) and not value)
        if not is_unset and name not in used:
            raise InputError(f"--{name.replace('_', '-')} applies to no file here. Leave it out.")


def _parse(source: Source, options: HierarchyOptions) -> tuple[FileHierarchies, set[str]]:
    table_format = format_of(source)
    if table_format.name != TEXT:
        found, used = read_other_table(source, table_format, options)
        if options.format == TABLE:
            used.add("format")
        return found, used
    text, formats = read_text(source, options.encoding), HIERARCHY_FORMATS.entries()
    start = text.lstrip()
    recognised = (name for name, candidate in formats.items() if candidate.recognises(start))
    name = options.format or next(recognised, TABLE)
    if name == TABLE and options.delimiter is None:
        refuse_foreign_text(source, text[:END_BYTES])
    text_format = choose("format", name, {key: formats[key] for key in sorted(formats)})
    return text_format.read(text, options), {"format", "encoding", *text_format.options}


def _with_labels(
    hierarchy: Hierarchy, labels: str | PathLike[str] | Iterable[Hashable]
) -> Hierarchy:
    if isinstance(labels, str | PathLike):
        lines = read_text(Source.of(labels)).split("\n")
        labels = [line.strip() for line in lines if line.strip()]
    return replace(hierarchy, elements=as_elements(labels, len(hierarchy)))
