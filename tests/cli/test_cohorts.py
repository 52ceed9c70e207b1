import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import infolevels as il
from benchmarks import cohorts

SCAN = ["scan", "--order", "2", "--target", "PHENOTYPE"]


@pytest.fixture(autouse=True)
def covariates(cli):
    rng = np.random.default_rng(0)
    genotypes, age = cohorts.unlinked(rng, (600, 6), 0.3), rng.normal(size=600).round(3)
    status = cohorts.cases(rng, age + 2 * cohorts.pair_effect(genotypes, 1, 4))
    cohorts.write_bed(Path("s.bed"), genotypes, status, missing=0.01)
    ids = il.read_genotypes("s.bed").samples[["FID", "IID"]]
    frame = ids.assign(age=age, site=rng.choice(["north", "south"], 600))
    frame.sample(frac=1, random_state=0).to_csv("s.cov", sep=" ", index=False)
    return frame


def p_values(run):
    assert run.status == 0, run.err
    return [group["p_single"] for group in json.loads(run.out)["groups"]]


def expected(given):
    options = {"order": 2, "target": "PHENOTYPE", "given": given, "rng": 0}
    return il.scan(il.read_table("s.bed"), **options).to_frame()["p_single"]


def test_a_covariate_file_is_joined_by_id(cli, covariates):
    arguments = [*SCAN, "s.bed", "--covariates", "s.cov", "--json"]
    assert_allclose(p_values(cli(*arguments)), expected(covariates[["age", "site"]]))
    some = cli(*arguments, "--covariate-columns", "a*", "--keep", "snp*")
    assert_allclose(p_values(some), expected(covariates["age"]))


def test_any_table_takes_one(cli, covariates):
    table = il.read_table("s.bed").drop(columns=["FID", "PAT", "MAT", "SEX"])
    table.rename(columns={"IID": "person"}).to_csv("t.csv", index=False)
    covariates.drop(columns="FID").rename(columns={"IID": "person"}).to_csv("c.csv", index=False)
    run = cli(*SCAN, "t.csv", "--covariates", "c.csv", "--keep", "snp*", "--json")
    assert_allclose(p_values(run), expected(covariates[["age", "site"]]))
    for command in ("orders", "tree"):
        run = cli(command, "t.csv", "--covariates", "c.csv", "--resamples", "0", "--json")
        roles = {each["variable"]: each["role"] for each in json.loads(run.out)["treatments"]}
        assert roles["age"] == roles["site"] == "covariate"


@pytest.mark.parametrize("option", ["--phenotypes", "--covariates"])
def test_a_vcf_takes_its_phenotype_from_a_file(cli, option):
    table = il.read_table("s.bed")
    lines = ["##fileformat=VCFv4.2", "##contig=<ID=1>"]
    lines += ['##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">']
    lines += ["\t".join(["#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT", *table["IID"]])]
    for place, (name, dosages) in enumerate(table.iloc[:, 6:].items(), start=1):
        calls = dosages.map({0: "0/0", 1: "0/1", 2: "1/1"}).fillna("./.")
        lines += ["\t".join([f"1\t{place}\t{name}\tG\tA\t.\t.\t.\tGT", *calls])]
    Path("s.vcf").write_text("\n".join(lines) + "\n")
    columns = ["FID", "IID", "PHENOTYPE"]
    table[columns][::-1].to_csv("s.pheno", sep=" ", index=False, header=option == "--covariates")
    assert_allclose(p_values(cli(*SCAN, "s.vcf", option, "s.pheno", "--json")), expected(None))


def test_what_a_scan_saves(cli):
    figures = ["--plot-table", "t.png", "--plot-calibration", "q.png", "--report", "r.html"]
    run = cli(*SCAN, "s.bed", "--min-distance", "20000", "--output", "o.csv", *figures)
    assert run.out.startswith("One group stands out: snp2, snp5")
    assert "Tested against" in run.out
    saved = pd.read_csv("o.csv")
    assert (len(saved), *saved.loc[0, ["position_1", "position_2"]]) == (10, "1:20000", "1:50000")
    assert Path("t.png").read_bytes()[:4] == Path("q.png").read_bytes()[:4] == b"\x89PNG"
    assert Path("r.html").read_text().count("<img") == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--covariate-columns", "age"], "Add --covariates"),
        (["--phenotypes", "s.cov"], "Unknown phenotype 'PHENOTYPE'"),
        (["--covariates", "twice.csv"], "Both files have 'snp1'"),
        (["--covariates", "twice.csv", "--output", "twice.csv"], "twice.csv"),
        (["--min-distance", "1000000"], "bases apart"),
    ],
)
def test_bad_input_exits_with_2(cli, covariates, arguments, message):
    covariates.rename(columns={"age": "snp1"}).to_csv("twice.csv", index=False)
    run = cli(*SCAN, "s.bed", *arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_plinks_unknown_status_is_no_third_class(cli, covariates):
    status = covariates[["FID", "IID"]].assign(ill=np.arange(600) % 3)
    status.to_csv("s.pheno", sep=" ", index=False)
    run = cli(*SCAN[:-1], "ill", "s.bed", "--phenotypes", "s.pheno", "--json")
    assert json.loads(run.out)["n_rows"] == 400
