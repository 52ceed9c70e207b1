import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage

import infolevels as il


@pytest.fixture(autouse=True)
def files(cli):
    Path("a.nwk").write_text("((a,b),(c,('=1+2','$x{$')));")
    Path("b.nwk").write_text("(((a,c),b),('=1+2','$x{$'));")
    Path("both.nwk").write_text(2 * Path("a.nwk").read_text() + Path("b.nwk").read_text())


def scores(run):
    assert run.status == 0, run.err
    return json.loads(run.out)


def test_compare_shows_both_alignments(cli):
    trees = il.read_hierarchy("a.nwk"), il.read_hierarchy("b.nwk")
    run = cli("compare", "a.nwk", "b.nwk", "--permutations", "99", "--plot", "p.png")
    content = scores(cli("compare", "a.nwk", "b.nwk", "--json"))
    for align in ("depth", "size"):
        assert f"{il.ahmi(*trees, align=align):.4f}" in run.out
        assert content["alignments"][align]["ahmi"] == il.ahmi(*trees, align=align)
    assert "size (used)" in run.out
    assert (content["align"], content["hmi"]) == ("size", il.hmi(*trees, align="size"))
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("by", ["level", "node", "element"])
def test_saved_tables_sum_to_the_hmi(cli, by):
    content = scores(cli("compare", "a.nwk", "b.nwk", "--json", "--by", by, "--output", "o.csv"))
    assert pd.read_csv("o.csv")["hmi"].sum() == pytest.approx(content["hmi"])
    assert not any(
        cell.startswith("=") for cell in Path("o.csv").read_text().replace("\n", ",").split(",")
    )


def test_outgroup_common_and_choice_of_tree(cli):
    Path("rooted").write_text("(a,(b,(c,d)));")
    Path("unrooted").write_text("(a,b,(c,(d,e)));")
    assert "--common" in cli("compare", "rooted", "unrooted").err
    assert "If the root matters" in cli("compare", "rooted", "unrooted", "--common").err
    run = cli("compare", "rooted", "unrooted", "--common", "--outgroup", "a", "--json")
    assert scores(run)["ahmi"] == 1
    assert scores(cli("compare", "both.nwk", "b.nwk", "--tree-a", "2", "--json"))["ahmi"] == 1


def test_a_cut_dendrogram_against_its_clusters(cli):
    matrix = linkage(np.random.default_rng(0).normal(size=(30, 2)), "ward")
    names = [f"cell {i}" for i in range(30)]
    np.savetxt("z.txt", matrix)
    Path("names.txt").write_text("\n".join(names))
    pd.DataFrame({k: fcluster(matrix, k, "maxclust") for k in (2, 5)}, names).to_csv("cuts.csv")
    run = cli("compare", "z.txt", "cuts.csv", "--labels", "names.txt", "--cut", "2,5", "--json")
    assert (scores(run)["ahmi"], scores(run)["align"]) == (1, "depth")


def test_ensemble(cli):
    run = cli("ensemble", "b.nwk", "both.nwk", "a.nwk", "--plot", "p.svg", "--output", "o.csv")
    assert "The centre is number 1" in run.out
    assert "1, 2, 4 tie" in run.err
    assert pd.read_csv("o.csv")["central"].tolist() == [False, True, True, False, True]
    content = scores(cli("ensemble", "both.nwk", "--json", "--by", "node", "--output", "o.csv"))
    Path("centre.nwk").write_text(content["center"])
    assert il.read_hierarchy("centre.nwk") == il.read_hierarchy("a.nwk")
    assert len(pd.read_csv("o.csv")) == 9


def test_a_consensus_after_a_burn_in(cli):
    Path("run.nwk").write_text("((a,c),b,(d,e));" + 2 * "((a,b),c,(d,e));" + "((a,b),d,(c,e));")
    run = cli("ensemble", "run.nwk", "--burn-in", "0.25", "--output", "c.nwk")
    assert "run.nwk [1] is the most typical" in run.out
    assert Path("c.nwk").read_text().endswith("((a,b)1,c,(d,e)0.6667);\n")
    cli("ensemble", "run.nwk", "--threshold", "0.8", "--output", "c.nwk")
    assert il.read_hierarchy("c.nwk").depth == 1
    cli("ensemble", "run.nwk", "--by", "element", "--output", "o.csv")
    assert list(pd.read_csv("o.csv")) == ["element", "instability"]


def test_two_columns_of_one_table(cli):
    types = np.repeat(["T", "B"], 20)
    pd.DataFrame({"type": types, "leiden": np.minimum(np.arange(40) // 10, 2)}).to_csv("t.csv")
    options = ["--levels-a", "type", "--levels-b", "leiden", "--by", "match", "--output", "o.csv"]
    assert "leiden 0" in cli("compare", "t.csv", "t.csv", *options).out
    assert pd.read_csv("o.csv")["relation"].tolist() == ["same", "split", "same"]
    assert "applies to no file" in cli("compare", "a.nwk", "t.csv", *options).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["compare", "a.nwk", "absent"], "no file"),
        (["compare", "a.nwk", "both.nwk"], "--tree-b"),
        (["compare", "a.nwk", "b.nwk", "--outgroup", "A"], "Did you mean 'a'"),
        (["compare", "a.nwk", "b.nwk", "--cut", "2"], "can be cut"),
        (["compare", "a.nwk", "b.nwk", "--cut", "two"], "takes numbers"),
        (["compare", "a.nwk", "b.nwk", "--by", "leaf"], "Unknown --by"),
        (["compare", "a.nwk", "b.nwk", "--output", "b.nwk"], "overwrite"),
        (["ensemble", "a.nwk"], "at least two"),
    ],
)
def test_bad_input_exits_with_2(cli, arguments, message):
    run = cli(*arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_public_files(cli, shared):
    folder = shared / "hierarchies"
    runs = scores(cli("compare", *(folder / f"netscience_seed{i}.tree" for i in (1, 2)), "--json"))
    assert (runs["align"], runs["n_elements"]) == ("depth", 1589)
    assert runs["ahmi"] > 0.9
    files = folder / "globalpatterns_500.newick", folder / "qiime_otu_table.txt"
    taxa = scores(cli("compare", *files, "--json"))["alignments"]
    assert taxa["size"]["ahmi"] > 2 * taxa["depth"]["ahmi"] > 0
    bootstrap = scores(cli("ensemble", folder / "RAxML_bootstrap.H3", "--json"))
    assert np.shape(bootstrap["distances"]) == (100, 100)


def test_infomap_s_maps_of_science(cli, shared):
    files = [shared / "hierarchies" / f"science{year}.stree" for year in (2001, 2003)]
    years = scores(cli("compare", *files, "--common", "--json"))
    assert (years["n_elements"], years["ahmi"]) == (6769, pytest.approx(0.6, abs=0.01))
