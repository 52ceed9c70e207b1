"""Formats that are not read. Each is refused by name, with the way to export its data."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from infolevels._core.errors import InputError
from infolevels.io.source import Source


@dataclass(frozen=True)
class Foreign:
    name: str
    advice: str
    signature: str = "(?!)"  # A pattern for the start. A binary format's is matched as Latin-1.
    suffixes: str = ""


def _through_pandas(reader: str) -> str:
    return f'Export it in Python: pandas.{reader}.to_parquet("table.parquet")'


def _through_numpy(array: str) -> str:
    return f'Export it in Python: numpy.save("table.npy", {array})'


def _through_plink(flags: str) -> str:
    return f"Convert it to a .bed: {flags} --make-bed"


def _through_dendropy(schema: str) -> str:
    return (
        f'Export its trees in Python: dendropy.TreeList.get(path=path, schema="{schema}")'
        '.write(path="trees.nwk", schema="newick")'
    )


_UNPACK = "Unpack it first: only gzip is read as it is."
_AS_CSV = "Save its table as CSV."
_AS_CHARACTERS = "Export a table with a row for each sequence and a column for each site."
_COMMENTS = r"\s*([#%].*\n\s*)*"

_BINARY = [
    Foreign(
        "a pickle, which could run any code and so is never loaded",
        "Save the table as Parquet, CSV or .npy.",
        "\x80[\x02-\x05]",
    ),
    Foreign("an R workspace", 'In R: load(path); write.csv(table, "table.csv")', r"RD[ABX][23]\n"),
    Foreign(
        "an R object",
        'In R: write.csv(readRDS(path), "table.csv"), or for a tree, ape::write.tree',
        r"[BX]\n\0\0\0[\x02\x03]|A\n[23]\n\d{6}\n",
        ".rds .rda .rdata",
    ),
    Foreign("compressed with bzip2", _UNPACK, r"BZh\d1AY"),
    Foreign("compressed with xz", _UNPACK, "\xfd7zXZ"),
    Foreign("compressed with Zstandard", _UNPACK, r"\(\xb5/\xfd"),
    Foreign("gzipped twice", "Unpack it first.", "\x1f\x8b"),
    Foreign("an archive", "Unpack it first.", r"7z\xbc\xaf|Rar!\x1a|(?s:.{257})ustar[\0 ]"),
    Foreign("a Feather or Arrow file", _through_pandas("read_feather(path)"), "ARROW1\0|FEA1\0"),
    Foreign("a Stata file", _through_pandas("read_stata(path)"), "<stata_dta>", ".dta"),
    Foreign("an SPSS file", _through_pandas("read_spss(path)"), r"\$FL[23]@"),
    Foreign("a SAS file", _through_pandas("read_sas(path)"), r"HEADER RECORD\*{7}", ".sas7bdat"),
    Foreign(
        "an SQLite database", _through_pandas("read_sql(query, connection)"), "SQLite format 3"
    ),
    Foreign(
        "a NetCDF file",
        'Export it in Python: xarray.open_dataset(path).to_dataframe().to_parquet("table.parquet")',
        "CDF[\x01\x02\x05]",
        ".nc",
    ),
    Foreign(
        "a Loom file",
        'Convert it in Python: anndata.io.read_loom(path).write_h5ad("cells.h5ad")',
        suffixes=".loom",
    ),
    Foreign(
        "a Zarr store",
        'Convert an AnnData in Python: anndata.read_zarr(path).write_h5ad("cells.h5ad")',
        suffixes=".zarr",
    ),
    Foreign("an HDF5 file", _through_numpy('h5py.File(path)["name"][:]'), "\x89HDF\r\n"),
    Foreign(
        "a NIfTI image",
        "Export its regions' time series as .npy, for example with nilearn's NiftiLabelsMasker.",
        r"(?s:.{344})n[+i]1\0|(?s:.{4})n[+i]2\0",
    ),
    Foreign(
        "an EEG or MEG recording",
        _through_numpy("mne.io.read_raw(path).get_data().T"),
        "\xffBIOSEMI",
        ".edf .bdf .fif .vhdr",
    ),
    Foreign("a PLINK 2 file", _through_plink("plink2 --pfile NAME"), "l\x1b[^\x01]", ".pgen"),
    Foreign(
        "a BGEN file", _through_plink("plink2 --bgen FILE ref-first"), r"(?s:.{16})bgen", ".bgen"
    ),
    Foreign(
        "a file of aligned reads", "Call its variants, and give the VCF.", "BAM\x01|CRAM[\2\3]"
    ),
    Foreign(
        "a PyTorch file",
        _through_numpy("tensor.detach().float().numpy()"),
        suffixes=".pt .pth .safetensors",
    ),
    Foreign("a PDF", _AS_CSV, "%PDF-"),
    Foreign("an image", _AS_CSV, r"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*"),
]

# Text that is neither a table nor a hierarchy.
_TEXT = [
    Foreign(
        "PhyloXML",
        'Export it in Python: Bio.Phylo.convert(path, "phyloxml", "trees.nwk", "newick")',
        r"(?s)\s*<.{0,500}?phyloxml\b",
    ),
    Foreign("NeXML", _through_dendropy("nexml"), r"(?s)\s*<.{0,500}?nexml\b"),
    Foreign("HTML", _through_pandas("read_html(path)[0]"), r"(?i)\s*<(!doctype html|html|table)\b"),
    Foreign(
        "XML",
        "Export a table as CSV, or a tree as Newick.",
        r"(?s)\s*<(\?xml|!--|([\w:]+)[\s>].*(</|/>))",
    ),
    Foreign("rich text (RTF)", "Save it as plain text.", r"\{\\rtf"),
    Foreign(
        "a TNT file", "Export its trees in TNT: export - trees.nex;", r"(?i)\s*[tx]read\s+['(\d]"
    ),
    Foreign(
        "a Git LFS pointer, not the file that it stands for",
        "Fetch that with: git lfs pull",
        "version https://git-lfs",
    ),
    Foreign(
        "a Matrix Market file",
        'Export it in Python: scipy.sparse.save_npz("table.npz", scipy.io.mmread(path).tocsr())',
        "%%MatrixMarket",
    ),
    Foreign(
        "an ARFF file",
        _through_pandas("DataFrame(scipy.io.arff.loadarff(path)[0])"),
        rf"(?i){_COMMENTS}@relation\s",
    ),
    Foreign("a FASTA file", _AS_CHARACTERS, r"\s*>.*\n([A-Za-z*?.-]+|[01?-]{4,})\s*\n"),
    Foreign("a FASTQ file", _AS_CHARACTERS, r"@.*\n[A-Za-z.]+\n\+"),
    Foreign(
        "an alignment",
        _AS_CHARACTERS,
        r"CLUSTAL[ (W]|# STOCKHOLM|(?i:#mega)\s| *\d+ +\d+\n\S+ +[A-Za-z01?-]{10}",
    ),
    Foreign("a SAM file", "Call its variants, and give the VCF.", r"@(HD\tVN|SQ\tSN):"),
    Foreign(
        "a list of features on a genome",
        "Export a table with a row for each sample.",
        r"##gff-version|track (name|type)=",
        ".gff .gff3 .gtf .bed",
    ),
    Foreign(
        "a VCF that does not start with its ##fileformat line",
        "Put ##fileformat=VCFv4.2 first, and save it as plain UTF-8.",
        r"\s*(##.*\n)*#?CHROM\s+POS\s+ID\s+REF\s+ALT\s+QUAL\s+FILTER\s+INFO\s+FORMAT\s",
    ),
    Foreign(
        "a PLINK .traw, with a row for each variant",
        "Have PLINK write a .bed (--make-bed) or a .raw (--export A) in its place.",
        r"CHR\s+SNP\s+\(C\)M\s+POS\s+COUNTED\s",
    ),
    Foreign(
        "a PLINK .ped, with two columns for each variant",
        _through_plink("plink --file NAME"),
        r"(\S+[ \t]+){4}[012][ \t]+-?[\d.]+([ \t]+[ACGT0][ \t]+[ACGT]){4}",
        ".ped",
    ),
    Foreign("a PLINK .tped", _through_plink("plink --tfile NAME"), suffixes=".tped"),
    Foreign("PLINK's list of variants", "Give the .bed beside it.", suffixes=".bim .pvar"),
    Foreign(
        "a mothur list",
        "Give a table with each sequence and its OTU.",
        r"label\tnumOtus\t|unique\t\d+\t",
    ),
    Foreign("an Oxford .gen", _through_plink("plink --data NAME"), suffixes=".gen"),
    Foreign(
        "a HapMap file", "Export it as a VCF, for example with TASSEL.", r"rs#?\s+alleles\s+chrom\s"
    ),
    Foreign(
        "a GCT file, with a row for each gene",
        _through_pandas('read_csv(path, sep="\\t", skiprows=2, index_col=0).iloc[:, 1:].T'),
        r"#1\.[23]\s*\n\d+\t\d+",
    ),
    Foreign(
        "a network",
        "Find its communities, for example with Infomap, and give those.",
        rf"(?i){_COMMENTS}(\*vertices +\d+\s*\n\s*\d+ +\S|(strict )?(di)?graph[\s\w]*[\[{{])",
        ".net .gml .graphml",
    ),
]

_TREES = "It is for infolevels compare and ensemble, or in Python, read_hierarchy."
# Text that may be a hierarchy, but is no table of samples.
_NO_TABLE = [
    Foreign(
        "JSON",
        _through_pandas("read_json(path)"),
        r'\s*(\{\s*"[^"\n]*"\s*:|\[\s*[\[{]|\[[^\[\]]*,[^\[\]]*\]\s*$)',
    ),
    Foreign("a Nexus file", _TREES, r"(?i)\s*(\[[^\]]*\]\s*)*#nexus"),
    Foreign(
        "a tree in Newick",
        _TREES,
        r"\s*(\[[^\]]*\]\s*)*(\([^()\t\n]*\([^\t\n]*\n|\w*\([^;\t]*\)[^;,\n]*;\s*\n)",
    ),
    Foreign("Infomap's output", _TREES, rf'{_COMMENTS}\d+([:;]\d+)+[:;]? [\d.e+-]+ "'),
]


def refuse_foreign_binary(source: Source) -> None:
    _refuse(_BINARY, source, source.start.decode("latin-1"))
    if source.archive_members:
        raise InputError(f"{source.name} is an archive or a document, not a table. Unpack it.")


def refuse_foreign_text(source: Source, head: str) -> None:
    _refuse(_TEXT, source, head, is_text=True)


def refuse_text_that_is_no_table(source: Source, head: str) -> None:
    _refuse(_NO_TABLE, source, head, "which is not a table that infolevels reads", is_text=True)


def _refuse(
    formats: Iterable[Foreign],
    source: Source,
    start: str,
    verdict: str = "which infolevels does not read",
    *,
    is_text: bool = False,
) -> None:
    for foreign in formats:
        if re.match(foreign.signature, start) or source.suffix in foreign.suffixes.split():
            verdict = "" if "," in foreign.name else f", {verdict}"
            doubt = " (If it is a plain table after all, name its --delimiter.)" * is_text
            raise InputError(f"{source.name} is {foreign.name}{verdict}. {foreign.advice}{doubt}")
