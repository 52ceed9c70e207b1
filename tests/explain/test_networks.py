"""No network reads the variable that it predicts, and an order's terms hold just that many."""

from itertools import combinations

import numpy as np
import pytest
import torch

from infolevels.neural.ladder.networks import Inputs, Layout, LowerTerms, OrderTerms, Unrestricted
from infolevels.neural.ladder.responses import BASIS_SIZE, CELL_CENTRES, Measurements
from infolevels.neural.ladder.table import Block, Kind


def blocks():
    generator = torch.Generator().manual_seed(0)
    values = [
        torch.randint(2, (20, 3), generator=generator),
        torch.randint(3, (20, 2), generator=generator),
        torch.randn(20, 2, generator=generator),
    ]
    shapes = [(True, 1, [0, 1, 2]), (True, 2, [3, 4]), (False, BASIS_SIZE, [5, 6])]
    return [
        Block(
            Kind(True, True, is_label, size),
            places,
            own,
            torch.full((len(places), size), 0.3 * is_label),
        )
        for (is_label, size, places), own in zip(shapes, values, strict=True)
    ]


def randomised(network):
    generator = torch.Generator().manual_seed(1)
    for weights in network.requires_grad_(False).parameters():
        weights.copy_(0.5 * torch.randn(weights.shape, generator=generator))
    return network


def inputs_of(some):
    return Inputs([block.features(block.values) for block in some], torch.zeros(20, 0))


@pytest.mark.parametrize("n_members", [1, 2, 3, 5])
def test_order_terms_are_sums_over_sets_of_other_variables(n_members):
    some = blocks()
    network, inputs = randomised(OrderTerms(Layout(some, some, 0), 4, n_members)), inputs_of(some)
    pairs = zip(network.centred(inputs), network.first, strict=True)
    functions = torch.cat([torch.einsum("rvs,vsu->rvu", *pair) for pair in pairs], 1)
    for block, output, last in zip(some, network(inputs), network.last, strict=True):
        for place, at in enumerate(block.variables):
            sets = combinations(set(range(7)) - {at}, n_members)
            naive = sum(functions[:, list(members)].prod(1) for members in sets) @ last[place].T
            assert output[:, place].numpy() == pytest.approx(naive.numpy(), abs=2e-3)


@pytest.mark.parametrize("kind", ["lower", "unrestricted"])
def test_a_response_is_never_read(kind):
    def outputs(some):
        layout = Layout(some, some, 0)
        if kind == "unrestricted":
            return randomised(Unrestricted(layout, 8))(inputs_of(some))
        earlier = [torch.zeros(20, *block.means.shape) for block in some]
        return randomised(LowerTerms(layout, main_effects=True))(inputs_of(some), earlier)

    before = outputs(blocks())
    for at in range(3):
        changed = blocks()
        changed[at].values[:, 0] = changed[at].values[:, 0].flip(0)
        after = outputs(changed)[at]
        assert after[:, 0].numpy() == pytest.approx(before[at][:, 0].numpy(), abs=1e-4)
        assert not np.allclose(after[:, 1], before[at][:, 1], atol=1e-2)


def test_a_tilted_measurement_is_still_a_density():
    errors = torch.special.ndtri((torch.arange(20_000) + 0.5) / 20_000)[:, None]
    step = CELL_CENTRES[1] - CELL_CENTRES[0]
    edges, zeros = torch.tensor(CELL_CENTRES[1:] - step / 2).float(), torch.zeros_like(errors)
    response = Measurements(
        parameters=torch.tensor([1.0, -2, 0, 3, 0, 0, 1, 0]).expand(20_000, 1, -1),
        is_present=zeros == 0,
        regression_gains=zeros,
        cells=torch.bucketize(errors, edges),
        centres=zeros + 0.4,
        slopes=zeros + 0.5,
        noises=torch.tensor(CELL_CENTRES).float()[None, None],
        scales=torch.ones(1, 1),
    )
    ratios = response.gains(response.parameters, slice(None)).exp()
    assert ratios.mean().item() == pytest.approx(1, abs=0.01)
    assert ratios.max() > 2
