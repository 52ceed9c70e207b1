"""PLINK's .bed, VCF, and the files that are joined to them by sample id."""

import gzip
from io import BytesIO, StringIO
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

import infolevels as il
from benchmarks import cohorts
from infolevels.data.packing import PackedColumn, pack, unpack
from infolevels.data.prepare import prepare

VCF = """\
##fileformat=VCFv4.2
##contig=<ID=1>
##contig=<ID=X>
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
##FORMAT=<ID=DP,Number=1,Type=Integer,Description="Depth">
""" + """\
#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT 007 bo cy di
1 100 rs1 A G . . . GT:DP 0/0:5 0|1:7 1/1:2 ./.:0
1 200 . C T,G . . . GT 1/2 0/2 ./1 0/0
X 300 rs3 G A . . . GT 1 0 0/1 .
X 400 rs3 G C . . . GT 0 1 1 0
""".replace(" ", "\t")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def by_hand():
    """Five people at two variants. PLINK's 00 is two copies of the first allele, and 01 a gap."""
    Path("a.bed").write_bytes(bytes([0x6C, 0x1B, 1, 0b11_10_01_00, 0b10, 0b11_11_11_10, 0b11]))
    Path("a.bim").write_text("1 rs1 0 100 A G\r\nX\trs2\t0.5\t200\tC\tT\r\n")
    people = ["f1 01 0 0 1 1", "f1 02 0 0 2 2", "f2 01 0 0 0 -9", "f2 NA 0 0 1 0", "f3  x 0 0 2 NA"]
    Path("a.fam").write_text("\n".join(people))


@pytest.fixture
def study():
    rng = np.random.default_rng(0)
    genotypes = cohorts.unlinked(rng, (801, 12), 0.3)
    status = cohorts.cases(rng, 1.5 * cohorts.pair_effect(genotypes, 2, 3))
    status[:30] = -10  # unknown
    cohorts.write_bed(Path("s.bed"), genotypes, status, missing=0.02)
    return il.read_genotypes("s.bed")


@pytest.mark.parametrize("n_rows", [1, 4, 7])
def test_packing_loses_nothing(n_rows):
    codes = np.random.default_rng(0).integers(-1, 3, (50, n_rows), np.int8)
    assert pack(codes).nbytes == 50 * -(-n_rows // 4)
    assert_array_equal(unpack(pack(codes), n_rows), codes)


def test_a_bed_file(by_hand):
    table = il.read_table("a.bed")
    assert table["IID"].tolist() == ["01", "02", "01", "NA", "x"]
    expected = {
        "SEX": [1, 2, np.nan, 1, 2],
        "PHENOTYPE": [1, 2, np.nan, np.nan, np.nan],
        "rs1": [2, np.nan, 1, 0, 1],
        "rs2": [1, 0, 0, 0, 0],
    }
    assert_frame_equal(table.iloc[:, 4:], pd.DataFrame(expected), check_dtype=False)
    variants = il.read_genotypes("a.bed").variants
    assert variants.loc["rs1"].tolist() == ["1", 100, "A", "G", 0.5, 0.2]
    assert variants.loc["rs2"].tolist() == ["X", 200, "C", "T", 0.1, 0]


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"min_maf": 0.2}, ["rs1"]),
        ({"max_missing": 0.1}, ["rs2"]),
        ({"keep": "*2"}, ["rs2"]),
        ({"min_maf": 0.1}, ["rs1", "rs2"]),
    ],
)
def test_filters(by_hand, options, kept):
    genotypes = il.read_genotypes("a.bed", **options)
    assert genotypes.columns[5:].tolist() == ["PHENOTYPE", *kept]
    assert_frame_equal(genotypes.to_frame()[kept], il.read_table("a.bed")[kept])


@pytest.mark.parametrize(
    ("damage", "options", "message"),
    [
        (lambda: Path("a.fam").unlink(), {}, "needs a.fam beside it"),
        (lambda: Path("a.bim").write_text("1 rs1 0 100 A G\n"), {}, "not the size"),
        (lambda: Path("a.bim").write_text("1 rs1 100 A G\n1 rs2 200 A G\n"), {}, "6 fields"),
        (
            lambda: Path("a.bim").write_text("1 rs1 0 x A G\n1 rs2 0 2 A G\n"),
            {},
            "Cannot read a.bim",
        ),
        (lambda: None, {"min_maf": 0.4, "max_missing": 0}, "No variant passes"),
        (lambda: None, {"min_maf": 5}, "from 0 to 0.5"),
        (lambda: None, {"transpose": True}, "one layout"),
        (lambda: Path("a.bed").write_text("a,b\n0,1\n"), {"min_maf": 0.1}, "--min-maf is for"),
    ],
)
def test_a_bad_bed_file(by_hand, damage, options, message):
    damage()
    with pytest.raises(il.InputError, match=message):
        il.read_table("a.bed", **options)


