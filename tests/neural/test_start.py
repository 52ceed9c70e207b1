"""What is fitted before the networks: main effects, joint densities and counted terms."""

import itertools

import numpy as np
import pytest
import torch

import infolevels as il
from infolevels._core.runner import INLINE
from infolevels.data.prepare import prepare
from infolevels.neural import scoring, training
from infolevels.neural.counting import count_terms
from infolevels.neural.gaussian_conditional import GaussianConditional
from infolevels.neural.latent_trees import fit_latent_trees
from infolevels.neural.main_effects import MainEffects
from infolevels.neural.neighbours import Neighbours
from infolevels.neural.networks import Networks, SharedNetwork
from infolevels.neural.start import Start
from infolevels.neural.training_data import training_data

LN2 = np.log(2)


@pytest.fixture
def untrained(neural, monkeypatch):
    """The masked estimator, with networks that never take a step."""
    monkeypatch.setattr(training.Trainer, "train", lambda *_, **__: None)
    return lambda data, **options: neural(data, **{"effort": 0.02} | options)


def differences(profile):
    return profile.to_frame()["local_difference"].to_numpy()


def relabelled(table):
    rng = np.random.default_rng(0)
    return np.column_stack([rng.permutation(c.max() + 1)[c] for c in table.to_numpy().T])


@pytest.mark.parametrize("share_visible", [0, 0.3, 0.8, 1])
@pytest.mark.parametrize("noise", [1, 1e-6])
def test_gaussian_conditionals_are_the_textbook_ones(share_visible, noise):
    rng = np.random.default_rng(0)
    factors, readouts = rng.normal(size=(7, 4)), rng.normal(size=(5, 7))
    covariance = factors @ factors.T + noise * np.eye(7)
    rows, visible = rng.multivariate_normal([0] * 7, covariance, 9), rng.random((9, 7))
    visible, wanted = visible < share_visible, rng.integers(5, size=(9, 3))
    conditional = GaussianConditional(torch.tensor(covariance), torch.tensor(readouts))
    found = conditional.moments(*map(torch.tensor, (rows, visible, wanted)))
    for row, seen, some, mean, variance in zip(rows, visible, wanted, *found, strict=True):
        slopes = covariance[:, seen] @ np.linalg.inv(covariance[np.ix_(seen, seen)])
        left, own = covariance - slopes @ covariance[seen], readouts[some]
        np.testing.assert_allclose(mean, own @ slopes @ row[seen], atol=1e-4)
        np.testing.assert_allclose(variance, np.diag(own @ left @ own.T), atol=1e-4)


def test_every_prediction_is_a_distribution_that_reads_only_visible_cells():
    rng = np.random.default_rng(0)
    x, label = rng.normal(size=1500), rng.integers(3, size=1500)
    rule = (x > 0) ^ (bit := rng.random(1500) < 0.5) ^ (label == 0)
    table = np.column_stack([x, label, bit, rule, label + rng.normal(size=1500)])
    table[rng.random(table.shape) < 0.03] = np.nan
    data = training_data(prepare(table), "permute", rng, torch.device("cpu"))
    models = tuple(MainEffects(data, degree, bool) for degree in (1, 3))
    counted = count_terms(data, models[0], effort=1, runner=INLINE, rng=rng, is_late=bool)
    assert {*itertools.chain(*counted.terms.subsets)} >= {0, 2, 3}
    generator = torch.Generator().manual_seed(0)
    densities = fit_latent_trees(data, 0.01, generator, bool), Neighbours(data, generator)
    start = Start(models, densities, counted.terms)
    shared = SharedNetwork(data.variables, data.targets, width=4, n_units=4, flow=False)
    networks = Networks(shared.requires_grad_(False), None, None, start)
    row, other = data.values[~data.values.isnan().any(1)][:2]
    for variable, n_states in enumerate(data.variables.n_states):
        support = torch.arange(n_states) if n_states else torch.linspace(-7, 7, 1400)
        slots = torch.full((len(support), 1), variable)
        for hidden in ([variable], [variable, 4], [variable, 0, 1, 2]):
            visible = torch.ones(len(support), 5, dtype=torch.bool)
            visible[:, hidden] = False
            rows = [torch.where(visible, row, fill) for fill in (row, other, torch.nan)]
            for some in rows:
                some[:, variable] = support
            log_q, *changed = (networks.predict(some, visible, slots)[:, 0] for some in rows)
            assert all(torch.allclose(log_q, each, atol=1e-5) for each in changed)
            totals = log_q.exp().sum(0) * (support[1] - support[0])
            np.testing.assert_allclose(totals, [1] * 9, atol=0.02)


