"""A training step keeps to the rules of CUDA graphs, and replaying it changes no result."""

import math
from contextlib import contextmanager, nullcontext
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from torch import Tag, Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

import infolevels as il
from infolevels.neural import fitting, nid_fitted, replay, training
from infolevels.neural.ladder.networks import Unrestricted
from infolevels.neural.likelihoods import Likelihoods
from infolevels.neural.nid_network import NIDNetwork
from infolevels.neural.stopping import Plan, Schedule
from infolevels.neural.variables import CONTINUOUS, Variables
from tests.tables import dependent_table

pytestmark = pytest.mark.filterwarnings("ignore::infolevels.ResultWarning")

aten = torch.ops.aten
RNG = np.random.default_rng(0)
DISCRETE = dependent_table(RNG, 200, [2, 3, 2])
MIXED = np.column_stack([DISCRETE, DISCRETE[:, 1] + RNG.normal(size=200)])
GAPPY = np.where(RNG.random(MIXED.shape) < 0.1, np.nan, MIXED)


def masked(data, neural, **options):
    neural(data, max_order=2, **options)


def nid(data, _, *, probe=False, **options):
    model = il.neural.NID(width=4, rng=0, n_jobs=1, **options).fit(data)
    if probe:
        model.probe(across_variables=True)


def explain(data, _, **options):
    il.explain(data, rng=0, n_jobs=1, given=STRATA, **options)


STRATA = np.arange(200) % 2
MASKED = {"specialists", "shared network", "gates"}
CASES = {
    "discrete target": (partial(masked, DISCRETE, target=1), MASKED),
    "gaussian": (partial(masked, MIXED, likelihood="gaussian"), MASKED),
    "flow with gaps": (partial(masked, GAPPY), {*MASKED, "gap pattern"}),
    "explain": (
        partial(explain, MIXED),
        {"covariates", "covariates again", "order 2", "unrestricted"},
    ),
    "explain labels": (partial(explain, DISCRETE), {"order 2", "order 3", "unrestricted"}),
    "NID mean": (partial(nid, DISCRETE, pooling="mean", n_layers=2, probe=True), {"NID", "probe"}),
    "NID max": (partial(nid, DISCRETE, pooling="max", n_layers=2), {"NID"}),
    "NID min": (partial(nid, GAPPY, pooling="min", n_layers=1), {"NID"}),
}


def needs_the_host(op, args):
    if op in (aten.index.Tensor, aten.index_put.default, aten.index_put_.default):
        return any(index is not None and index.dtype == torch.bool for index in args[1])
    reads = {Tag.data_dependent_output, Tag.dynamic_output_shape} & set(op.tags)
    return bool(reads) or op is aten.lift_fresh.default


class Recording(TorchDispatchMode):
    """Keeps every operation with its tensors, and notes those that a capture would refuse.

    It must not raise. Freeing such an error would switch autograd off in some later test.
    """

    def __init__(self):
        super().__init__()
        self.calls, self.overwritten, self.refused = [], [], []

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        if needs_the_host(op, args):
            self.refused.append(op)
        inputs = tree_map_only(Tensor, Tensor.detach, (args, kwargs or {}))
        for argument, value in zip(op._schema.arguments, inputs[0], strict=False):
            if argument.alias_info and argument.alias_info.is_write:
                self.overwritten += [(x, x.clone()) for x in tree_leaves(value)]
        result = op(*args, **kwargs or {})
        outputs = [x.detach() for x in tree_leaves(result) if isinstance(x, Tensor)]
        if op.namespace == "aten" and not op.is_view and Tag.inplace_view not in op.tags:
            self.calls.append((op, *inputs, outputs))
        return result

    def outline(self):
        """All but the tensors' values."""
        calls = tree_map_only(Tensor, lambda x: (x.dtype, *x.shape), self.calls)
        return tree_map_only(torch.Generator, lambda x: x.initial_seed(), calls)


@contextmanager
def recording():
    with pytest.MonkeyPatch.context() as patch, Recording() as record:
        for name in ("numpy", "tolist", "cpu"):  # On the CPU these are not dispatched.
            patch.setattr(Tensor, name, Mock(side_effect=AssertionError(f"{name} in a step")))
        yield record
    assert not record.refused, f"{record.refused} cannot be captured"


class ImitatedGraph:
    """As on CUDA, a capture changes nothing, and a replay runs no Python and reuses the memory."""

    def register_generator_state(self, generator):
        self.generator = generator

    @contextmanager
    def capture(self, **_):
        state = self.generator.get_state()
        with recording() as self.record:
            yield
        self.generator.set_state(state)
        for tensor, before in reversed(self.record.overwritten):
            tensor.data.copy_(before)

    def replay(self):
        for op, args, kwargs, outputs in self.record.calls:
            results = [x for x in tree_leaves(op(*args, **kwargs)) if isinstance(x, Tensor)]
            for output, result in zip(outputs, results, strict=True):
                output.copy_(result)


