import numpy as np
import pytest
from numpy.testing import assert_allclose

from infolevels.estimators import budgets, plan
from tests.tables import dependent_table, estimates


@pytest.mark.parametrize("target", [None, 5])
@pytest.mark.parametrize("counted", [1, 3])
def test_sampling_is_unbiased_and_its_error_is_honest(monkeypatch, target, counted):
    monkeypatch.setattr(budgets, "MAX_CHAINS", 400)
    table = dependent_table(np.random.default_rng(0), 400, [2, 3] * 5)
    options = {"target": target, "exact": True, "max_order": 7}
    truth = estimates(table, **options)
    monkeypatch.setattr(plan, "_highest_within", lambda *_: counted)
    runs = [estimates(table, rng=seed, **options) for seed in range(60)]
    frames = [run.to_frame().loc[counted + 1 :] for run in runs]
    errors = np.array([frame["local_difference"] for frame in frames])
    errors -= truth.to_frame().loc[counted + 1 :, "local_difference"].to_numpy()
    stated = np.mean([frame["sampling_error"] for frame in frames], axis=0)
    assert_allclose(errors.std(axis=0), stated, rtol=0.3)
    assert (abs(errors.mean(axis=0)) < 4 * stated / np.sqrt(len(runs))).all()

    shares = np.array([run.by_variable() for run in runs])
    slack = 5 * shares.std(axis=0) / np.sqrt(len(runs)) + 1e-12
    assert (abs(shares.mean(axis=0) - truth.by_variable().to_numpy()) < slack).all()
    assert_allclose(runs[0].by_variable().sum(), runs[0].to_frame()["local_difference"])


def test_only_orders_past_the_budget_are_sampled(monkeypatch):
    monkeypatch.setattr(budgets, "EVERY_SUBSET", 10**7)
    monkeypatch.setattr(budgets, "MAX_CHAINS", 1000)
    table = dependent_table(np.random.default_rng(0), 300, [2] * 40)
    profile = estimates(table, exact=True, max_order=9, rng=0)
    frame = profile.to_frame()
    counted, sampled = frame[~frame["sampled"]], frame[frame["sampled"]]
    assert counted.index[0] == 2
    assert sampled.index.tolist() == list(range(counted.index[-1] + 1, 10))
    assert (counted["sampling_error"] == 0).all()
    assert (sampled["sampling_error"] > 0).all()
    assert (sampled["n_subsets"] == 1000).all()
    assert any("sampled subsets" in note for note in profile.notes)


def test_stopping_for_time_is_said(monkeypatch):
    monkeypatch.setattr(budgets, "EVERY_SUBSET", 10**6)
    profile = estimates(np.tile([[0], [1]], 100), exact=True, rng=0)
    last = profile.to_frame().index[-1]
    assert last < 100
    assert f"Stopped at order {last}" in profile.notes[-1]


def test_counting_low_orders_does_not_add_noise_to_the_high_ones(monkeypatch):
    monkeypatch.setattr(budgets, "EVERY_SUBSET", 10**7)
    monkeypatch.setattr(budgets, "MAX_CHAINS", 2000)
    table = np.random.default_rng(0).integers(2, size=(16, 100))
    for seed in range(3):
        profile = estimates(table, exact=True, max_order=100, rng=seed)
        assert not profile.to_frame()["sampled"].all()
        assert profile.mean_entropies()[100] == pytest.approx(np.log(16), abs=0.03)
