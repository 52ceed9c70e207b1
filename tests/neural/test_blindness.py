"""No prediction depends on its own variable or on a hidden one, whatever the weights.

A network returns ln q(value), which must change with the value. So each test recovers the whole
predicted distribution: if q is one distribution whatever the variable holds, then its likelihoods
over that variable's values sum, or integrate, to 1.
"""

import itertools

import numpy as np
import pytest
import torch

import infolevels as il
from infolevels.neural.likelihoods import Likelihoods
from infolevels.neural.masks import MAX_SLOTS, Chains, passes, training_masks
from infolevels.neural.networks import Networks, SharedNetwork, Specialists
from infolevels.neural.nid_network import NIDNetwork
from infolevels.neural.variables import CONTINUOUS, Variables

N_STATES = np.array([2, 3, CONTINUOUS, 5, 2])
EVERY = np.arange(len(N_STATES))
GRID = torch.linspace(-40, 40, 16_001)


def random_rows(seed, n_rows=6):
    rng = np.random.default_rng(seed)
    columns = [rng.integers(q, size=n_rows) if q else rng.normal(size=n_rows) for q in N_STATES]
    return torch.tensor(np.column_stack(columns), dtype=torch.float32)


VARIABLES = Variables.fitted(random_rows(0, 50).numpy(), N_STATES, prior=0.5)


def scrambled(network, scale=0.2):
    """Heads start at 0, where nothing depends on anything."""
    generator = torch.Generator().manual_seed(0)
    for weights in network.requires_grad_(False).parameters():
        weights.copy_(scale * torch.randn(weights.shape, generator=generator))
    return network


def total_probability(log_q, row, variable):
    support = torch.arange(N_STATES[variable]) if N_STATES[variable] else GRID
    rows = row.repeat(len(support), 1)
    rows[:, variable] = support
    return log_q(rows).exp().sum(0) * (support[1] - support[0])


def shared(**options):
    return scrambled(SharedNetwork(VARIABLES, EVERY, width=8, n_units=8, flow=True, **options))


@pytest.mark.parametrize("variable", EVERY)
def test_the_masked_networks_see_the_visible_cells_and_no_others(variable):
    specialists = scrambled(Specialists(VARIABLES, EVERY[1:], n_units=16))
    networks = Networks(shared(), specialists, shared(blind=True))
    rows, others = random_rows(1), random_rows(2)
    others[:, variable] = rows[:, variable]
    for shown in itertools.product([False, True], repeat=len(EVERY)):
        if shown[variable]:
            continue

        def log_q(values, shown=shown):
            visible = torch.tensor(shown).expand(len(values), -1)
            return networks.predict(values, visible, torch.full((len(values), 1), variable))[:, 0]

        mask = torch.tensor(shown)
        assert torch.equal(log_q(rows), log_q(torch.where(mask, rows, others)))
        gaps = torch.where(mask | (torch.tensor(EVERY) == variable), rows, torch.nan)
        assert torch.equal(log_q(rows), log_q(gaps))
        assert torch.equal(log_q(rows), log_q(others)) == (not any(shown))
        assert torch.equal(log_q(rows)[:, -1], log_q(others)[:, -1])
        np.testing.assert_allclose(total_probability(log_q, rows[0], variable), 1, atol=2e-3)


@pytest.mark.parametrize("variable", EVERY)
def test_a_specialist_ignores_its_own_variable_even_when_shown_it(variable):
    network = scrambled(Specialists(VARIABLES, EVERY, n_units=16))

    def log_q(values):
        everything = torch.ones_like(values, dtype=torch.bool)
        return network(values, everything, everything)[:, variable]

    assert total_probability(log_q, random_rows(1)[0], variable) == pytest.approx(1, abs=2e-3)
    visible = torch.tensor([[True] * 5, [i != variable for i in EVERY]])
    assert torch.equal(*network.trust(random_rows(1)[:2], visible)[:, variable])


