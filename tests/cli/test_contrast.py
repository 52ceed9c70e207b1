import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.contrast import xor


@pytest.fixture
def long(cli):
    """Twelve subjects in two conditions, whose noise grows with age and with the drug."""
    rng, tables = np.random.default_rng(0), []
    for subject in range(12):
        for condition, more in (("rest", 0), ("drug", 0.1)):
            table = pd.DataFrame(xor(150, 0.02 * subject + more)(rng)[:, 2:], columns=[*"xyz"])
            tables.append(table.assign(id=f"s{subject}", age=20 + subject, condition=condition))
    (table := pd.concat(tables)).to_csv("long.csv", index=False)
    return table


def contrast(cli, *arguments):
    run = cli("contrast", *arguments, "--json")
    assert run.status == 0, run.err
    return json.loads(run.out)


def test_a_long_table_and_a_file_a_subject_agree(cli, long, tmp_path):
    for (subject, condition), table in long.groupby(["id", "condition"]):
        (tmp_path / condition).mkdir(exist_ok=True)
        table[[*"xyz"]].to_csv(f"{condition}/{subject}.csv", index=False)
    for subject, table in long.groupby("id"):
        table.drop(columns="id").to_csv(f"{subject}.csv", index=False)
    files = [f"s{subject}.csv" for subject in range(12)]
    in_folders = [f"{folder}/{file}" for folder in ("rest", "drug") for file in files]
    found = [
        contrast(cli, *arguments, "--paired")
        for arguments in (
            ["long.csv", "--by", "condition", "--subject", "id", "--output-subjects", "own.csv"],
            [*files, "--by", "condition"],
            [*in_folders, "--by", "folder"],
        )
    ]
    assert found[0]["headline"].startswith("Dependence is lower in drug than in rest at order 3")
    assert found[0]["differences"] == found[1]["differences"] == found[2]["differences"]
    assert pd.read_csv("own.csv").shape == (24, 4)


def test_a_number_is_compared_at_its_ends(cli, long):
    arguments = "long.csv", "--by", "age", "--subject", "id", "--drop", "condition"
    assert contrast(cli, *arguments)["names"] == ["age up to 22", "age from 29"]
    assert len(contrast(cli, *arguments, "--extremes", 0.5)["by_subject"]) == 12
    single = contrast(cli, *arguments, "--between", 31, 20, "--measure", "total-correlation")
    assert single["headline"].startswith("The total correlation is higher in age 20")


def test_subjects_on_both_sides_are_pointed_out(cli, long):
    run = cli("contrast", "long.csv", "--by", "condition", "--subject", "id", "--max-order", 2)
    assert "pass --paired" in run.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--by", "conditon"], "Did you mean 'condition'"),
        (["--by", "id"], "Choose two different ones with --between"),
        (["--by", "condition", "--between", "rest", "drugs"], "Did you mean 'drug'"),
        (["--by", "condition", "--extremes", "0.2"], "--extremes is a share"),
        (["long.csv", "--by", "condition"], "given twice"),
        (["--by", "condition", "--output-subjects", "long.csv"], "long.csv"),
    ],
)
def test_bad_options_are_refused(cli, long, arguments, message):
    run = cli("contrast", "long.csv", *arguments)
    assert (run.status, message in run.err) == (2, True), run.err


def test_measures_takes_a_lag_and_a_target_of_several_columns(cli):
    x = np.random.default_rng(0).normal(size=(500, 4))
    x[1:, 2:] += x[:-1, :2]
    pd.DataFrame(x, columns=[*"abyz"]).to_csv("t.csv", index=False)
    run = cli(
        "measures", "t.csv", "--target", "y,z", "--lag", 1, "--estimator", "gaussian", "--json"
    )
    (row,) = json.loads(run.out)["measures"]
    assert row["low"] < np.log(2) < row["high"] < 0.85
