"""Climb the ladder: fit each order on top of those below it, and score it on held-out rows.

A *rung* is numbered by how many members its terms have. That is its order with a target, and one
less without, since the response is then one of the term's variables too.
"""

import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from infolevels._core.arrays import Floats
from infolevels._core.blas import one_blas_thread
from infolevels._core.fingerprint import fingerprint
from infolevels._core.progress import progress_bar
from infolevels._core.runner import Runner
from infolevels.data.dataset import Dataset
from infolevels.data.scores import ranks
from infolevels.inference.design import NullChoice
from infolevels.inference.holdout import SCORING, Holdout
from infolevels.inference.order_tests.search import Term
from infolevels.neural.backend import child_seed, computing
from infolevels.neural.checkpoint import Checkpoint
from infolevels.neural.ladder.choosing import Chooser, differ
from infolevels.neural.ladder.counting import Counter
from infolevels.neural.ladder.evidence import Gain, row_gains
from infolevels.neural.ladder.fitting import Design, NetworkFitter
from infolevels.neural.ladder.mixture import Classes
from infolevels.neural.ladder.preparing import prepared
from infolevels.neural.ladder.responses import Model
from infolevels.neural.ladder.table import Table
from infolevels.neural.options import Options
from infolevels.neural.stopping import Record
from infolevels.neural.training import Trainer
from infolevels.neural.training_data import dataset_fingerprint

# Networks always try terms with up to the first of these members. They go on to the second while
# the rung below, or counting on their own rung, has found something.
ALWAYS_TRIED, MOST_MEMBERS = 3, 5
# Counting has found something on a rung if it has added this share of the gain so far.
MATERIAL_SHARE = 0.01
N_MIXTURES = 3
# A network that comes this far towards its teacher may be held back by it, and goes on alone.
CAUGHT_UP = 0.75
N_NAMED = 10  # of each order


@dataclass(frozen=True)
class Rung:
    gain: Gain
    methods: tuple[str, ...]  # those that added to it
    source_shares: Floats  # With a target: how its gain is divided among the sources.
    terms: dict[tuple[int, ...], Gain]  # by their variables: what each alone adds to the rung below


@dataclass(frozen=True)
class Ladder:
    rungs: list[Rung]
    remainder: Gain
    split: Holdout
    measurements: frozenset[int]
    notes: list[str]
    records: dict[str, Record]


def climb(dataset: Dataset, n_rungs: int | None, options: Options, null: NullChoice) -> Ladder:
    """By default, up to the last rung on which anything is found or a network is tried."""
    started, workers = time.monotonic(), options.workers
    covariates = fingerprint([ranks(column) for column in dataset.covariates])
    settings = "ladder", options.effort, n_rungs, covariates
    checkpoint = Checkpoint.open(options, dataset_fingerprint(dataset, settings))
    rng = np.random.default_rng(child_seed(checkpoint.seed, "rows"))
    with computing(workers.n_jobs), progress_bar(1, show=workers.show_progress) as advance:
        trainer = Trainer(options, checkpoint, advance, started)
        runner = Runner(workers.n_jobs, lambda label, _: trainer.show(label, 0))
        with one_blas_thread():
            table, notes = prepared(dataset, null, options.device, runner, rng)
        checkpoint.confirm_split(table.split.parts)
        climber = _Climber(table, trainer, runner, rng)
        rungs, remainder = climber.climb(n_rungs)
    if not climber.networks.is_affordable:
        notes.append(
            "The table is too wide for networks, so only regression and counting were used."
        )
    measurements = frozenset(table.predictions.measurements)
    return Ladder(rungs, remainder, table.split, measurements, notes, trainer.records)


@dataclass
class _Steps:
    """A rung as it is being built."""

    model: Model
    gain: float  # on the stopping rows
    credits: Floats  # by source: its part in what the rung has added to that
    methods: dict[str, None] = field(default_factory=dict)


