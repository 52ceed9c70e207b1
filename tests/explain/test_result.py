"""What an explanation says and shows, its options, and the worked example."""

import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import infolevels as il
from benchmarks import known
from infolevels.neural import training

ADDER = il.datasets.full_adder(n_rows=3000, noise=0.05, n_unrelated=1, rng=0)


@pytest.fixture(scope="module")
def adder(explain):
    return explain(ADDER, unit="bits")


def test_the_parts_add_up(adder):
    frame = adder.to_frame()
    assert frame["cumulative"].to_numpy() == pytest.approx(frame["gain"].cumsum().to_numpy())
    assert adder.total == pytest.approx(frame["cumulative"].iloc[-1] + adder.remainder)
    assert frame["share"].to_numpy() == pytest.approx(frame["gain"].to_numpy() / adder.total)
    assert adder.total_interval[0] < adder.total < adder.total_interval[1]
    assert not adder.by_variable().loc["unrelated_1"].any()


def test_the_connected_information_is_beside_it_with_an_interval(explain):
    rng = np.random.default_rng(0)
    model = known.dirichlet(rng, 3, 2, alpha=1)
    truth = il.connected_information(model.patterns, weights=model.probabilities, exact=True)
    frame = explain(model.draw(rng, 3000)).to_frame()
    margins = frame["connected_high"] - frame["connected"]
    assert ((margins > 0) & (margins < 0.04)).all()
    assert ((frame["connected"] - truth).abs() < 1.5 * margins).all()


def test_every_output(adder, tmp_path):
    saved = json.loads(json.dumps(adder.to_dict(), allow_nan=False))
    assert saved["total"]["gain"] == adder.total
    assert [row["order"] for row in saved["orders"]] == list(adder.to_frame().index)
    assert saved["terms"][0]["variables"] == list(adder.terms()["variables"][0])
    assert adder.headline in repr(adder)
    bars = adder.plot().axes[0].patches
    assert [bar.get_height() for bar in bars] == [*adder.to_frame()["gain"], adder.remainder]
    adder.save_report(tmp_path / "report.html")
    assert "The strongest terms" in (tmp_path / "report.html").read_text("utf-8")


def test_a_checkpoint_repeats_the_run_without_training(explain, adder, tmp_path, monkeypatch):
    options = {"unit": "bits", "checkpoint": tmp_path / "run.safetensors"}
    assert explain(ADDER, **options).to_dict() == adder.to_dict()
    monkeypatch.setattr(training._Run, "train_round", None)
    assert explain(ADDER, **options).to_dict() == adder.to_dict()
    with pytest.raises(il.InputError, match="other data or settings"):
        explain(ADDER, given=np.arange(3000) % 2, **options)


def test_groups_are_held_out_whole(explain):
    """Each subject has its own pattern, which memory of the subject would pass for dependence."""
    rng = np.random.default_rng(0)
    subjects = np.arange(2000) // 50
    table = (rng.random((40, 10)) < 0.5)[subjects] ^ (rng.random((2000, 10)) < 0.05)
    assert explain(table, groups=subjects, max_order=2).total_interval[0] <= 0
    assert explain(table, null="permute", max_order=2).total > 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_order": 9}, "Order 9 needs 9 variables"),
        ({"null": "trials"}, "give the time in the trial as a covariate"),
        ({"bins": 3}, "bins"),
        ({"effort": 0}, "effort must be"),
    ],
)
def test_bad_options_are_refused(explain, options, message):
    with pytest.raises(il.InputError, match=message):
        explain(ADDER, **options)


def test_tables_that_cannot_tell_are_refused(explain):
    with pytest.raises(il.InputError, match="at least 50 rows"):
        explain(ADDER[:30])
    with pytest.raises(il.InputError, match="needs rows"):
        explain(il.Covariance(np.eye(3)))
    with pytest.raises(il.UnresolvedError, match="too few independent stretches"):
        explain(np.random.default_rng(0).normal(size=(500, 3)).cumsum(axis=0))


def test_training_brings_a_classifier_s_label_down_to_main_effects():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "classifier_layers.py"))
    gains = example["by_layer"](effort=0.002)
    assert gains.idxmax(axis=1)[["inputs", "layer 2"]].tolist() == [3, 1]
    assert gains.loc["layer 2", 1] > 0.7
