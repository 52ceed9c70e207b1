import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

import infolevels as il
from reproduce import published
from reproduce.__main__ import EXPERIMENTS, main
from reproduce.experiments.gates import gate_terms
from reproduce.experiments.triangles import slack_counts, slacks
from reproduce.lab import Cell, Lab
from reproduce.pid import least_information, two_source_terms
from reproduce.runs import code_cell, over_seeds


def test_every_experiment_in_miniature(tmp_path, capsys, monkeypatch, short_fits):
    """With made-up files under the names of the real ones."""
    monkeypatch.setattr("infolevels.report.saving.DOTS_PER_INCH", 30)
    rng = np.random.default_rng(0)
    savemat(tmp_path / "bint_fishmovie32_100.mat", {"bint": rng.random((10, 8, 100)) < 0.2})
    animals = pd.DataFrame(rng.integers(1, 3, (12, 5)), [f"a{i}" for i in range(12)])
    animals.add_prefix("f").mask(np.eye(12, 5, k=2, dtype=bool)).to_csv(tmp_path / "animals.csv")
    out = tmp_path / "out"
    assert main(["--quick", "--data", str(tmp_path), "--out", str(out), "--jobs", "1"]) == 0
    printed = capsys.readouterr()
    assert "Skipped" not in printed.err
    assert printed.out.count("## ") == len(EXPERIMENTS)
    tables = {path.stem: pd.read_csv(path, keep_default_na=False) for path in out.glob("*.csv")}
    assert {f"nid_table_{number}" for number in range(1, 8)} < tables.keys()
    assert not any("nan" in table.to_string() for table in tables.values())
    assert len(list(out.glob("*.png"))) == 7
    assert tables["nid_table_1"].query("NLL == '**joint**'")["5-parity"].item() == "*2.77; 3.47*"


def test_an_absent_file_says_where_to_get_it(tmp_path, capsys):
    assert main(["retina", "animals", "--out", str(tmp_path)]) == 2
    said = capsys.readouterr().err
    assert all(text in said for text in ("10.15479/AT:ISTA:61", "cluster::animals"))


def test_a_device_has_cells_of_its_own_and_trains_the_same_models(tmp_path):
    """On "cpu:0" the random numbers are the same too."""
    labs = [
        Lab(tmp_path, quick=True, n_seeds=1, steps=3, n_jobs=1, device=d) for d in ("cpu", "cpu:0")
    ]
    here, there = (over_seeds(lab, {0: code_cell(lab, "5-parity", "AE-MLP")})[0][0] for lab in labs)
    assert here["probe"] == there["probe"]
    stored = [json.loads(path.read_bytes())["arguments"] for path in tmp_path.glob("cells/*")]
    assert sorted(arguments.get("device", "") for arguments in stored) == ["", "cpu:0"]


def test_the_device_is_checked_and_passed_on(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("reproduce.experiments.codes.parity", (labs := []).append)
    assert main(["parity", "--device", "cpu:0", "--out", str(tmp_path)]) == 0
    assert labs[0].device == "cpu:0"
    with pytest.raises(SystemExit):
        main(["parity", "--device", "cuda:99"])
    assert "Cannot use device 'cuda:99'" in capsys.readouterr().err


def test_a_stopped_run_goes_on_from_its_cells(tmp_path):
    calls = []

    def square(x):
        calls.append(x)
        if calls == [1, 2]:
            raise KeyboardInterrupt
        return {"y": x * x}

    lab, cells = Lab(tmp_path, n_jobs=1), {x: Cell(square, x=x) for x in (1, 2, 3)}
    with pytest.raises(KeyboardInterrupt):
        lab.run(cells)
    assert [result["y"] for result in lab.run(cells).values()] == [1, 4, 9]
    assert calls == [1, 2, 2, 3]


def test_a_cell_of_format_1_opens(tmp_path, monkeypatch):
    """Its name holds a digest of the code, which may change. Nothing else about it may."""
    stored, cell = Path(__file__).with_name("format_1.json"), Cell(slacks, n=3)
    record = json.loads(stored.read_bytes())
    assert cell.identity() | {key: record[key] for key in ("code", "result")} == record
    (tmp_path / "cells").mkdir()
    shutil.copy(stored, cell.path(tmp_path / "cells"))
    monkeypatch.delattr(Cell, "compute")
    assert Lab(tmp_path, n_jobs=1).run({0: cell}) == {0: record["result"]}


def test_slacks_are_those_of_every_triple():
    trees = list(il.all_hierarchies(3))
    for name, measure in (("hvi", il.hvi), ("distance", il.hierarchy_distance)):
        d = np.array([[measure(a, b) for a in trees] for b in trees])
        ends = itertools.combinations_with_replacement(range(len(trees)), 2)
        naive = [d[t, s] + d[s, r] - d[t, r] for t, r in ends for s in range(len(trees))]
        assert np.allclose(np.repeat(*slack_counts(d)), np.sort(naive))
        assert np.allclose(np.repeat(*slacks(3)[name]), np.sort(naive))


@pytest.mark.parametrize("name", published.THREE_SOURCES)
def test_the_convex_programs_give_table_7(name):
    terms = list(gate_terms(name)["terms"].values())
    assert terms == pytest.approx(published.THREE_SOURCES[name], abs=1e-3)


@pytest.mark.parametrize("name", ["and", "unique", "xor-and"])
def test_for_two_sources_the_program_is_broja_s(name):
    table = il.datasets.gate(name)
    whole = il.mutual_information(table, "y", exact=True, unit="bits")
    synergy = whole - least_information(table, ["x1", "x2"])
    assert synergy == pytest.approx(two_source_terms(table)["CI"], abs=1e-3)
