"""What the result says, what the call refuses, and the command."""

import json

import numpy as np
import pandas as pd
import pytest

import infolevels as il
from tests.cli.conftest import cli  # noqa: F401
from tests.pid.oracles import ATOMS

ADDER = il.datasets.full_adder(n_rows=600, noise=0.05, n_unrelated=2, rng=0)


@pytest.mark.parametrize(
    ("table", "options", "headline"),
    [
        (
            il.datasets.gate("and"),
            {"exact": True},
            "x1 and x2 have 0.5 bits of synergy, of the 0.81 bits that they tell about the target "
            "(BROJA).",
        ),
        (
            il.datasets.gate("unique"),
            {"exact": True},
            "No pair has synergy (BROJA). x1 and x2 tell 2 bits about the target: 0.00 redundant, "
            "1.00 unique to x1 and 1.00 to x2.",
        ),
        (
            il.datasets.gate("redundant", n_rows=500, rng=0),
            {},
            "No pair shows significant synergy (BROJA). x1 and x2 tell 0.99 bits about the target "
            "(p < 0.001): 0.99 redundant, 0.00 unique to x1 and 0.00 to x2.",
        ),
        (
            il.datasets.gate("xor3", n_rows=500, rng=0),
            {},
            "No pair tells more about the target than chance would.",
        ),
        (
            il.datasets.gate("xor", n_rows=500, rng=0),
            {"n_resamples": 0},
            "Nothing was tested. x1 and x2 tell 1 bits about the target (BROJA): 0.00 redundant, "
            "0.00 unique to x1, 0.00 to x2 and 1.00 synergistic.",
        ),
        (il.datasets.gate("xor"), {}, "The data cannot tell: no pair is resolved."),
    ],
)
def test_headlines(table, options, headline):
    assert il.pid(table, target="y", unit="bits", rng=0, **options).headline == headline


def test_a_headline_tells_of_the_search_and_of_bins():
    sources = np.random.default_rng(0).normal(size=(800, 4))
    found = il.pid(sources, target=sources[:, :3].sum(axis=1), rng=0)
    assert found.headline.startswith("3 of 6 pairs show synergy, led by variables")
    assert found.headline.endswith("(BROJA of binned columns; p < 0.001, allowing for 6 pairs).")
    assert found.notes[-1].startswith("Synergy is not interaction")


def test_synergy_among_genotypes_comes_with_a_warning_of_ancestry():
    rng = np.random.default_rng(0)
    population = rng.integers(2, size=800)
    markers = rng.binomial(2, 0.2 + 0.6 * population[:, None], (800, 2))
    target = rng.random(800) < 0.1 + 0.8 * population
    assert "mark ancestry" in il.pid(markers, target=target, rng=0).notes[-1]
    assert not il.pid(markers, target=target, given=population, rng=0).notes


def test_too_few_surrogates_are_not_taken_for_no_synergy():
    sources = np.random.default_rng(0).normal(size=(100, 3))
    found = il.pid(sources, target=2, estimator="gaussian", n_resamples=5)
    assert found.headline.startswith("Nothing was tested")


def test_sources_keep_their_order_in_the_frame_and_the_matrix():
    found = il.pid(ADDER, target="carry_out", sources=["unrelated_1", "b", "a"], rng=0)
    frame = found.to_frame()
    assert frame.columns[:6].tolist() == ["variables", *ATOMS, "p_value"]
    assert frame.loc[1, "variables"] == ("b", "a")
    assert found.matrix().loc["a", "b"] == found.matrix().loc["b", "a"] == frame.loc[1, "synergy"]
    unique = found.matrix("unique")
    assert unique.loc["a", "unrelated_1"] > 0.05 > unique.loc["unrelated_1", "a"]
    assert found.columns().loc["sum", "treatment"] == "not a source"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": None}, "Name one"),
        ({"measure": "brojaa"}, "Did you mean 'broja'"),
        ({"measure": "imin", "estimator": "copula"}, "needs counts"),
        ({"sources": "ab"}, "list of two or more"),
        ({"sources": ["a"]}, "list of two or more"),
        ({"sources": ["a", "a"]}, "more than once"),
        ({"sources": ["a", "carry"]}, "Unknown source 'carry'"),
        ({"sources": ["a", "sum"]}, "is the target"),
        ({"sources": ["a", "b"], "given": "b"}, "is the covariate"),
        ({"sources": ["a", "still"]}, "Left out 1 constant column"),
        ({"null": "trials"}, "as a covariate"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(il.InputError, match=message):
        il.pid(ADDER.assign(still=0), **{"target": "sum"} | options)


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr("infolevels.analyses.pid.budgets.PAIRS.most", 10)
    with pytest.raises(il.InputError, match="over 10 pairs"):
        il.pid(ADDER, target="sum")


def test_the_command_with_every_output(cli, tmp_path):  # noqa: F811
    ADDER.to_csv(tmp_path / "adder.csv", index=False)
    options = ["--target", "carry_out", "--source", "carry*", "--source", "[ab]", "--unit", "bits"]
    files = ["--output", "pairs.csv", "--plot", "pairs.svg", "--report", "pairs.html"]
    printed = json.loads(cli("pid", "adder.csv", *options, *files, "--json").out)
    expected = il.pid(ADDER, target="carry_out", sources=["carry_in", "a", "b"], unit="bits", rng=0)
    assert printed["pairs"] == expected.to_dict()["pairs"]
    saved = pd.read_csv(tmp_path / "pairs.csv")
    assert saved.columns[:4].tolist() == ["rank", "variable_1", "variable_2", "redundancy"]
    assert "Information about the target (bits)" in (tmp_path / "pairs.svg").read_text("utf-8")
    assert "3 of 3 pairs show synergy" in (tmp_path / "pairs.html").read_text("utf-8")