class _Climber:
    def __init__(
        self, table: Table, trainer: Trainer, runner: Runner, rng: np.random.Generator
    ) -> None:
        self.table, self._runner, self._effort = table, runner, trainer.options.effort
        self.chooser, self.networks = Chooser(table), NetworkFitter(table, trainer)
        self.counter = Counter(table, self.chooser.judge, rng)
        self._classes, self._scoring = Classes(table, rng), table.rows(SCORING)
        # Past this, only the regression and the terms that have been found are still fitted.
        self._deadline = trainer.started + 0.5 * trainer.options.seconds
        self._teacher: Model | None = None
        self._most_members = len(table.sources) - (not table.sample.has_target)

    def climb(self, n_rungs: int | None) -> tuple[list[Rung], Gain]:
        below, steps = self._main_effects()
        terms, counted = self.counter.discover(
            steps.model, self._runner, self._effort, self._deadline
        )
        self._count(steps, [term for term in terms if len(term.members) == 1])
        self._teacher = self._from_mixtures(counted)
        if self._teacher is not None:
            self._train(steps, Design(f"{self._name(1)}, taught", 1, until=0.55), self._teacher)
        if self._most_members == 1:  # Then even an unrestricted model is of this order.
            self._take(
                steps, self._unrestricted(steps.model, counted), "network", steps.credits + 1
            )
        pairs = self.counter.leading_pairs(below, self._runner)
        rungs, model = [self._rung(below, steps, pairs)], steps.model
        highest = max([MOST_MEMBERS, *(len(term.members) for term in terms)])
        for size in range(2, (n_rungs or min(highest, self._most_members)) + 1):
            own = {term: gain for term, gain in terms.items() if len(term.members) == size}
            steps = self._higher_order(model, size, list(own), "network" in rungs[-1].methods)
            rungs.append(self._rung(model, steps, sorted(own, key=own.__getitem__, reverse=True)))
            model = steps.model
        while n_rungs is None and len(rungs) > ALWAYS_TRIED and not rungs[-1].methods:
            rungs.pop()
        best = model if self._most_members == 1 else self._unrestricted(model, counted)
        return rungs, self._gain(model, best)

    def _main_effects(self) -> tuple[Model, _Steps]:
        """The model of the covariates alone, and the first rung but for its counted terms."""
        table, chooser = self.table, self.chooser
        with one_blas_thread():
            plain = table.model_from(table.predictions.from_covariates(self._runner))
            regressed = table.model_from(table.predictions.from_main_effects(self._runner))
        below, regressed = plain, chooser.better(plain, regressed, table.predictions.proven)
        if table.has_covariates and table.predictions.measurements & plain.keys():
            # A regression leaves out how the covariates change a measurement's spread and shape.
            below, shaped = (
                chooser.better(model, self.networks.fitted(Design(name, 0, 0.15), model)[0])
                for name, model in (("covariates", plain), ("covariates again", regressed))
            )
            regressed = {at: (below if regressed[at] is plain[at] else shaped)[at] for at in plain}
        steps = self._start(below)
        self._take(steps, regressed, "regression", table.predictions.source_shares())
        self._train(steps, Design(self._name(1), 1, until=0.2))
        return below, steps

    def _from_mixtures(self, counted: Model) -> Model | None:
        """An unrestricted network that starts from mixtures, if those do better than counting."""
        chooser, classes, networks = self.chooser, self._classes, self.networks
        is_worth_trying = classes.can_help and networks.is_affordable
        if (
            not is_worth_trying
            or time.monotonic() > self._deadline
            or self.counter.is_solved(counted)
        ):
            return None
        timed, hidden = classes.of_times(), classes.hidden()
        starts = [hidden] if timed is None else [timed, hidden]
        if not any(chooser.is_better(counted, networks.with_mixture(counted, s)) for s in starts):
            return None
        # Expectation-maximisation ends in a local optimum, and a mean of several is better.
        starts += [classes.hidden() for _ in range(N_MIXTURES - 1) if timed is None]
        designs = (
            Design(f"mixture {at + 1}", None, 0.45, effort=0.25) for at in range(len(starts))
        )
        model, *others = map(partial(networks.with_mixture, counted), starts, designs)
        for other in others:
            model = chooser.extended(model, other)
        trained = networks.fitted(Design("unrestricted", None, 0.5, effort=0.5, speed=0.3), model)[
            0
        ]
        return chooser.better(counted, chooser.extended(model, trained))

    def _higher_order(
        self, model: Model, size: int, terms: list[Term], follows_gain: bool
    ) -> _Steps:
        steps = self._start(model)
        if size > self._most_members:
            return steps
        before, until = steps.gain, 0.65 + 0.05 * min(size, MOST_MEMBERS)
        self._count(steps, terms)
        is_counted = steps.gain - before > MATERIAL_SHARE * abs(steps.gain)
        barred = self._barred(terms if steps.methods else [])
        if self.counter.is_solved({at: own for at, own in steps.model.items() if at not in barred}):
            return steps
        if is_counted:  # Large terms change the best values of the main effects.
            refitted = self.networks.fitted(
                Design(f"{self._name(size)}, main effects", 1, until, barred), steps.model
            )[0]
            self._take(
                steps, self.chooser.extended(steps.model, refitted), "counting", steps.credits
            )
        if size > ALWAYS_TRIED and (size > MOST_MEMBERS or not (is_counted or follows_gain)):
            return steps
        # Long products have heavy tails, and need a lower rate.
        effort, speed = 1 if size == 2 else 0.4, (size - 1) ** -1.5
        design = Design(self._name(size), size, until, barred, effort, speed)
        if self._teacher is not None:
            before, ceiling = steps.gain, self.chooser.gains(self._teacher).sum()
            if ceiling > before:
                self._train(steps, replace(design, name=f"{design.name}, taught"), self._teacher)
            if steps.gain - before < CAUGHT_UP * (ceiling - before):
                return steps
        self._train(steps, design)
        return steps

    def _barred(self, terms: list[Term]) -> frozenset[int]:
        """The responses that a higher rung's network may not help, given its counted terms.

        With measurements the lower orders are only approximate, and products of dependent variables
        can mend them. So counting must have shown the order, and for a measurement, in a term of
        its own. A near-copy's gain is pairwise.
        """
        table, measurements = self.table, self.table.predictions.measurements
        if measurements and not terms:
            return frozenset(table.responses)
        copies = {*table.sample.sources} - {*table.sources}
        return frozenset(copies | (measurements - {at for term in terms for at in term.variables}))

    def _unrestricted(self, model: Model, counted: Model) -> Model:
        chooser = self.chooser
        model = chooser.extended(model, counted)  # With any terms above the last rung.
        if self._teacher is not None:
            return chooser.extended(model, self._teacher)
        if self.counter.is_solved(model):
            return model
        return chooser.extended(
            model, self.networks.fitted(Design("unrestricted", None, 0.97), model)[0]
        )

    def _name(self, size: int) -> str:
        return f"order {size + (not self.table.sample.has_target)}"

    def _start(self, model: Model) -> _Steps:
        return _Steps(
            model, float(self.chooser.gains(model).sum()), np.zeros(len(self.table.sample.sources))
        )

    def _take(self, steps: _Steps, model: Model, method: str, source_shares: Floats) -> None:
        if differ(model, steps.model):
            gain = float(self.chooser.gains(model).sum())
            steps.credits = steps.credits + max(gain - steps.gain, 1e-9) * _normalised(
                source_shares
            )
            steps.model, steps.gain, steps.methods[method] = model, gain, None

    def _count(self, steps: _Steps, terms: list[Term]) -> None:
        model, shares = dict(steps.model), np.zeros(len(self.table.sample.sources))
        for term in terms:
            if (fit := self.counter.fitted(term, model[term.response])) is not None:
                model[term.response], gain = fit
                shares[list(term.members)] += gain / len(term.members)
        self._take(steps, self.chooser.extended(steps.model, model), "counting", shares)

    def _train(self, steps: _Steps, design: Design, teacher: Model | None = None) -> None:
        model, shares = self.networks.fitted(design, steps.model, teacher)
        self._take(steps, self.chooser.extended(steps.model, model), "network", shares)

    def _rung(self, below: Model, steps: _Steps, terms: list[Term]) -> Rung:
        """`terms` are the strongest first."""
        responses_by_set: dict[tuple[int, ...], Model] = defaultdict(dict)
        has_target = self.table.sample.has_target
        sets = [tuple(sorted(term.members if has_target else term.variables)) for term in terms]
        for variables in list(dict.fromkeys(sets))[: N_NAMED * bool(steps.methods)]:
            for at in list(below) if has_target else variables:
                term = Term(at, tuple(other for other in variables if other != at))
                is_allowed = {*term.members} <= {*self.table.sources}
                if is_allowed and (fit := self.counter.fitted(term, below[at])) is not None:
                    responses_by_set[variables][at] = fit[0]
        return Rung(
            self._gain(below, steps.model),
            tuple(steps.methods),
            _normalised(steps.credits),
            {names: self._gain(below, below | some) for names, some in responses_by_set.items()},
        )

    def _gain(self, below: Model, model: Model) -> Gain:
        rows = self.table.split.rows(SCORING)
        gain = Gain.none(len(model), self.table.split.units[rows])
        for place, (at, response) in enumerate(model.items()):
            if response is not below[at]:
                rises = row_gains(response, self._scoring) - row_gains(below[at], self._scoring)
                gain = gain.adding(
                    place, rises[:, 0], self.table.sample.variables[at].is_present[rows]
                )
        return gain


def _normalised(shares: Floats) -> Floats:
    shares = shares.clip(0)
    return shares / shares.sum() if shares.any() else shares
