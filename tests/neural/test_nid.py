import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import infolevels as il
from infolevels.neural import nid, nid_fitted, training
from infolevels.neural.nid_network import EMBEDDING_SPREAD, NIDNetwork
from infolevels.neural.variables import CONTINUOUS, Variables
from tests.neural.test_blindness import scrambled

pytestmark = pytest.mark.filterwarnings("ignore:Training used all its steps")

LN2 = np.log(2)
TRAIN, HELD_OUT = (il.datasets.parity(3, n_rows=1500, rng=seed) for seed in (0, 1))


def quick(**options):
    return il.neural.NID(**{"n_layers": 2, "effort": 0.01, "rng": 0, "n_jobs": 1} | options)


@pytest.fixture(scope="module")
def model():
    return quick().fit(TRAIN)


@pytest.mark.parametrize("pooling", ["mean", "max", "min"])
def test_the_network_is_the_papers_recursion(pooling):
    rows = torch.tensor([[1, 0.3, 2, 0], [0, -1.2, torch.nan, 1]])
    variables = Variables.fitted(rows.numpy(), np.array([2, CONTINUOUS, 3, 2]), prior=1)
    network = NIDNetwork(variables, n_layers=3, width=5, pooling=pooling, flow=False)
    network, firsts = scrambled(network), [0, 2, 3, 6]
    embedding, slopes = network.embedding.view(8, 4, 5), network.slopes.view(4, 4, 5)
    pool = {"mean": torch.mean, "max": torch.amax, "min": torch.amin}[pooling]

    def standardised(own, x, i, j):
        own, weights = EMBEDDING_SPREAD * own, [1] if j == 1 else variables.probabilities[j]
        states = embedding[firsts[j] :, i]
        mean = sum(p * (own + state).relu() for p, state in zip(weights, states, strict=False))
        return ((own + x).relu() - mean) * 3**0.5 / EMBEDDING_SPREAD

    found = network.representations(rows)[1:]
    for r, row in enumerate(rows):
        for i in range(4):
            inputs = {
                j: embedding[2, i] + x * slopes[j, i] if j == 1 else embedding[first + int(x), i]
                for j, (first, x) in enumerate(zip(firsts, row, strict=True))
                if j != i and not x.isnan()
            }
            phi = network.start[i]
            for layer, states in zip(network.layers, found, strict=True):
                units = [(layer.first(phi) + x).relu() for x in inputs.values()]
                if pooling == "mean" and layer is network.layers[0]:
                    units = [standardised(layer.first(phi), x, i, j) for j, x in inputs.items()]
                psi = [layer.second(hidden) for hidden in units]
                phi = layer.norm(pool(torch.stack(psi), 0))
                np.testing.assert_allclose(states[r, i], phi, atol=1e-4)


def test_the_first_mean_starts_centred_and_of_unit_variance():
    rows = (np.random.default_rng(0).random((1000, 40)) < 0.4).astype(np.float32)
    variables = Variables.fitted(rows, np.full(40, 2), prior=0.5)
    network = NIDNetwork(variables, n_layers=1, width=8, pooling="mean", flow=False)
    pooled = []
    network.layers[0].second.register_forward_pre_hook(lambda _, inputs: pooled.extend(inputs))
    network.requires_grad_(False)(torch.tensor(rows))
    assert pooled[0].mean(0).abs().max() < 0.01
    assert pooled[0].var(0).mean() == pytest.approx(1, abs=0.15)


def test_a_parity_of_ten_bits_is_learnt():
    train, held_out = (il.datasets.parity(10, n_rows=3000, rng=seed) for seed in (0, 1))
    assert quick(width=32, effort=0.015).fit(train).nll(held_out).loc[2].sum() < 2.28


def test_nll_is_layers_by_variables(model):
    nll = model.nll(HELD_OUT)
    assert (nll.index.tolist(), nll.columns.tolist()) == ([1, 2], ["x1", "x2", "x3"])
    assert nll.loc[2].max() < 0.01
    np.testing.assert_allclose(model.nll(HELD_OUT, unit="bits"), nll / LN2)
    np.testing.assert_allclose(model.marginal_nll(HELD_OUT), LN2, atol=0.005)


def test_layer_differences_are_equation_four(model):
    entropies = np.cumsum([model.marginal_nll(HELD_OUT).mean(), *model.nll(HELD_OUT).mean(axis=1)])
    expected = -3 * np.diff(entropies / [1, 2, 3])
    np.testing.assert_allclose(model.layer_differences(HELD_OUT), expected)


@pytest.mark.parametrize("pooling", ["max", "min"])
def test_the_other_poolings_learn(pooling):
    assert (
        quick(pooling=pooling, width=16, effort=0.006).fit(TRAIN).nll(HELD_OUT).loc[2].max() < 0.05
    )


def test_the_probe_leaves_the_network_frozen(model):
    before = model.nll(HELD_OUT)
    assert model.probe().nll(HELD_OUT).max() < 0.01
    assert model.nll(HELD_OUT).equals(before)
    assert [axes.get_title() for axes in model.plot_learning_curve().axes] == ["NID"]


def test_new_rows_are_matched_by_name_and_value(model):
    expected = model.nll(HELD_OUT)
    for table in (HELD_OUT.iloc[::-1, ::-1].assign(id=1), HELD_OUT.astype(bool), HELD_OUT * 1.0):
        pd.testing.assert_frame_equal(model.nll(table), expected, atol=1e-6)
    assert model.nll(pd.DataFrame({"x1": [1], "x2": [0], "x3": [0]})).loc[2].min() > 3


