import json

import pandas as pd
import pytest

import infolevels as il


def test_explain_with_every_output(cli, tmp_path):
    table = il.datasets.gate("xor", n_rows=1000, rng=0).assign(
        trial=[at // 50 for at in range(1000)]
    )
    table.to_csv(tmp_path / "xor.csv", index=False)
    options = ["--target", "y", "--groups", "trial", "--unit", "bits", "--effort", "0.002"]
    files = ["--output", "gains.csv", "--plot", "gains.svg", "--report", "gains.html"]
    run = cli("explain", "xor.csv", *options, *files, "--json")
    assert "held out by whole groups" in " ".join(run.err.split())
    assert json.loads(run.out)["headline"].startswith("Pairs explain 100% of the information")
    assert pd.read_csv(tmp_path / "gains.csv")["gain"].tolist() == pytest.approx([0, 1], abs=0.02)
    assert "Held-out gain (bits)" in (tmp_path / "gains.svg").read_text()
    assert "infolevels explain xor.csv" in (tmp_path / "gains.html").read_text("utf-8")
