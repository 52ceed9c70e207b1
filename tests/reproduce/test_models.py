"""No baseline sees what it predicts, and each can learn.

If a model's prediction ignores the value predicted, its likelihoods over that variable's values sum
to 1. So each test runs a model with random weights on every possible row.
"""

import itertools
import math

import numpy as np
import pytest
import torch

from infolevels.neural.variables import Variables
from reproduce.fits import BASELINES, build, fit
from reproduce.models.base import Budget
from reproduce.models.nid import Probe
from reproduce.models.subsets import Counts
from reproduce.tables import Code
from tests.neural.test_blindness import scrambled

N = 4
SEQUENTIAL = [(name, {}) for name in BASELINES if "AE" not in name] + [("MADE-S", {"window": 3})]
NID = {"n_layers": 2, "width": 8, "pooling": "mean"}


def setting(q):
    skewed = np.random.default_rng(0).integers(q + 1, size=(50, N)).clip(max=q - 1)
    variables = Variables.fitted(skewed.astype(np.float32), np.full(N, q), prior=0.5)
    return variables, torch.tensor(list(itertools.product(range(q), repeat=N)))


def sums_to_1(log_q, q, variable):
    return torch.allclose(log_q.view(N * [q]).exp().sum(variable), torch.tensor(1.0), atol=1e-4)


@pytest.mark.parametrize("q", [2, 3])
@pytest.mark.parametrize(("name", "options"), SEQUENTIAL)
def test_each_prediction_depends_on_the_earlier_variables_and_no_others(name, options, q):
    variables, rows = setting(q)
    model = scrambled(build(name, variables, **options))
    for ordering, log_q in zip(model.orderings.tolist(), model.conditionals(rows), strict=True):
        for place, variable in enumerate(ordering):
            assert sums_to_1(log_q[:, place], q, variable)
            table = log_q[:, place].view(N * [q])
            seen = {j for j in range(N) if table.diff(dim=j).abs().max() > 1e-5}
            assert seen - {variable} == set(ordering[:place])
    total = (-model(rows)["joint"]).exp().sum()
    assert total <= 1 if options else total == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("across", [False, True])
def test_only_the_paper_s_mlp_sees_what_it_predicts(across):
    variables, rows = setting(2)
    nid = scrambled(build("NID", variables, **NID), scale=1)
    assert all(sums_to_1(-nid(rows)["by_variable"][:, i], 2, i) for i in range(N))
    outputs = nid.predictions(rows)
    probe = scrambled(Probe(variables, outputs.shape[2], across=across))
    log_q = probe.network(outputs, rows.float())
    assert [sums_to_1(log_q[:, i], 2, i) for i in range(N)] == N * [not across]


def test_counts_make_a_distribution():
    rows = setting(3)[1].numpy()
    counts = Counts(rows[[0, 0, 0, 5, 7]], 3)
    assert counts.probabilities(rows).sum() == pytest.approx(1)
    last = counts.last_given_the_rest(rows)
    assert np.array_equal(last[::3], last[1::3])


@pytest.mark.parametrize(("name", "options"), [*SEQUENTIAL[:-1], ("n subsets", {})])
def test_a_sequential_model_learns_a_parity_down_to_its_entropy(name, options):
    split = Code.named("3-parity").split(1000, 0)
    scores = fit(split, name, Budget(200, 64, 0.02), 0, **options)
    assert scores["last"] < 0.02
    assert scores["joint"] == pytest.approx(2 * math.log(2), abs=0.04)


def test_a_recurrent_network_learns_a_parity_of_eight_bits():
    scores = fit(Code.named("8-parity").split(2000, 0), "LSTM", Budget(300, 64, 0.01), 0)
    assert scores["last"] < 0.1


@pytest.mark.parametrize("name", ["AE-MLP", "AE-Conv", "VAE-MLP", "VAE-Conv"])
def test_reconstruction_can_beat_the_entropy_but_a_joint_bound_cannot(name):
    code = Code.named("3 independent bits")
    scores = fit(code.split(2000, 0), name, Budget(150, 64, 0.01), 0, n_latent=3)
    if "joint" in scores:
        assert code.entropy - 0.03 < scores["joint"] < code.entropy + 0.1
    else:
        assert scores["reconstruction"] < 0.1 * code.entropy


def test_a_seed_repeats_a_run():
    split = Code.named("MDS(5,2)").split(200, 0)
    first, again, other = (fit(split, "MADE-S", Budget(5, 16, 0.01), seed) for seed in (0, 0, 1))
    assert first == again != other
