import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import infolevels as il
from benchmarks import known

NAMES = ["=a", "$b{$", "c, d", "[red]e", "f's", "g"]


@pytest.fixture(autouse=True)
def table(cli):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        known.with_xor(rng, known.markov_chain(rng, (600, 3), 2), 0), columns=NAMES
    )
    frame.to_csv("t.csv", index=False)
    return frame


def test_scan(cli, table):
    run = cli("scan", "t.csv", "--top", "4", "--output", "o.csv", "--plot", "p.png")
    assert run.out.startswith("One group stands out: [red]e, f's, g (p < 1e-100).")
    expected, saved = il.scan(table, top=4, rng=0).to_frame(), pd.read_csv("o.csv")
    assert_allclose(saved[["score", "p_value"]], expected[["score", "p_value"]])
    assert saved.iloc[0, 1:4].tolist() == NAMES[3:]
    assert "=a" not in saved["variable_1"].tolist()
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    content = json.loads(cli("scan", "t.csv", "--order", "2", "--target", "g", "--json").out)
    assert content["groups"][0]["variables"] == NAMES[3:5]


def test_a_scan_too_large_for_surrogates_is_still_json(table, monkeypatch):
    monkeypatch.setattr("infolevels.estimators.budgets.SCAN_TEST", np.float64(0))
    hits = il.scan(table, score="connected")
    assert json.loads(json.dumps(hits.to_dict()))["settings"]["n_surrogates"] == 0


def test_the_figure_of_a_scan(table):
    hits = il.scan(table, top=4, rng=0)
    bars, matrix = hits.plot().axes
    assert_allclose([bar.get_height() for bar in bars.patches], hits.to_frame()["score"])
    assert bars.collections[0].get_segments()[0][0, 1] == hits.threshold
    names = np.array([label.get_text() for label in matrix.get_yticklabels()])
    assert names[matrix.lines[0].get_ydata()].tolist() == NAMES[3:]


def test_trees_can_be_compared(cli, table):
    run = cli("tree", "t.csv", "--output", "a.nwk", "--plot", "p.svg")
    assert run.status == 0, run.err
    assert "1.00" in next(line for line in run.out.splitlines()[1:] if "[red]e" in line)
    assert il.read_hierarchy("a.nwk") == il.variable_tree(table, rng=0).hierarchy
    assert cli("tree", "t.csv", "--resamples", "0", "--output", "b.nwk").status == 0
    assert cli("compare", "a.nwk", "b.nwk").status == 0
    content = json.loads(cli("tree", "t.csv", "--json", "--output", "nodes.csv").out)
    assert sorted(NAMES[3:]) in [sorted(node["variables"]) for node in content["nodes"]]
    assert "support" in pd.read_csv("nodes.csv")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["scan", "t.csv", "--order", "9"], "Lower the order"),
        (["scan", "t.csv", "--search", "bean"], "Did you mean 'beam'"),
        (["tree", "t.csv", "--output", "t.txt"], ".nwk"),
        (["tree", "few.csv"], "unresolved"),
    ],
)
def test_bad_input_exits_with_2(cli, table, arguments, message):
    table[:12].to_csv("few.csv", index=False)
    run = cli(*arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err
