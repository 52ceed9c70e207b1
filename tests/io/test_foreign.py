"""A file that was not understood gives no table and no hierarchy."""

import bz2
import gzip
import io
import lzma
import sqlite3
from contextlib import closing

import h5py
import numpy as np
import pandas as pd
import pytest

import infolevels as il

TABLE = pd.DataFrame({"id": list("abcd"), "group": list("xxyy")})
CSV = TABLE.to_csv(index=False).encode()
VARIANTS = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT ann bo\n1 5 . A G . . . GT 0/1 1/1\n"


def refusal(reader, path):
    with pytest.raises(il.InputError) as raised:
        reader(path)
    return str(raised.value)


@pytest.mark.parametrize(
    ("content", "name", "advice"),
    [
        (gzip.compress(b"RDX3\nX\n\0\0\0\x03" + bytes(40)), "R workspace", "write.csv"),
        (gzip.compress(b"X\n\0\0\0\x03\0\x04" + bytes(40)), "R object", "readRDS"),
        (bz2.compress(CSV), "bzip2", "Unpack"),
        (lzma.compress(CSV), "xz", "Unpack"),
        (b"%PDF-1.7\n1 0 obj\n", "PDF", "CSV"),
        (b"l\x1b\x10" + bytes(40), "PLINK 2", "--make-bed"),
        (np.random.default_rng(0).bytes(2000), "binary file", "Export"),
        (np.arange(500.0).tobytes(), "binary file", "Export"),
        ('<?xml version="1.0"?>\n<phyloxml>\n<clade>\n<clade>\n', "PhyloXML", "newick"),
        ('<nex:nexml version="0.9">\n<otus/>\n</nex:nexml>\n'.encode("utf-16"), "NeXML", "newick"),
        ("<rows>\n<row/>\n<row/>\n</rows>\n", "XML", "CSV"),
        (TABLE.to_html(), "HTML", "read_html"),
        ("tread 'found'\n(0 (1 2));\nproc-;\n", "TNT", "export"),
        ("%%MatrixMarket matrix coordinate integer general\n2 2 1\n1 1 5\n", "Market", "mmread"),
        ("% weather\n@relation w\n@attribute a {x,y}\n@data\nx\ny\n", "ARFF", "loadarff"),
        (">one\nACGT\n>two\nACGT\n", "FASTA", "Export"),
        (VARIANTS.replace(" ", "\t"), "VCF", "##fileformat"),
        (f"##fileformat=VCFv4.2\n{VARIANTS}".encode("utf-8-sig"), "VCF", "UTF-8"),
        ("CHR SNP (C)M POS COUNTED ALT f_a f_b\n1 rs1 0 5 A G 0 1\n", ".traw", "--make-bed"),
        (3 * "f a 0 0 1 2 A A C G T T A G\n", ".ped", "--make-bed"),
        ("#1.2\n1\t2\nName\tDescription\ta\tb\ng\tna\t1\t2\n", "GCT", "read_csv"),
        ("graph [\n node [\n id 0\n ]\n]\n", "network", "Infomap"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "LFS", "git lfs"),
    ],
    ids=lambda value: value if len(value) < 14 else "",
)
def test_it_is_refused_by_name_with_a_way_to_export_it(tmp_path, content, name, advice):
    (path := tmp_path / "file").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    for reader in (il.read_table, il.read_hierarchy):
        message = refusal(reader, path)
        assert name in message and advice in message and "--encoding" not in message


def test_files_as_their_own_libraries_write_them(tmp_path):
    TABLE.to_feather(tmp_path / "Feather")
    TABLE.to_stata(tmp_path / "Stata", version=118)
    with closing(sqlite3.connect(tmp_path / "SQLite")) as connection:
        TABLE.to_sql("t", connection)
    with h5py.File(tmp_path / "HDF5", "w") as file:
        file["X"] = np.eye(3)
    for path in tmp_path.iterdir():
        assert path.name in refusal(il.read_table, io.BytesIO(path.read_bytes()))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        (TABLE.to_json(orient="records", lines=True), "JSON"),
        ("[[0, 1],\n[1, 0],\n[1, 1]]\n", "JSON"),
        ("((a,b),(c,d));\n((a,c),(b,d));\n", "Newick"),
        ("(a,b,c);\n", "Newick"),
        ("#NEXUS\nbegin trees;\nend;\n", "Nexus"),
        ('1:1 0.5 "a" 1\n1:2 0.5 "b" 2\n', "Infomap"),
    ],
)
def test_a_hierarchy_is_no_table(text, name):
    assert name in refusal(il.read_table, io.StringIO(text))


def test_genotypes_are_no_hierarchy():
    text = f"##fileformat=VCFv4.2\n{VARIANTS}".replace(" ", "\t")
    assert "genotypes, not a hierarchy" in refusal(il.read_hierarchy, io.StringIO(text))


def test_a_delimiter_says_that_it_is_a_table_after_all(tmp_path):
    (path := tmp_path / "family.ped").write_text("child mother\nann bea\ncy bea\n")
    assert "--delimiter" in refusal(il.read_table, path)
    assert il.read_table(path, delimiter=" ").shape == (2, 2)


@pytest.mark.parametrize(
    "first",
    [
        "(Intercept)",
        "[Ca]",
        "<5 years",
        ">5 years",
        "%GC",
        "% cover",
        "CLUSTAL_id",
        "graph",
        "MZ",
        "X",
    ],
)
def test_tables_that_start_like_another_format_are_read(first):
    table = pd.DataFrame({first: [0, 1, 1], "y": [1, 0, 1]})
    assert list(il.read_table(io.StringIO(table.to_csv(index=False)))) == [first, "y"]