@pytest.mark.parametrize("target", [None, 0])
def test_main_effects_reach_a_gaussian_at_every_order_from_few_rows(untrained, target):
    n, correlation = 8, 0.8
    rng = np.random.default_rng(0)
    table = rng.normal(size=(1500, n)) + 2 * rng.normal(size=(1500, 1))
    profile = untrained(table, target=target, held_out=np.arange(1500) >= 250)
    k = np.arange(1, n)
    truth = -np.log(1 - k * correlation**2 / (1 + (k - 1) * correlation)) / 2
    np.testing.assert_allclose(profile.to_frame()["conditional_mi"].cumsum(), truth, atol=0.05)


def test_main_effects_find_a_few_sources_among_many(untrained):
    rng = np.random.default_rng(0)
    genotypes = rng.integers(3, size=(1600, 16))
    risk = 1 / (1 + np.exp(-1.5 * (genotypes[:, :2] - 1).sum(1)))
    profile = untrained(genotypes, target=rng.random(1600) < risk, held_out=np.arange(1600) >= 600)
    truth = LN2 + np.mean(risk * np.log(risk) + (1 - risk) * np.log(1 - risk))
    assert differences(profile).sum() == pytest.approx(truth, abs=0.03)


def test_a_curved_main_effect_counts(untrained):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 3))
    profile = untrained(x, target=rng.random(600) < np.where(np.abs(x[:, 0]) > 0.67, 0.95, 0.05))
    assert 0.25 < differences(profile).sum() < 0.55  # The truth is 0.495, and a line gets 0.


def test_one_hot_columns_are_learnt_from_few_rows(untrained):
    letters = np.random.default_rng(0).integers(4, size=(900, 4))
    table = (letters[..., None] == np.arange(3)).reshape(900, -1)
    profile = untrained(table, effort=0.05)
    assert profile.mean_entropies()[12] == pytest.approx(4 * np.log(4), abs=0.2)  # Of 6.75.


def test_the_total_has_no_noise_from_the_masks(untrained):
    """Two columns among six are equal, which the few masks of a small table see unevenly."""
    table = np.random.default_rng(0).integers(2, size=(1000, 5))[:, [0, 0, 1, 2, 3, 4]]
    profile = untrained(table, effort=0.001)
    assert differences(profile).sum() == pytest.approx(LN2, abs=0.02)
    assert profile.to_frame()["cumulative_error"][6] < 0.015


def test_scoring_drops_only_the_models_that_add_nothing(untrained, monkeypatch):
    kept, prune = [], scoring.without_idle_models
    monkeypatch.setattr(scoring, "PILOT_CHAINS", 300)
    monkeypatch.setattr(scoring, "ENOUGH_OPERATIONS", 1)
    monkeypatch.setattr(
        scoring, "without_idle_models", lambda *a: kept.append(prune(*a)) or kept[0]
    )
    table = np.random.default_rng(0).integers(2, size=(2000, 2))[:, [0, 0, 1]]
    assert differences(untrained(table)).sum() == pytest.approx(LN2, abs=0.02)
    assert len(kept[0].start.models) == 1  # Of three, each of which knows a copy.


def test_counting_finds_a_long_parity(untrained):
    profile = untrained(relabelled(il.datasets.parity(13, n_rows=6000, rng=0)))
    np.testing.assert_allclose(differences(profile), [0] * 11 + [LN2], atol=0.01)


def test_counting_finds_every_subset_of_a_code(untrained):
    profile = untrained(relabelled(il.datasets.reed_solomon(7, 3, n_rows=3000, rng=0)))
    truth = il.decompose(il.datasets.reed_solomon(7, 3), exact=True)
    assert profile.settings["n_counted_terms"] == 35
    np.testing.assert_allclose(differences(profile), differences(truth), rtol=0.02, atol=0.01)


def test_counting_finds_a_noisy_rule_for_a_target_among_distractors(untrained):
    rng = np.random.default_rng(0)
    table = rng.integers(2, size=(5000, 9))
    profile = untrained(table, target=(table[:, :6].sum(1) + (rng.random(5000) < 0.1)) % 2)
    assert not differences(profile)[:5].any()
    assert differences(profile).sum() == pytest.approx(0.368, abs=0.05)


def test_a_rule_that_only_the_scored_rows_keep_is_not_learnt(untrained):
    table, held_out = np.random.default_rng(0).integers(2, size=(2000, 4)), np.arange(2000) >= 500
    table[held_out, 0] = table[held_out, 1:].sum(1) % 2
    profile = untrained(table, held_out=held_out)
    assert profile.settings["n_counted_terms"] == 0
    assert np.abs(differences(profile)).max() < 0.01