@pytest.mark.parametrize("form", ["plain", "gzipped", "piped", "windows"])
def test_a_vcf(form):
    content = VCF.replace("\n", "\r\n" if form == "windows" else "\n").encode() + b"\n"
    Path("calls").write_bytes(gzip.compress(content) if form == "gzipped" else content)
    table = il.read_table(BytesIO(content) if form == "piped" else "calls")
    assert table.pop("IID").tolist() == ["007", "bo", "cy", "di"]
    assert table.columns.tolist() == ["rs1", "1:200:C:T,G", "X:300:G:A", "X:400:G:C"]
    assert_array_equal(
        table.T, [[0, 1, 2, np.nan], [2, 1, np.nan, 0], [2, 0, 1, np.nan], [0, 2, 2, 0]]
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("GT\t0\t1\t1\t0", "DP\t0\t1\t1\t0", "X:400 has no called genotypes"),
        ("0/2", "0/1/2", "over two alleles"),
        ("\t1\t1\t0\n", "\t1", "Cannot read"),
    ],
)
def test_a_bad_vcf(old, new, message):
    with pytest.raises(il.InputError, match=message):
        il.read_table(StringIO(VCF.replace(old, new)))


def test_packed_genotypes_give_what_their_frame_does(study):
    assert all(isinstance(c, PackedColumn) for c in prepare(study, target="PHENOTYPE").columns)
    options = {"target": "PHENOTYPE", "given": "SEX", "rng": 0}
    packed, plain = (il.scan(t, order=2, **options).to_frame() for t in (study, study.to_frame()))
    assert packed.pop("positions")[1] == ("1:30000", "1:40000")
    assert_frame_equal(packed, plain)
    options |= {"max_order": 2, "n_resamples": 0}
    assert_frame_equal(*(il.decompose(t, **options).to_frame() for t in (study, study.to_frame())))


@pytest.mark.parametrize(("order", "score"), [(2, "auto"), (3, "auto"), (2, "connected")])
def test_close_variants_are_left_out(study, order, score):
    options = {"target": "PHENOTYPE", "top": 999, "n_resamples": 0}
    hits = il.scan(study, order=order, score=score, min_distance=30_000, **options)
    far = [g for g in combinations(range(1, 13), order) if np.diff(g).min() >= 3]
    assert hits.n_groups == len(far)
    assert {*hits.to_frame()["variables"]} == {tuple(f"snp{i}" for i in group) for group in far}


@pytest.mark.parametrize(
    "text",
    [
        "FID IID age\nf2 01 50\nf1 02 -9\nf1 01 30\nf9 7 1\n",
        "\ufeff#FID\tIID\tage\r\nf2\t01\t50\r\nf1\t02\tNA\r\nf1\t01\t30\r\n",
        "f2 01 50\nf1 02 -9\nf1 01 30\n",
        "age;IID;FID\n50;1;f2\n;2;f1\n30;1;f1\n",
    ],
    ids=["PLINK 1", "PLINK 2", "no header", "a spreadsheet that drops zeros"],
)
def test_covariates_go_by_family_and_sample(by_hand, text):
    with pytest.warns(il.ResultWarning) as said:
        joined = il.read_covariates(StringIO(text), il.read_genotypes("a.bed"))
    assert "no row for 2 samples" in str(said[0].message)
    assert "of the samples lack" in str(said[1].message)
    assert_array_equal(joined.to_numpy(float).T, [[30, np.nan, 50, np.nan, np.nan]])


@pytest.mark.parametrize(
    "table",
    [
        pd.DataFrame({"x": [0, 1, 1], "mouse": ["m3", "m1", "m2"]}),
        pd.DataFrame({"x": [0, 1, 1]}, ["m3", "m1", "m2"]),
        pd.DataFrame({"x": [0, 1, 1], "IID": ["m3", "m1", "m2"]}),
    ],
)
@pytest.mark.parametrize("header", ["mouse,age", ",age", "sample_id,age"])
def test_covariates_go_by_whatever_holds_the_ids(table, header):
    joined = il.read_covariates(StringIO(f"{header}\nm1,10\nm2,20\nm3,30\n"), table)
    assert_frame_equal(joined, pd.DataFrame({"age": [30, 10, 20]}, table.index))


@pytest.mark.parametrize(
    ("text", "ids", "message"),
    [
        ("IID age\na 1\nb 2\n", ["x", "y"], "No sample of the table"),
        ("IID age\na 1\na 2\nb 3\n", ["a", "b"], "several rows for 'a'"),
        ("FID IID\na a\nb b\n", ["a", "b"], "only sample ids"),
        ("IID age\n0 1\n1 2\n", None, "the table has none"),
    ],
)
def test_covariates_are_never_joined_by_guess(text, ids, message):
    table = pd.DataFrame({"x": [0, 1]} | ({} if ids is None else {"IID": ids}))
    with pytest.raises(il.InputError, match=message):
        il.read_covariates(StringIO(text), table)


def test_what_plink_writes_with_a_phenotype_keeps_its_zeros():
    text = "FID IID PAT MAT SEX PHENOTYPE age\nf a 0 0 0 1 30\nf b 0 0 1 2 40\n"
    for ids in (["b", "a"], ["f_b", "f_a"]):  # The second are those of a VCF from PLINK.
        joined = il.read_covariates(StringIO(text), pd.DataFrame({"IID": ids}))
        assert joined.to_dict("list") == {"SEX": [1, 0], "PHENOTYPE": [2, 1], "age": [40, 30]}


@pytest.mark.parametrize("pack_file", [bytes, gzip.compress])
@pytest.mark.parametrize("text", [VCF + "\n\n\n", VCF.replace("X\t300", "\nX\t300")])
def test_blank_lines_cost_no_variant(text, pack_file):
    Path("a.vcf").write_bytes(pack_file(text.encode()))
    assert il.read_genotypes("a.vcf").variants["position"].tolist() == [100, 200, 300, 400]
