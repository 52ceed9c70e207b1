"""`read_table`: a file as a DataFrame with one row per sample."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from infolevels._core.errors import InputError
from infolevels._core.phrases import counted, listing
from infolevels.data.cells import is_anndata
from infolevels.data.genotypes import Genotypes
from infolevels.data.identifiers import PLINK_COLUMNS
from infolevels.io.array_frames import as_asked, checked_axis, transposed
from infolevels.io.formats import TABLE_FORMATS, TableFormat
from infolevels.io.formats.h5ad import ANNDATA, table_of
from infolevels.io.options import TableFileOptions
from infolevels.io.reading import LEFT_OUT_BY_REQUEST, Reading
from infolevels.io.recognition import format_of
from infolevels.io.selection import Patterns, as_texts
from infolevels.io.source import File, Source
from infolevels.io.spikes import binned_spikes, refuse_unbinned


def read_table(
    path: File | Any,
    *,
    keep: Patterns = (),
    drop: Patterns = (),
    variable_axis: int | None = None,
    transpose: bool = False,
    sheet: str | int | None = None,
    array: str | Sequence[str] = (),
    layer: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    missing: Patterns = (),
    verbatim: Patterns = (),
    bin: float | None = None,
    window: tuple[float, float] | None = None,
    binary: bool = False,
    spike_columns: Sequence[str] = (),
    min_maf: float | None = None,
    max_missing: float | None = None,
) -> pd.DataFrame:
    """Read a table from text, a workbook, Parquet, arrays, genotypes, cells or spike times.

    The format is recognised from the file's content. Besides the first three, it may be .npy, .npz,
    MAT, PLINK .raw or .bed, VCF, AnnData's .h5ad, NWB, or a folder from Kilosort or Phy.

    Parameters
    ----------
    path
        A path, "-" for standard input, or an open file. It may be gzipped. Or an AnnData.
    keep, drop
        Names, or patterns such as "snp*", of the columns to keep and of those to leave out. A
        column of an AnnData's `obs`, or of a recording's trials, is read only if `keep` names it.
    variable_axis
        The axis along which the variables lie, counting from 0. The other axes become the rows,
        and the first of them is kept as the index level "group". Needed for three or more axes,
        and for an unnamed table with more columns than rows.
    transpose
        The file has one row per variable. The same as `variable_axis=0`.
    sheet
        A workbook's sheet, by name or by number from 0, if several hold tables.
    array
        Which array of a .npz or MAT file to read. Several are set side by side.
    layer
        Which matrix of an AnnData to read in place of `X`: a layer, "raw", or an entry of `obsm`.
    delimiter, decimal, encoding, header
        The field separator, the decimal mark, the text's encoding, and whether the first row holds
        names. All are detected by default.
    missing
        Further cell texts that mean "no value", such as "-9", or "None" among words.
    verbatim
        Names or patterns of columns whose cells are labels exactly as written, so that "250.1"
        and "250.10", or "a" and "A", differ and "NA" is no gap. They become categorical.
    bin
        The file lists spikes, by unit, time and perhaps trial. Count them in bins of this width,
        in the times' unit. Units become the columns, and trials the index level "group".
    window, binary, spike_columns
        For spikes: the start and stop of the bins, which in NWB count from each trial's start;
        whether a bin only marks that a unit fired; and the names of the unit, time and trial
        columns, where their headings do not tell.
    min_maf, max_missing
        For .bed and VCF, as in `read_genotypes`, which needs far less memory for such a file.

    Returns
    -------
    pandas.DataFrame
        A row for each sample and a column for each variable, with NaN where a value is missing.
        Columns that the file does not name are numbered from 0.

    Raises
    ------
    InputError
        If the file cannot be read, is ambiguous, or has no use for an option that was given.

    References
    ----------
    - Shafranovich (2005). Common Format and MIME Type for Comma-Separated Values (CSV) Files.
      RFC 4180.
    - Kern (2007). A Simple File Format for NumPy Arrays. NumPy Enhancement Proposal 1.
    - Purcell et al. (2007). PLINK: A Tool Set for Whole-Genome Association and Population-Based
      Linkage Analyses.

    Examples
    --------
    >>> from io import StringIO
    >>> read_table(StringIO("Trial 2\\n\\ndose;effect\\n0,5;1\\n1,5;NA\\n")).to_dict("list")
    {'dose': [0.5, 1.5], 'effect': [1.0, nan]}
    """
    options = TableFileOptions(
        keep=as_texts(keep),
        drop=as_texts(drop),
        variable_axis=variable_axis,
        transpose=transpose,
        sheet=sheet,
        array=as_texts(array),
        layer=layer,
        delimiter=delimiter,
        decimal=decimal,
        encoding=encoding,
        header=header,
        missing=as_texts(missing),
        verbatim=as_texts(verbatim),
        bin=bin,
        window=window,
        binary=binary,
        spike_columns=as_texts(spike_columns),
        min_maf=min_maf,
        max_missing=max_missing,
    )
    if is_anndata(path):
        _refuse_unused(options, ANNDATA, "the table")
        return table_of(path, options).frame
    frame, _ = read_table_file(Source.of(path), options)
    return frame


def read_genotypes(
    path: File,
    *,
    keep: Patterns = (),
    drop: Patterns = (),
    min_maf: float | None = None,
    max_missing: float | None = None,
) -> Genotypes:
    """Read a PLINK .bed or a VCF, and keep its genotypes packed and its variants' positions.

    It needs the `genetics` extra.

    Parameters
    ----------
    path
        A .bed file with its .bim and .fam beside it, or a VCF or BCF file, which may be gzipped.
    keep, drop
        Ids, or patterns such as "rs*", of the variants to keep and of those to leave out.
    min_maf
        Leave out the variants whose minor allele has a lower frequency than this.
    max_missing
        Leave out those with a larger share of missing calls than this.

    Returns
    -------
    Genotypes
        What any analysis takes as its table. From PLINK, the phenotype is its column PHENOTYPE.

    References
    ----------
    - Purcell et al. (2007). PLINK: A Tool Set for Whole-Genome Association and Population-Based
      Linkage Analyses.
    - Danecek et al. (2011). The Variant Call Format and VCFtools.

    Examples
    --------
    >>> from io import StringIO
    >>> lines = ["##fileformat=VCFv4.2", "##contig=<ID=1>"]
    >>> lines += ['##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">']
    >>> lines += ["#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT ann bo".replace(" ", "\\t")]
    >>> lines += ["1 500 rs1 A G . . . GT 0/1 1/1".replace(" ", "\\t")]
    >>> read_genotypes(StringIO("\\n".join(lines))).to_frame().to_dict("list")
    {'IID': ['ann', 'bo'], 'rs1': [1.0, 2.0]}
    """
    options = TableFileOptions(
        keep=as_texts(keep),
        drop=as_texts(drop),
        needed=[name for name in PLINK_COLUMNS if name not in as_texts(drop)],
        min_maf=min_maf,
        max_missing=max_missing,
    )
    if (reader := format_of(source := Source.of(path)).read_genotypes) is None:
        raise InputError(f"{source.name} is not a PLINK .bed or a VCF. Use infolevels.read_table.")
    return reader(source, options).genotypes


def read_packed_if_possible(
    source: Source, options: TableFileOptions
) -> tuple[pd.DataFrame | Genotypes, Reading]:
    if (table_format := format_of(source)).read_genotypes is None:
        return read_table_file(source, options)
    _refuse_unused(options, table_format, source.name)
    file = table_format.read_genotypes(source, options)
    return file.genotypes, _account(source, file.genotypes, file.description, file.left_out)


def read_table_file(source: Source, options: TableFileOptions) -> tuple[pd.DataFrame, Reading]:
    """The table, and an account of how it was read.

    The file's format reads it. The options that all formats share are then applied here.
    """
    table_format = format_of(source)
    _refuse_unused(options, table_format, source.name)
    table = table_format.read(source, options)
    frame, left_out, description = table.frame, table.left_out, table.description
    if not table.is_oriented and checked_axis(options.axis, frame.shape) == 0:
        frame = transposed(frame)
    if left_out is None:
        frame, left_out = _select(frame, options.columns_to_read(frame.columns.tolist()))
        frame = as_asked(frame, options)

    if options.binning is not None and not table.is_binned:
        frame, how = binned_spikes(frame, options.binning, [*options.needed, *options.keep])
        frame, left_out = _select(frame, options.selection.flags(frame.columns.tolist()))
        description += f", {how}"
    elif options.binning is None and not options.keep:
        refuse_unbinned(list(frame.columns))

    may_be_transposed = table.may_be_transposed and options.binning is None
    reading = _account(source, frame, description, left_out)
    return frame, replace(
        reading, may_be_transposed=may_be_transposed, annotations=table.annotations
    )


def _account(
    source: Source, frame: pd.DataFrame | Genotypes, description: str, left_out: Sequence[Hashable]
) -> Reading:
    if left_out:
        description += f", {len(left_out):,} more left out"
    return Reading(
        source=source,
        contents=f"{counted(len(frame), 'row')} of {counted(frame.shape[1], 'column')}",
        description=description,
        column_roles=dict.fromkeys(left_out, LEFT_OUT_BY_REQUEST),
        first_columns=listing(frame.columns.tolist(), 4),
    )


def _refuse_unused(options: TableFileOptions, table_format: TableFormat, name: str) -> None:
    """Refuse an option that only other formats use, or the user would believe it had an effect."""
    formats = TABLE_FORMATS.entries().values()
    for option, value in vars(options).items():
        users = sorted(other.name for other in formats if option in other.options)
        if users and table_format.name not in users and value not in (None, [], ()):
            raise InputError(
                f"--{option.replace('_', '-')} is for {' and '.join(users)} files, and "
                f"{name} is {table_format.name}."
            )


def _select(frame: pd.DataFrame, wanted: list[bool]) -> tuple[pd.DataFrame, list[Hashable]]:
    """The wanted columns, and the names of the others."""
    left_out = [name for name, kept in zip(frame.columns, wanted, strict=True) if not kept]
    return (frame.loc[:, wanted] if left_out else frame), left_out