@pytest.mark.parametrize("pooling", ["mean", "max", "min"])
def test_no_layer_of_nid_sees_its_own_variable(pooling):
    network = scrambled(NIDNetwork(VARIABLES, n_layers=3, width=8, pooling=pooling, flow=True))
    rows, others = random_rows(1), random_rows(2)
    for variable in EVERY:
        changed = rows.clone()
        changed[:, variable] = others[:, variable]
        for a, b in zip(*(network.representations(x)[1:] for x in (rows, changed)), strict=True):
            assert (a == b).all(2).all(0).tolist() == (variable == EVERY).tolist()
        totals = total_probability(lambda x, i=variable: network(x)[..., i], rows[0], variable)
        np.testing.assert_allclose(totals, 1, atol=2e-3)


def test_only_the_papers_probe_can_reconstruct_what_cannot_be_predicted():
    """Through a noisy copy, a bit cannot be predicted better than the noise allows."""
    rng = np.random.default_rng(0)
    a = rng.integers(2, size=3000)
    noisy = np.column_stack([a, a ^ (rng.random(3000) < 0.2)])
    truth = -(0.2 * np.log(0.2) + 0.8 * np.log(0.8))
    model = il.neural.NID(n_layers=1, width=8, effort=0.02, rng=0, n_jobs=1).fit(noisy[:2000])
    assert model.probe().nll(noisy[2000:]).tolist() == pytest.approx([truth] * 2, abs=0.04)
    assert model.probe(across_variables=True).nll(noisy[2000:]).max() < 0.05


@pytest.mark.parametrize("n", [2, 3, 7, MAX_SLOTS, MAX_SLOTS + 9])
def test_a_slot_sees_exactly_k_minus_one_others_and_its_masks_nest(n):
    seen_before = {slot: set() for slot in range(min(n, MAX_SLOTS))}
    for order in range(2, n + 1):
        runs = passes(n, order, has_target=False)
        seen = [(s, set(shown)) for run, shown in runs for s in range(run.start, run.stop)]
        assert [slot for slot, _ in seen] == list(seen_before)
        for slot, shown in seen:
            assert len(shown) == order - 1
            assert slot not in shown
            assert seen_before[slot] < shown
        seen_before = dict(seen)


@pytest.mark.parametrize(("has_target", "n_contexts"), [(False, 5 * 6), (True, 10)])
def test_scoring_draws_every_context_equally_often(has_target, n_contexts):
    generator = torch.Generator().manual_seed(0)
    chains = Chains.draw(torch.arange(7), 30_000, 5, has_target, generator)
    cells = []
    for run, visible in chains.masks(3):
        assert (visible.sum(1) == 2 + has_target).all()
        assert not visible[:, 5:].any()
        context = (visible * 2 ** torch.arange(visible.shape[1])).sum(1, keepdim=True)
        cells.append((5 * context + chains.slots[:, run]).flatten())
    counts = torch.cat(cells).unique(return_counts=True)[1].double()
    np.testing.assert_allclose(
        counts / counts.sum(), np.full(n_contexts, 1 / n_contexts), rtol=0.06
    )


def test_training_never_shows_a_target():
    masks = training_masks(torch.Size([500, 4]), True, torch.Generator().manual_seed(0))
    assert masks.any(0).tolist() == [True, True, True, False]


@pytest.mark.parametrize("flow", [False, True])
def test_parameters_of_zero_give_the_marginals(flow):
    likelihoods, rows = Likelihoods(VARIABLES, flow=flow), random_rows(1)
    rows[0, :3] = torch.nan
    log_q = likelihoods(torch.zeros(*rows.shape, likelihoods.size), rows, ~rows.isnan())
    np.testing.assert_allclose(log_q, likelihoods.marginal(rows), atol=1e-5)
    assert log_q[1, 1] == pytest.approx(np.log(VARIABLES.probabilities[1, int(rows[1, 1])]))


def test_every_tensor_follows_a_network_to_its_device():
    """The meta device computes nothing, but like a GPU it refuses to mix with the CPU."""
    rows = random_rows(1).to("meta")
    mask = rows > 0
    network = SharedNetwork(VARIABLES, EVERY, width=8, n_units=8, flow=False).to("meta")
    specialists = Specialists(VARIABLES, EVERY, n_units=4).to("meta")
    nid = NIDNetwork(VARIABLES, n_layers=2, width=4, pooling="max", flow=False).to("meta")
    slots = torch.zeros(len(rows), 1, dtype=torch.long, device="meta")
    assert Networks(network, specialists, None).predict(rows, mask, slots).shape == (6, 1, 3)
    assert nid(rows).shape == (6, 3, 5)