def imitate_cuda(patch):
    for module in (replay, training):
        patch.setattr(module, "is_replayed", lambda device: True)
    patch.setattr(replay, "_side_stream", Mock())
    for name, imitation in {
        "CUDAGraph": ImitatedGraph,
        "graph": ImitatedGraph.capture,
        "device": nullcontext,
        "stream": nullcontext,
        "current_stream": Mock(),
        "Event": Mock(),
    }.items():
        patch.setattr(torch.cuda, name, imitation)


def checked(step, generator):
    """Runs eagerly. The first step creates the optimizer's state, so the next two are compared."""
    outlines, n_calls = [], 0

    def checked_step():
        nonlocal n_calls
        n_calls += 1
        if n_calls not in (2, 3):
            return step()
        with recording() as record:
            gain = step()
        outlines.append(record.outline())
        assert outlines[-1] == outlines[0]
        return gain

    return checked_step


@pytest.fixture
def rounds(neural, monkeypatch):
    """Trains briefly down the branches that a GPU takes, and gives the state after every round."""
    monkeypatch.setattr(NIDNetwork, "is_tabled", False)
    monkeypatch.setattr(Likelihoods, "skips_unwanted", False)
    monkeypatch.setattr(Unrestricted, "shares_passes", False)
    monkeypatch.setattr(nid_fitted, "BATCH_SIZES", (16, 16))
    monkeypatch.setattr(nid_fitted.Fitted, "chunks", lambda self, values: values.chunk(2))
    monkeypatch.setattr(fitting, "MIN_VALIDATED", 1)
    monkeypatch.setattr(fitting._Fitter, "_promising", lambda _, some, shared: some.targets >= 0)
    end_round = training._Run._end_round

    def run(fit, *, device="cpu", n_rounds=2, diverging_at=None):
        states = {}

        def keep_state(self, gain):
            tensors = {name: tensor.clone() for name, tensor in self.tensors().items()}
            states.setdefault(self.task.name, []).append({"gain": gain, **tensors})
            end_round(self, math.nan if self.record.steps == diverging_at else gain)

        schedule = Schedule(0.003, round_steps=4, search_steps=100, max_steps=4 * n_rounds)
        monkeypatch.setattr(Plan, "schedule", lambda *_, **__: schedule)
        monkeypatch.setattr(training._Run, "_end_round", keep_state)
        fit(neural, device=device)
        return states

    return run


@pytest.mark.parametrize("case", CASES)
def test_steps_can_be_captured_and_replay_to_the_same_bits(rounds, monkeypatch, case):
    fit, stages = CASES[case]
    with monkeypatch.context() as patch:
        patch.setattr(training, "repeatable", checked)
        eager = rounds(fit)
    assert set(eager) == stages
    imitate_cuda(monkeypatch)
    torch.testing.assert_close(rounds(fit), eager, rtol=0, atol=0)


def test_a_graph_lasts_until_the_rate_or_the_optimizer_changes(rounds, monkeypatch):
    run = partial(rounds, CASES["NID max"][0], n_rounds=7, diverging_at=8)
    eager = run()
    imitate_cuda(monkeypatch)
    monkeypatch.setattr(torch.cuda, "CUDAGraph", graphs := Mock(side_effect=ImitatedGraph))
    torch.testing.assert_close(run(), eager, rtol=0, atol=0)
    assert graphs.call_count == 3  # At the start, after the divergence, and for the last cut.


@pytest.mark.parametrize(
    "offence", [lambda x: x.sum().item(), lambda x: x[x > 0], lambda x: x.new_tensor([1.0])]
)
def test_the_recording_refuses_what_a_capture_would(offence):
    with pytest.raises(AssertionError, match="cannot be captured"), recording():
        offence(torch.ones(2))


def test_a_flow_is_the_same_whether_or_not_it_skips_unwanted_cells(monkeypatch):
    values = torch.tensor(GAPPY, dtype=torch.float32)
    variables = Variables.fitted(values.numpy(), np.array([2, 3, 2, CONTINUOUS]), prior=0.5)
    likelihoods, generator = Likelihoods(variables, flow=True), torch.Generator().manual_seed(0)
    parameters = torch.randn(*values.shape, likelihoods.size, generator=generator).requires_grad_()
    wanted = (torch.rand(values.shape, generator=generator) < 0.5) & ~values.isnan()
    assert not Likelihoods(variables, flow=True).to("meta").skips_unwanted
    results = []
    for skips in (True, False):
        monkeypatch.setattr(Likelihoods, "skips_unwanted", skips)
        log_q = likelihoods(parameters, values, wanted)
        results.append([log_q, *torch.autograd.grad(log_q.sum(), parameters)])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("case", CASES)
def test_cuda_graphs_train_as_eager_steps_do(rounds, monkeypatch, case):
    last_device = f"cuda:{torch.cuda.device_count() - 1}"  # Not the current one, given several.
    run = partial(rounds, CASES[case][0], device=last_device, n_rounds=7, diverging_at=8)
    replayed = run()
    for module in (replay, training):
        monkeypatch.setattr(module, "is_replayed", lambda device: False)
    # Atomic additions come in any order.
    torch.testing.assert_close(replayed, run(), rtol=1e-3, atol=1e-4)
