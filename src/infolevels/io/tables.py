"""`read_table`: a file as a DataFrame with one row per sample."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import pandas as pd

from infolevels._core.errors import InputError
from infolevels._core.phrases import counted, listing
from infolevels.io.array_frames import checked_axis, from_arrays, refuse_if_wide, without_marked
from infolevels.io.arrays import read_arrays
from infolevels.io.parquet import read_parquet
from infolevels.io.plink import is_plink, with_plink_codes
from infolevels.io.reading import Reading, delimiter_name, refuse_unused
from infolevels.io.selection import Patterns, Selection, as_texts
from infolevels.io.source import File, Source
from infolevels.io.spikes import Binning, binned_spikes, refuse_unbinned
from infolevels.io.text.decoding import Text
from infolevels.io.text.digits import parse_digits
from infolevels.io.text.frames import transposed, typed_frame
from infolevels.io.text.layout import Layout, find_layout
from infolevels.io.workbooks import read_sheet

PLINK = "PLINK .raw"


def read_table(
    path: File,
    *,
    keep: Patterns = (),
    drop: Patterns = (),
    variable_axis: int | None = None,
    transpose: bool = False,
    sheet: str | int | None = None,
    array: str | Sequence[str] = (),
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    missing: Patterns = (),
    bin: float | None = None,
    window: tuple[float, float] | None = None,
    binary: bool = False,
    spike_columns: Sequence[str] = (),
) -> pd.DataFrame:
    """Read delimited text, PLINK .raw, a workbook, Parquet, .npy, .npz or MAT.

    Parameters
    ----------
    path
        A path, "-" for standard input, or an open file. It may be gzipped.
    keep, drop
        Names, or patterns such as "snp*", of the columns to keep and of those to leave out.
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
    delimiter, decimal, encoding, header
        The field separator, the decimal mark, the text's encoding, and whether the first row holds
        names. All are detected by default.
    missing
        Further cell texts that mean "no value", such as "-9", or "NA" among words.
    bin
        The file lists spikes, by unit, time and perhaps trial. Count them in bins of this width,
        in the times' unit. Units become the columns, and trials the index level "group".
    window, binary, spike_columns
        For spikes: the start and stop of the bins; whether a bin only marks that a unit fired; and
        the names of the unit, time and trial columns, where their headings do not tell.

    Examples
    --------
    >>> from io import StringIO
    >>> read_table(StringIO("Trial 2\\n\\ndose;effect\\n0,5;1\\n1,5;NA\\n")).to_dict("list")
    {'dose': [0.5, 1.5], 'effect': [1.0, nan]}
    """
    reader = TableReader(
        Selection(as_texts(keep), as_texts(drop)), axis_of(variable_axis, transpose), sheet,
        as_texts(array), delimiter, decimal, encoding, header, as_texts(missing),
        binning_of(bin, window, binary, as_texts(spike_columns)),
    )  # fmt: skip
    return reader.read(Source.of(path))[0]


def axis_of(variable_axis: int | None, transpose: bool) -> int | None:
    if transpose and variable_axis not in (None, 0):
        raise InputError("--transpose means --variable-axis 0. Give only one of them.")
    return 0 if transpose else variable_axis


def binning_of(
    width: float | None, window: tuple[float, float] | None, binary: bool, columns: Sequence[str]
) -> Binning | None:
    if width is None and (window or binary or columns):
        raise InputError("--window, --binary and --spike-columns are for spike times. Add --bin.")
    return None if width is None else Binning(width, window, binary, columns)


@dataclass
class TableReader:
    """The options of `read_table`. As it reads, it notes the file's form and every column."""

    selection: Selection
    axis: int | None
    sheet: str | int | None
    arrays: list[str]
    delimiter: str | None
    decimal: str | None
    encoding: str | None
    header: bool | None
    missing: list[str]
    binning: Binning | None
    _form: list[str] = field(default_factory=list, init=False)
    _dropped: list[Hashable] = field(default_factory=list, init=False)

    def read(self, source: Source) -> tuple[pd.DataFrame, Reading]:
        refuse_unused(
            source, sheet=self.sheet, array=self.arrays, delimiter=self.delimiter,
            decimal=self.decimal, encoding=self.encoding, header=self.header,
        )  # fmt: skip
        if source.kind == "text":
            frame = self._from_text(Text.read(source, self.encoding))
        elif source.kind == "workbook":
            text, name = read_sheet(source, self.sheet)
            self._form.append(f"sheet {name!r}")
            frame = self._from_layout(self._layout(text, "\t"))
        else:
            frame = self._selected(self._from_binary(source))
        if self.binning is not None:
            carried = [*self.selection.needed, *self.selection.keep]
            frame, how = binned_spikes(frame, self.binning, carried)
            self._form.append(how)
            frame = frame.loc[:, self._flags(frame.columns.tolist())]
        elif not self.selection.keep:
            refuse_unbinned(list(frame.columns))

        self._form += [f"{len(self._dropped):,} more left out"] * bool(self._dropped)
        size = f"{counted(len(frame), 'row')} of {counted(frame.shape[1], 'column')}"
        dropped = dict.fromkeys(self._dropped, "left out: by request")
        examples = listing(frame.columns.tolist(), 4)
        is_fixed = self.binning is not None or PLINK in self._form
        return frame, Reading(source, size, ", ".join(self._form), dropped, examples, not is_fixed)

    def _from_text(self, text: Text) -> pd.DataFrame:
        if self.delimiter is None and not self.header and (frame := parse_digits(text)) is not None:
            self._form.append("one variable a digit")
            return self._selected(from_arrays({"": frame.to_numpy()}, self.axis))
        layout = self._layout(text, self.delimiter)
        if not is_plink(layout.names):
            self._form.append(delimiter_name(layout.delimiter if layout.text is text else " "))
            return self._from_layout(layout)
        self._form.append(PLINK)
        return with_plink_codes(self._from_layout(layout))

    def _layout(self, text: Text, delimiter: str | None) -> Layout:
        return find_layout(text, delimiter, self.header, turned=self.axis in (0, -2))

    def _from_layout(self, layout: Layout) -> pd.DataFrame:
        if layout.names is None:
            self._form.append("no header")
        if layout.lines_before_data > (layout.names is not None):
            self._form.append(f"values from line {layout.lines_before_data + 1:,}")
        if checked_axis(self.axis, (len(layout.sample), layout.width)) == 0:
            self._form.append("transposed")
            layout = transposed(layout)
        frame = typed_frame(
            layout, decimal=self.decimal, missing=self.missing, choose=self._file_flags
        )
        if self.axis is None and layout.names is None:
            refuse_if_wide(frame)
        return frame

    def _from_binary(self, source: Source) -> pd.DataFrame:
        if source.kind == "Parquet":
            self._form.append(source.kind)
            frame = read_parquet(source)
            return _turned(frame) if checked_axis(self.axis, frame.shape) == 0 else frame
        arrays = read_arrays(source, self.arrays)
        shapes = [f"{name} {' × '.join(map(str, a.shape))}".strip() for name, a in arrays.items()]
        self._form.append(f"{source.kind}: {', '.join(shapes[:4])}")
        return from_arrays(arrays, self.axis)

    def _file_flags(self, names: Sequence[Hashable]) -> list[bool]:
        """With spike times, the selection is of the units instead."""
        return self._flags(names) if self.binning is None else [True] * len(names)

    def _flags(self, names: Sequence[Hashable]) -> list[bool]:
        flags = self.selection.flags(names)
        self._dropped = [name for name, kept in zip(names, flags, strict=True) if not kept]
        return flags

    def _selected(self, frame: pd.DataFrame) -> pd.DataFrame:
        flags = self._file_flags(frame.columns.tolist())
        return without_marked(frame if all(flags) else frame.loc[:, flags], self.missing)


def _turned(frame: pd.DataFrame) -> pd.DataFrame:
    first = frame.iloc[:, 0]
    if isinstance(frame.index, pd.RangeIndex) and first.dtype.kind == "O" and first.is_unique:
        frame = frame.iloc[:, 1:].set_axis(first.tolist())
    return frame.T.infer_objects()
