"""`NID`: the paper's network, as an estimator that is fitted to a table."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self, Unpack

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from infolevels._core.errors import InputError, warn
from infolevels._core.fingerprint import fingerprint
from infolevels._core.keywords import with_options
from infolevels._core.options import Unit, choose, per_nat, whole_number
from infolevels._core.progress import progress_bar
from infolevels.data.prepare import prepare
from infolevels.estimators.identities import local_differences
from infolevels.inference.holdout import FITTING, STOPPING, hold_out
from infolevels.neural.backend import Network, child_seed, computing
from infolevels.neural.checkpoint import Checkpoint
from infolevels.neural.keywords import NetworkOptions
from infolevels.neural.nid_fitted import Fitted
from infolevels.neural.nid_network import NIDNetwork, ProbeNetwork
from infolevels.neural.options import Options, as_options
from infolevels.neural.reports import learning_curve, training_notes
from infolevels.neural.stopping import Plan
from infolevels.neural.training import Task, Trainer
from infolevels.neural.variables import Variables
from infolevels.neural.vocabulary import Vocabulary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The operations come to about a minute and a half on one core.
NETWORK = Plan(learning_rate=0.001, search_steps=1500, operations=4e13)
# They would allow 20-parity 1,000 steps, in which as few as a fifth of its variables find it.
MIN_STEPS = 1450
# Without standardising, the embedding is far larger, and needs larger steps.
UNSTANDARDISED = replace(NETWORK, learning_rate=0.003)
PROBE = Plan(learning_rate=0.003, search_steps=1000, operations=1e13)
MAX_STOPPING_ROWS = 4096
PROBE_WIDTH = 256


class NID:
    """The network of Reing, Ver Steeg and Galstyan, to fit to a table.

    Each variable i has a representation φ_i that starts as a learnt vector. A layer computes
    f(φ_i, X_j) for every other variable j with a two-layer network, pools these into the next φ_i,
    and predicts X_i from it. Training minimises the sum of the layers' negative log-likelihoods.

    Pooling sees all the other variables at once, so **a layer is not an interaction order**. For
    that, use `decompose(estimator="neural")`.

    Parameters
    ----------
    n_layers
        The number of layers.
    pooling
        "mean", "max" or "min".
    width
        The size of a representation.
    likelihood, effort, time_limit, checkpoint, device, n_jobs, rng, progress
        As for `decompose`.

    References
    ----------
    Reing, Ver Steeg and Galstyan, "Discovering Higher-Order Interactions Through Neural
    Information Decomposition", section 4.

    Examples
    --------
    >>> import infolevels as il
    >>> train, held_out = (il.datasets.parity(3, n_rows=1000, rng=seed) for seed in (0, 1))
    >>> model = il.neural.NID(n_layers=2, width=16, effort=0.3, rng=0).fit(train)
    >>> model.nll(held_out).loc[2].round(1).to_dict()
    {'x1': 0.0, 'x2': 0.0, 'x3': 0.0}
    """

    @with_options
    def __init__(
        self,
        *,
        n_layers: int = 5,
        pooling: str = "mean",
        width: int = 64,
        **options: Unpack[NetworkOptions],
    ) -> None:
        self.n_layers = whole_number("n_layers", n_layers, minimum=1)
        self.pooling = choose("pooling", pooling, {name: name for name in ("mean", "max", "min")})
        self.width = whole_number("width", width, minimum=2)
        self._options = as_options(options)
        self._state: Fitted | None = None

    def fit(self, data: object, *, groups: object = None) -> Self:
        """Train afresh. Some rows are kept back to decide when to stop.

        Parameters
        ----------
        data
            A table with one row per sample.
        groups
            A column's name, or a vector: each row's trial or subject. They are kept back whole.

        Returns
        -------
        NID
            This model, fitted.
        """
        options = self._options
        dataset = prepare(data, groups=groups, min_columns=2)
        for note in dataset.notes:
            warn(note)
        vocabulary = Vocabulary.of(list(dataset.columns))
        values = vocabulary.values(list(dataset.columns))
        settings = ("NID", self.n_layers, self.pooling, self.width, options.flow, options.effort)
        arrays = [values, *([] if dataset.groups is None else [dataset.groups])]
        checkpoint = Checkpoint.open(options, fingerprint(arrays, settings))
        rng = np.random.default_rng(child_seed(checkpoint.seed, "rows"))
        split = hold_out(dataset, rng, scoring=False)
        checkpoint.confirm_split(split.parts)
        fitting, stopping = (
            values[split.rows(FITTING)],
            values[rng.permutation(split.rows(STOPPING))],
        )
        variables = Variables.fitted(fitting, vocabulary.n_states, prior=0.5)

        with _training(options, checkpoint) as trainer:
            network = trainer.build(
                "NID",
                lambda: NIDNetwork(
                    variables,
                    n_layers=self.n_layers,
                    width=self.width,
                    pooling=self.pooling,
                    flow=options.flow,
                    standardised=not _holds_unstandardised(checkpoint),
                ),
            )
            state = Fitted(
                replace(options, seed=checkpoint.seed),
                vocabulary,
                variables,
                network,
                torch.as_tensor(fitting, device=options.device),
                torch.as_tensor(stopping[:MAX_STOPPING_ROWS], device=options.device),
                trainer.records,
            )
            plan = NETWORK if network.is_standardised else UNSTANDARDISED
            task = state.task(
                "NID", plan, NIDNetwork.__call__, network_passes=3, min_steps=MIN_STEPS
            )
            _train(trainer, network, task)
        self._state = state
        return self

    def nll(self, data: object, *, unit: Unit = "nats") -> pd.DataFrame:
        """The mean negative log-likelihood of each variable, given all the others.

        Parameters
        ----------
        data
            Rows with the columns that the model was fitted to.
        unit
            "nats" or "bits".

        Returns
        -------
        pandas.DataFrame
            Layers × variables.
        """
        state = self._fitted
        return pd.DataFrame(
            per_nat(unit) * state.nll(data, state.network)[1:],
            index=pd.RangeIndex(1, self.n_layers + 1, name="layer"),
            columns=state.columns,
        )

    def marginal_nll(self, data: object, *, unit: Unit = "nats") -> pd.Series:
        """As `nll`, but with no other variable given. Returns a Series by variable."""
        state = self._fitted
        nll = state.nll(data, state.network)[0]
        return pd.Series(per_nat(unit) * nll, state.columns, name="marginal_nll")

    def layer_differences(self, data: object, *, unit: Unit = "nats") -> pd.Series:
        """The paper's estimate of local differences, which takes layer l for order l + 1.

        They are neither bounds nor tied to that order. It takes what `nll` does, and returns a
        Series by layer.
        """
        nll = self.nll(data, unit=unit)
        falls = -np.diff([self.marginal_nll(data, unit=unit).mean(), *nll.mean(axis=1)])
        differences = local_differences(falls, nll.shape[1], has_target=False)
        return pd.Series(differences, nll.index, name="layer_difference")

    def probe(self, *, across_variables: bool = False) -> "Probe":
        """NID + MLP: freeze the network, and train an MLP on its outputs, with the same rows.

        By default each variable is predicted from its own representations, which never saw it.
        With `across_variables`, as in the paper, one MLP reads every variable's predictions. Those
        of the others did see it, so the result measures reconstruction and not prediction.
        """
        state, network = self._fitted, self._fitted.network

        @torch.no_grad()
        def outputs(values: Tensor) -> Tensor:
            states = network.representations(values)
            return torch.cat(network.parameters_by_layer(states) if across_variables else states, 2)

        def log_q(probe: ProbeNetwork, values: Tensor) -> Tensor:
            return probe(outputs(values), values)

        options = replace(state.options, checkpoint=None)
        with _training(options, Checkpoint.open(options, "")) as trainer:
            probe = trainer.build(
                "probe",
                lambda: ProbeNetwork(
                    state.variables,
                    outputs(state.stopping[:1]).shape[2],
                    width=PROBE_WIDTH,
                    across=across_variables,
                    flow=options.flow,
                ),
            )
            _train(trainer, probe, state.task("probe", PROBE, log_q, network_passes=1))
        return Probe(state, lambda values: log_q(probe, values))

    def learning_curve(self) -> pd.DataFrame:
        """The gain over the marginals as it trained, in nats per variable and layer."""
        return learning_curve(self._fitted.records)

    def plot_learning_curve(self) -> "Figure":
        """The figure of `learning_curve`."""
        from infolevels.neural.figure import plot_learning_curve

        return plot_learning_curve(self.learning_curve())

    @property
    def _fitted(self) -> Fitted:
        if self._state is None:
            raise InputError("The model is not fitted yet. Call fit first.")
        return self._state

    def __repr__(self) -> str:
        return f"NID(n_layers={self.n_layers}, pooling={self.pooling!r}, width={self.width})"


@dataclass(frozen=True, repr=False)
class Probe:
    """An MLP on a frozen `NID`, from `NID.probe`."""

    _state: Fitted
    _log_q: Callable[[Tensor], Tensor]

    def nll(self, data: object, *, unit: Unit = "nats") -> pd.Series:
        """Each variable's mean negative log-likelihood."""
        nll = self._state.nll(data, self._log_q)
        return pd.Series(per_nat(unit) * nll, self._state.columns, name="nll")


def _holds_unstandardised(checkpoint: Checkpoint) -> bool:
    """Version 0.1.0 never standardised, and its weights mean something only in such a network."""
    saved = checkpoint.stage_tensors("NID")
    return bool(saved) and "best/first_gain" not in saved


@contextmanager
def _training(options: Options, checkpoint: Checkpoint) -> Iterator[Trainer]:
    workers = options.workers
    with computing(workers.n_jobs), progress_bar(1, show=workers.show_progress) as advance:
        yield Trainer(options, checkpoint, advance, time.monotonic())


def _train(trainer: Trainer, network: Network, task: Task[Network]) -> None:
    trainer.train(network, task, until=1)
    for note in training_notes(trainer.records, trainer.options):
        warn(note)
