"""One model trained on one table with one seed: the cell behind Tables 1 to 5."""

import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

import infolevels as il
from infolevels.neural.backend import computing
from infolevels.neural.variables import Variables
from reproduce.models.autoencoders import Autoencoder
from reproduce.models.autoregressive import Recurrent, SeparateMADEs, SharedMADE
from reproduce.models.base import SCORING_ROWS, Budget, Model, Symbols, mean_scores, train
from reproduce.models.nid import NID, Probe, logits
from reproduce.models.subsets import subset_scores
from reproduce.tables import Split

# From rows of codes to a model's outputs, as [row, variable, feature].
Predict = Callable[[Tensor], Tensor]

MASKED, SUBSETS = "Masked estimator", "n subsets"
# `il.neural.NID` as a user calls it. Plain "NID" is its network under the baselines' training.
DEFAULT_NID = "NID, defaults"
BASELINES: dict[str, Callable[..., Model]] = {
    "RNN": partial(Recurrent, cell=nn.RNN),
    "LSTM": partial(Recurrent, cell=nn.LSTM),
    "GRU": partial(Recurrent, cell=nn.GRU),
    "MADE": partial(SeparateMADEs, n_orderings=1),
    "MADE-U": lambda symbols: SeparateMADEs(symbols, n_orderings=symbols.n),
    "MADE-S": SharedMADE,
    "AE-MLP": partial(Autoencoder, variational=False, convolutional=False),
    "AE-Conv": partial(Autoencoder, variational=False, convolutional=True),
    "VAE-MLP": partial(Autoencoder, variational=True, convolutional=False),
    "VAE-Conv": partial(Autoencoder, variational=True, convolutional=True),
}
# The masked estimator keeps its own schedule. At this effort per step, it takes about as many.
EFFORT_PER_STEP = 1 / 24_000
# So does `il.neural.NID`. At the usual number of steps, it has its default effort.
USUAL_STEPS = 3000
NO_TIME_LIMIT = 1e6


def fit(
    split: Split, model: str, budget: Budget, seed: int, *, probe: bool = False,
    device: str = "cpu", **options: Any,
) -> dict[str, Any]:  # fmt: skip
    """Held-out scores by name. With `probe`, MLPs are then trained on the model's outputs."""
    if model == SUBSETS:
        rng = np.random.default_rng(seed)
        return subset_scores(split.fitting, split.held_out, split.n_states, rng)
    if model == MASKED:
        return _masked(split, budget, seed, device)
    fitting, held_out = (torch.tensor(x, device=device) for x in (split.fitting, split.held_out))
    n_states = np.full(fitting.shape[1], split.n_states)
    variables = Variables.fitted(split.fitting.astype(np.float32), n_states, prior=0.5)
    with computing(1), torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        predict: Predict | None
        if model == DEFAULT_NID:
            scores, predict = _default_nid(split, budget, seed, device)
        else:
            with _making_tensors_on(device):
                network = build(model, variables, **options)
                train(network, fitting, budget)
                scores = mean_scores(network, held_out)
            predict = network.predictions if isinstance(network, NID | Autoencoder) else None
        if probe:
            assert predict is not None
            blind = model.startswith("NID")
            # Again: `il.neural.NID` lets slow denormals back in as it ends.
            with computing(1), _making_tensors_on(device):
                scores |= _probed(predict, variables, fitting, held_out, budget, blind=blind)
    return {name: value.tolist() for name, value in scores.items()}


def build(model: str, variables: Variables, **options: Any) -> Model:
    if model == "NID":
        return NID(variables, **options)
    return BASELINES[model](Symbols(variables), **options)


def _making_tensors_on(device: str) -> AbstractContextManager[object]:
    """The CPU is spared this mode, which slows every call."""
    return nullcontext() if device == "cpu" else torch.device(device)


def _default_nid(
    split: Split, budget: Budget, seed: int, device: str
) -> tuple[dict[str, Tensor], Predict]:
    model = il.neural.NID(
        effort=budget.steps / USUAL_STEPS,
        time_limit=NO_TIME_LIMIT,
        device=device,
        n_jobs=1,
        rng=seed,
        progress=False,
    )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Training used all its steps")
        model.fit(split.fitting, groups=split.groups)
    by_layer = [model.marginal_nll(split.held_out).sum(), *model.nll(split.held_out).sum(axis=1)]
    steps = model.learning_curve()["step"].max()
    scores = {"leave-one-out": by_layer[-1], "by_layer": by_layer, "steps": steps}
    state = model._fitted

    def predict(codes: Tensor) -> Tensor:
        values = state.vocabulary.read(codes.cpu().numpy())
        return logits(state.network, torch.as_tensor(values, device=device))

    return {name: torch.tensor(value) for name, value in scores.items()}, predict


def _probed(
    predict: Predict,
    variables: Variables,
    fitting: Tensor,
    held_out: Tensor,
    budget: Budget,
    *,
    blind: bool,
) -> dict[str, Tensor]:
    """With `blind`, there is also an MLP that reads only a variable's own outputs."""
    with torch.no_grad():
        outputs = [
            torch.cat([predict(part) for part in rows.split(SCORING_ROWS)])
            for rows in (fitting, held_out)
        ]
    # Standardised, so that the MLP does not depend on how confident the model happens to be.
    spread, mean = torch.std_mean(outputs[0], 0)
    fitting, held_out = (
        torch.cat([rows[..., None], (output - mean) / spread.clamp(1e-12)], 2)
        for rows, output in zip((fitting, held_out), outputs, strict=True)
    )
    scores = {}
    for name, across in {"probe": True, "own probe": False}.items():
        if across or blind:
            probe = Probe(variables, fitting.shape[2] - 1, across=across)
            train(probe, fitting, budget)
            scores[name] = mean_scores(probe, held_out)["nll"]
    return scores


def _masked(split: Split, budget: Budget, seed: int, device: str) -> dict[str, Any]:
    """It holds out rows of its own, from among the fitting rows."""
    profile = il.decompose(
        split.fitting, groups=split.groups, estimator="neural", time_limit=NO_TIME_LIMIT,
        effort=EFFORT_PER_STEP * budget.steps, device=device, n_jobs=1, rng=seed, progress=False,
    )  # fmt: skip
    entropies = profile.mean_entropies()
    return {
        "joint": entropies.iloc[-1],
        "last": entropies.diff().iloc[-1],
        "leave-one-out": entropies.index[-1] * entropies.diff().iloc[-1],
        "differences": profile.to_frame()["local_difference"].tolist(),
        "steps": sum(stage["steps"] for stage in profile.settings["training"].values()),
    }
