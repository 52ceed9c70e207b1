import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import infolevels as il
from tests.toy_format import write_toy

ADDER = il.datasets.full_adder(n_rows=2000, noise=0.05, rng=0)


@pytest.fixture(autouse=True)
def adder(cli):
    ADDER.to_csv("adder.csv", index=False)


def differences(run):
    assert run.status == 0, run.err
    return [order["local_difference"] for order in json.loads(run.out)["orders"]]


def test_every_output_has_the_library_s_numbers(cli):
    expected = il.decompose(ADDER, unit="bits").to_frame()["local_difference"]
    table = cli("orders", "adder.csv", "--unit", "bits", "--output", "o.csv", "--plot", "p.png")
    assert all(f"{value:.4f}" in table.out for value in expected)
    assert "Read 2,000 rows of 5 columns" in table.err
    assert_allclose(pd.read_csv("o.csv", index_col="order")["local_difference"], expected)
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    assert_allclose(differences(cli("orders", "adder.csv", "--unit", "bits", "--json")), expected)


def test_a_format_that_registers_itself_is_read(cli):
    write_toy(ADDER, "adder.toy")
    options = ["--drop", "a", "--resamples", "0", "--json"]
    run = cli("orders", "adder.toy", *options)
    assert "Read 2,000 rows of 4 columns from adder.toy (toy, 1 more left out)" in run.err
    assert differences(run) == differences(cli("orders", "adder.csv", *options))


def test_a_known_distribution_with_a_target(cli):
    il.datasets.gate("and").assign(p=0.25, junk=[3, 1, 4, 1]).to_csv("and.tsv.gz", sep="\t")
    options = ["--target", "y", "--weights", "p", "--drop", "junk", "--exact", "--unit", "bits"]
    run = cli("orders", "and.tsv.gz", *options, "--json")
    assert_allclose(differences(run), [0.311, 0.5], atol=5e-4)


def test_an_array_s_target_is_a_column_number(cli):
    np.save("xor.npy", il.datasets.gate("xor"))
    run = cli("orders", "xor.npy", "--target", "2", "--exact", "--json")
    assert_allclose(differences(run), [0, np.log(2)])


def test_unresolved_orders_show_no_number(cli):
    np.save("coins.npy", np.random.default_rng(0).integers(2, size=(200, 12)))
    run = cli("orders", "coins.npy", "--plot", "p.svg")
    assert run.out.split()[-2:] == ["7-12", "unresolved"]
    assert "Orders 7 to 12 are unresolved" in run.err
    assert differences(cli("orders", "coins.npy", "--json"))[-1] is None


def test_names_stay_text(cli):
    names = ["[red]a", "$x{$", ":smile:", "\x1b[2J"]
    il.datasets.gate("sum3").set_axis(names, axis=1).to_csv("odd.csv", index=False)
    run = cli("orders", "odd.csv", "--exact", "--plot", "p.png")
    assert run.status == 0
    assert all(name in run.out for name in names[:2])
    assert "\x1b" not in run.out + run.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.csv"], "no file at absent.csv"),
        (["adder.csv", "--target", "Sum"], "Did you mean 'sum'"),
        (["adder.csv", "--drop", "z"], "Unknown --drop column"),
        (["adder.csv", "--max-order", "9"], "to 5 or less"),
        (["adder.csv", "--estimator", "best"], "Unknown estimator"),
        (["adder.csv", "--bins", "many"], "whole number"),
        (["adder.csv", "--n-rows", "50"], "for --covariance only"),
        (["adder.csv", "--output", "adder.csv"], "would overwrite"),
        (["adder.csv", "--output", "nowhere/o.csv"], "folder is missing"),
        (["adder.csv", "--output", "o.xlsx"], ".csv or .tsv"),
        (["adder.csv", "--plot", "p.doc"], ".png"),
    ],
)
def test_bad_input_exits_with_2(cli, arguments, message):
    before = Path("adder.csv").read_bytes()
    run = cli("orders", *arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
    assert Path("adder.csv").read_bytes() == before


def test_a_failed_write_keeps_the_old_file(cli, monkeypatch):
    def fill_the_disk(self, path, **options):
        Path(path).write_text("half")
        raise OSError(28, "No space left on device")

    Path("o.csv").write_text("old")
    monkeypatch.setattr(pd.DataFrame, "to_csv", fill_the_disk)
    run = cli("orders", "adder.csv", "--output", "o.csv")
    assert (run.status, Path("o.csv").read_text()) == (2, "old")
    assert sorted(path.name for path in Path().iterdir()) == ["adder.csv", "o.csv"]


def test_the_table_leads_with_the_answer(cli):
    run = cli("orders", "adder.csv")
    assert run.out.startswith("Dependence shows from order 2 (p < 0.001). Pairs do not explain")
    assert all(text in run.out for text in ("95% interval", "null: permute rows"))
    assert max(map(len, run.out.splitlines()[3:])) <= 80


def test_the_options_for_columns_and_tests(cli):
    rng = np.random.default_rng(0)
    table = ADDER.assign(trial=np.arange(2000) // 50, x=rng.normal(size=2000), y=rng.random(2000))
    table.to_csv("mixed.csv", index=False)
    options = "--groups trial --null trials --resamples 9 --bins x=2 --bins y=3 --max-order 2"
    content = json.loads(cli("orders", "mixed.csv", *options.split(), "--json").out)
    treatments = [column["treatment"] for column in content["treatments"]]
    assert treatments[-4:-1] == ["discrete", "2 quantile bins", "3 quantile bins"]
    assert (content["settings"]["null"], content["settings"]["n_surrogates"]) == ("trials", 9)
    assert "given 'a'" in cli("orders", "adder.csv", "--given", "a", "--resamples", "0").out


def test_a_covariance_matrix(cli):
    names = ["a", "b", "c"]
    pd.DataFrame([[1, 0.6, 0.1], [0.6, 1, 0.2], [0.1, 0.2, 1]], names, names).to_csv("r.csv")
    run = cli("orders", "r.csv", "--covariance", "--drop", "c", "--json")
    assert_allclose(differences(run), [-np.log(0.8)])
    assert "200 rows, gaussian" in cli("orders", "r.csv", "--covariance", "--n-rows", "200").out
    assert "--covariance" in cli("orders", "r.csv").err


def test_every_public_table_runs(cli, shared):
    needs = {
        "A8604-211122.nwb": ["--bin", "0.05"],
        "bint_fishmovie32_100.mat": ["--variable-axis", "1"],
        "data_mouse_hippocampus.mat": ["--transpose", "--keep", "?"],
        "example50.mat": ["--transpose"],
        "ts_m20_p001.txt": ["--transpose"],
    }
    identifiers = {"bfi.csv": "rownames", "chr1.raw": "IID"}
    for path in sorted(path for path in shared.glob("*/*") if path.parent.name != "hierarchies"):
        options = ["--max-order", "2", "--resamples", "0", "--json"]
        if extra := needs.get(path.name, []):
            assert extra[0] in cli("orders", path, *options).err
        run = cli("orders", path, *options, *extra)
        assert len(differences(run)) == 1
        roles = {column["variable"]: column["role"] for column in json.loads(run.out)["treatments"]}
        assert roles.get(identifiers.get(path.name), "left out") == "left out"