def test_a_state_never_seen_is_a_gap(model):
    odd = HELD_OUT.assign(x1=[7, *HELD_OUT["x1"][1:]])
    with pytest.warns(il.ResultWarning, match="1 cell of 'x1' as missing"):
        assert model.nll(odd).equals(model.nll(odd.where(odd < 7)))


def test_a_density_is_in_the_units_of_the_data():
    rng = np.random.default_rng(0)
    x = rng.normal(1e9, 50, 9000)
    table = pd.DataFrame({"x": x, "y": x / 50 + rng.normal(0, 0.5, 9000), "z": x > 1e9})
    model = quick(width=16, effort=0.005).fit(table[:6000])
    entropy = 0.5 * np.log(2 * np.pi * np.e)
    assert model.marginal_nll(table[6000:])["x"] == pytest.approx(entropy + np.log(50), abs=0.04)
    assert model.nll(table[6000:]).loc[2, "y"] == pytest.approx(entropy + np.log(0.5), abs=0.05)


def test_a_skewed_marginal_is_not_taken_for_dependence():
    table = np.random.default_rng(0).exponential(size=(4000, 2))
    model = quick(n_layers=1, width=16).fit(table[:2000])
    assert abs(model.layer_differences(table[2000:])[1]) < 0.03


def test_chunks_change_neither_the_gradient_nor_the_nll(model, monkeypatch):
    state = model._fitted
    task = state.task("NID", nid.NETWORK, NIDNetwork.__call__, network_passes=3)

    def gradient_and_nll():
        state.network.zero_grad()
        task.learn(state.network, torch.Generator().manual_seed(0))
        return state.network.start.grad.clone(), model.nll(HELD_OUT)

    whole = gradient_and_nll()
    monkeypatch.setattr(nid_fitted, "CHUNK_ENTRIES", 100 * state.pair_entries)
    for chunked, expected in zip(gradient_and_nll(), whole, strict=True):
        np.testing.assert_allclose(chunked, expected, atol=1e-3 * abs(np.asarray(expected)).max())


def test_a_checkpoint_gives_the_model_back(model, tmp_path):
    with pytest.warns(il.ResultWarning, match="time limit"):
        quick(checkpoint=tmp_path / "nid", time_limit=1e-9).fit(TRAIN)
    for rng in (0, None):
        fitted = quick(checkpoint=tmp_path / "nid", rng=rng).fit(TRAIN)
        assert fitted.nll(HELD_OUT).equals(model.nll(HELD_OUT))
    with pytest.raises(il.InputError, match="other data or settings"):
        quick(checkpoint=tmp_path / "nid", pooling="max").fit(TRAIN)


def from_stored_checkpoint(name, folder, **options):
    """Version 0.1.0 wrote the files from this call. Never write them again: users hold the like."""
    path = folder / name
    if not path.exists():
        shutil.copy(Path(__file__).with_name(name), path)
    table = il.datasets.parity(3, n_rows=300, rng=0)
    model = quick(width=8, effort=0.02, device="cpu", checkpoint=path, **options).fit(table)
    return model.nll(table)


def test_a_checkpoint_of_format_1_predicts_as_it_did(tmp_path, monkeypatch):
    monkeypatch.delattr(training._Run, "train_round")
    nll = from_stored_checkpoint("nid_format_1.safetensors", tmp_path)
    then = [[0.337410, 0.347836, 0.033081], [0.001345, 0.001351, 0.001456]]
    np.testing.assert_allclose(nll, then, atol=1e-5)


def test_an_unfinished_checkpoint_of_format_1_trains_on(tmp_path):
    name = "nid_format_1_unfinished.safetensors"
    with pytest.warns(il.ResultWarning, match="time limit"):
        nll = from_stored_checkpoint(name, tmp_path, time_limit=1e-9)
    then = [[0.354591, 0.374282, 0.458874], [0.032415, 0.011040, 0.013932]]
    np.testing.assert_allclose(nll, then, atol=1e-5)
    finished = from_stored_checkpoint(name, tmp_path)
    assert finished.loc[2].max() < 0.005
    assert from_stored_checkpoint(name, tmp_path).equals(finished)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: quick().nll(TRAIN), "not fitted"),
        (lambda _: quick(pooling="sum"), "Unknown pooling"),
        (lambda _: quick(n_layers=0), "n_layers must be"),
        (lambda _: quick().fit(TRAIN[["x1"]]), "at least 2"),
        (lambda _: quick().fit(TRAIN.assign(x=[np.inf, *np.arange(1499) / 7])), "finite"),
        (lambda model: model.nll(TRAIN[["x1", "x2"]]), "lacks: 'x3'"),
        (lambda model: model.nll("s" + TRAIN.astype(str)), "Spell the states alike"),
    ],
)
def test_bad_input(model, call, message):
    with pytest.raises(il.InputError, match=message):
        call(model)


@pytest.mark.parametrize("pooling", ["mean", "max", "min"])
def test_pooling_from_tables_is_pooling_over_the_tensor_of_pairs(pooling, monkeypatch):
    rng, n_states = np.random.default_rng(0), np.array([2, 3, 5, 2, 4, 2, 2, 3, 2])
    rows = rng.integers(n_states, size=(30, 9)).astype(np.float32)
    rows[rng.random(rows.shape) < 0.2] = rows[0, 1:] = np.nan
    variables = Variables.fitted(rows, n_states, prior=0.5)
    network = NIDNetwork(variables, n_layers=2, width=33, pooling=pooling, flow=False)
    network = scrambled(network).requires_grad_()
    results = []
    for tabled in (True, False):
        monkeypatch.setattr(NIDNetwork, "is_tabled", tabled)
        log_q = network(torch.tensor(rows))
        results.append([log_q, *torch.autograd.grad(log_q.sum(), list(network.parameters()))])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-3)
