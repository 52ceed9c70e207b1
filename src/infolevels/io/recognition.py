"""Which table format a file is in, and what to say of files that cannot be read."""

from infolevels._core.errors import InputError
from infolevels.io.formats import TABLE_FORMATS, TEXT, TableFormat
from infolevels.io.source import Source

_PICKLE_SIGNATURES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
# By suffix: what the file is, and how to export its table.
_HDF5_EXPORTS = {
    ".h5ad": (
        "an AnnData file",
        'Export its table in Python: anndata.read_h5ad(path).to_df().to_parquet("table.parquet")',
    ),
    ".nwb": (
        "an NWB file",
        "Export its spike times with pynwb, and read them with --bin: nwbfile.units.to_dataframe()"
        '["spike_times"].explode().rename_axis("unit").to_csv("spikes.csv")',
    ),
}
_OTHER_HDF5 = (
    "an HDF5 file",
    'Export one dataset in Python: numpy.save("table.npy", h5py.File(path)["name"][:])',
)


def format_of(source: Source) -> TableFormat:
    """The format that recognises the content, or else the suffix. Anything else is text."""
    formats = TABLE_FORMATS.entries()
    for candidate in formats.values():
        if candidate.recognises(source):
            return candidate
    _refuse_pickles_and_archives(source)
    for candidate in formats.values():
        if source.suffix in candidate.suffixes:
            return candidate
    if source.start.startswith(_HDF5_SIGNATURE):
        kind, advice = _HDF5_EXPORTS.get(source.suffix, _OTHER_HDF5)
        raise InputError(f"{source.name} is {kind}, which infolevels does not read. {advice}")
    source.refuse_folder()
    return formats[TEXT]


def _refuse_pickles_and_archives(source: Source) -> None:
    if source.start.startswith(_PICKLE_SIGNATURES):
        raise InputError(
            f"{source.name} is a pickle, which could run any code and so is never loaded. Save "
            "the table as Parquet, CSV or .npy."
        )
    if source.archive_members:
        raise InputError(f"{source.name} is an archive or a document, not a table. Unpack it.")
