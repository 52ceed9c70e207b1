"""Cells and recordings, from the command line."""

import json

import pytest

from tests.cells import GENES, cells, write_h5ad
from tests.recordings import COUNTS, write_nwb, write_phy

QUICK = ["--resamples", 0, "--json"]


def roles(run):
    return {column["variable"]: column["role"] for column in json.loads(run.out)["treatments"]}


def test_obs_columns_take_roles(cli, tmp_path):
    path = write_h5ad(cells(), tmp_path / "cells.h5ad")
    assert list(roles(cli("orders", path, *QUICK))) == GENES
    options = ["--target", "cluster", "--given", "batch", "--groups", "donor", "--keep", "CD*"]
    run = cli("orders", path, *options, "--layer", "halved", *QUICK)
    assert "AnnData's halved" in run.err
    assert roles(run).keys() == {"CD3", "CD4", "cluster", "batch", "donor"}
    assert "Did you mean 'cluster'?" in cli("scan", path, "--target", "clusters").err


def test_more_genes_than_cells_is_no_sign_of_transposing(cli, tmp_path):
    run = cli("orders", write_h5ad(cells()[:3].copy(), tmp_path / "cells.h5ad"), "--exact")
    assert run.status == 0
    assert "transpose" not in run.err


def test_a_trial_s_column_takes_a_role(cli, tmp_path):
    path = write_nwb(tmp_path / "session.nwb")
    run = cli("orders", path, "--bin", 0.1, "--target", "cue", *QUICK)
    assert f"{COUNTS.sum()} spikes of 4 units in 6 trials" in run.err
    assert roles(run)["cue"] == "target"


def test_a_phy_folder_makes_a_report(cli, tmp_path):
    folder = write_phy(tmp_path / "sorted", COUNTS.reshape(-1, 4))
    assert cli("orders", folder, "--bin", 0.1, "--report", "a.html", *QUICK).status == 0
    assert "30000 Hz" in (tmp_path / "a.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("command", ["scan", "tree"])
def test_the_public_files(cli, shared, command):
    blood = cli(command, shared / "cells" / "pbmc68k_reduced.h5ad", "--keep", "CD7*", *QUICK)
    spikes = cli(command, shared / "spikes" / "A8604-211122.nwb", "--bin", 0.1, *QUICK)
    assert (blood.status, spikes.status) == (0, 0)
    assert "21,354 spikes of 3 units" in spikes.err
