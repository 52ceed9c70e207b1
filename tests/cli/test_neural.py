import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import infolevels as il

NEURAL = ["--estimator", "neural", "--effort", "0.1", "--jobs", "1"]


@pytest.fixture
def xor(tmp_path):
    table = il.datasets.gate("xor", n_rows=1000, rng=0).assign(trial=np.arange(1000) // 50)
    table.to_csv(tmp_path / "xor.csv", index=False)
    return "xor.csv"


def test_the_neural_estimator_with_every_output(cli, xor, tmp_path):
    options = [*NEURAL, "--target", "y", "--groups", "trial", "--checkpoint", "run.safetensors"]
    run = cli("orders", xor, *options, "--plot", "a.png", "--learning-curve", "b.svg")
    assert run.status == 0
    assert "2 variables (1,000 rows, neural lower bound)" in run.out
    assert "held out by whole groups" in run.err
    assert "Gain over the marginals" in (tmp_path / "b.svg").read_text()
    result = json.loads(cli("orders", xor, *options, "--json", "--unit", "bits").out)
    differences = [order["local_difference"] for order in result["orders"]]
    assert differences == pytest.approx([0, 1], abs=0.02)


def test_a_column_says_which_rows_are_held_out(cli, xor):
    table = il.datasets.gate("xor", n_rows=300, rng=0)
    text = table.assign(test=(np.arange(300) < 70).astype(int)).to_csv(index=False)
    Path(xor).write_text(text)
    run = cli("orders", xor, *NEURAL, "--held-out", "test", "--resamples", "0")
    assert "scored on 70, held out as given" in " ".join(run.err.split())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--learning-curve", "a.png"], "--estimator neural only"),
        (["--time-limit", "5"], "--estimator neural"),
        (["--estimator", "nueral"], "Did you mean 'neural'"),
        ([*NEURAL, "--checkpoint", "xor.csv"], "would overwrite"),
        ([*NEURAL, "--checkpoint", "a.csv", "--output", "a.csv"], "would overwrite"),
        ([*NEURAL, "--learning-curve", "a.txt"], "End its name in .png"),
    ],
)
def test_bad_options(cli, xor, options, message):
    run = cli("orders", xor, *options)
    assert (run.status, message in run.err) == (2, True)


def test_without_the_extra_a_message_gives_the_command(cli, xor, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    run = cli("orders", xor, *NEURAL)
    assert (run.status, 'pip install "infolevels[neural]"' in run.err) == (2, True)
    with pytest.raises(ImportError, match=r"not installed \(torch\)"):
        il.neural.NID()


def test_counting_never_loads_torch():
    script = (
        "import sys; from infolevels import *; decompose(datasets.parity(3), exact=True); "
        "sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
