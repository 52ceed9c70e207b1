"""Find the interactions that gradient descent would not, by counting the fitting rows.

A long parity or a code shows nothing until all of its variables are seen together. The search goes
up the orders on what the main effects and the terms so far leave unexplained. A term is kept only
if it gains on the stopping rows. `counted_terms` defines terms.
"""

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from infolevels._core.runner import Runner
from infolevels.inference.holdout import FITTING, STOPPING
from infolevels.inference.order_tests.search import Term
from infolevels.inference.term_search import TermSearch
from infolevels.neural.bins import Bins
from infolevels.neural.counted_terms import CountedTerms, HalfTable, Pooling
from infolevels.neural.main_effects import MainEffects
from infolevels.neural.training_data import TrainingData

N_BINS = 4  # For continuous variables. Finer ones would leave too few rows that coincide.
# Limits on memory: rows × predicted bins, and the entries of all terms' factors.
MAX_RESIDUALS, MAX_ENTRIES = 2**25, 2**26
MAX_STOPPING_ROWS = 4096
# The search ends with so many terms, times the effort. Each costs some hundredths of a second.
FEWEST_TERMS, MOST_TERMS = 8, 2048
# Of the search's usual budget, since the networks search too.
SEARCH_EFFORT = 0.25
# The standard errors of a held-out gain that chance does not reach in the terms that are tried.
MIN_Z = 4.0
MAX_FAILURES = 4  # In a row. Then the rest of an order's candidates are taken for noise too.
# A term's neighbour is tried if it scores this share of the term's own score.
NEIGHBOUR_SHARE = 0.5
NEIGHBOUR_ROWS = 4e8  # Subsets × rows: a few seconds.
# Terms that predict this share of the entropy leave the networks little to search for.
SOLVED = 0.9
POOLINGS = [Pooling(*each) for each in itertools.product((1, 2), (0, 0.5, 1))]


@dataclass(frozen=True)
class Counted:
    terms: CountedTerms | None = None
    is_solved: bool = False


def count_terms(
    data: TrainingData,
    main_effects: MainEffects | None,
    *,
    effort: float,
    runner: Runner,
    rng: np.random.Generator,
    is_late: Callable[[], bool],
) -> Counted:
    return _Search(data, main_effects, effort, rng, is_late).run(runner)


class _Rows:
    """Some rows' bins, and their log-probabilities without any terms, as [row, target, bin]."""

    def __init__(
        self, values: Tensor, bins: Bins, targets: Tensor, main_effects: MainEffects | None
    ) -> None:
        self.codes = bins.of(values)
        self.observed = self.codes[:, targets]
        self.present = self.observed < bins.most
        self.observed.clamp_(max=bins.most - 1)
        self.slots = torch.arange(len(targets)).expand(len(values), -1)
        self.base = bins.marginals[targets].log().expand(len(values), -1, -1)
        if main_effects is not None:
            self.base = main_effects.bin_probabilities(values, bins).log()

    def sums(self, terms: CountedTerms, slots: slice = slice(None)) -> tuple[Tensor, Tensor]:
        """With everything visible."""
        return terms.sums(self.codes, self.codes >= 0, self.slots[:, slots])

    def gains(self, evidence: Tensor, slots: slice = slice(None)) -> Tensor:
        """[row, slot]"""
        base, observed = self.base[:, slots], self.observed[:, slots, None]
        rises = (base + evidence).log_softmax(-1).gather(2, observed) - base.gather(2, observed)
        return torch.where(self.present[:, slots], rises[..., 0], 0)


class _Search:
    def __init__(
        self,
        data: TrainingData,
        main_effects: MainEffects | None,
        effort: float,
        rng: np.random.Generator,
        is_late: Callable[[], bool],
    ) -> None:
        self.data, self.effort, self.rng, self.is_late = data, effort, rng, is_late
        self.bins = bins = Bins(data.variables, N_BINS)
        n_rows = max(MAX_STOPPING_ROWS, MAX_RESIDUALS // (len(data.targets) * bins.most))
        fitting = data.evenly_spaced(FITTING, n_rows)
        self.fitting, self.stopping = (
            _Rows(values, bins, torch.as_tensor(data.targets), main_effects)
            for values in (
                fitting[rng.permutation(len(fitting))],
                data.evenly_spaced(STOPPING, MAX_STOPPING_ROWS),
            )
        )
        # A gap is one more state of its variable.
        self.codes = np.minimum(self.fitting.codes.numpy(), bins.sizes).T.astype(np.int8, order="C")
        self.kept: dict[frozenset[int], tuple[float, HalfTable]] = {}
        self.tried: set[frozenset[int]] = set()
        self.n_neighbours = int(effort * NEIGHBOUR_ROWS / len(fitting))

    def run(self, runner: Runner) -> Counted:
        counted, search = Counted(), self._search(None)
        n_rows, to_beat = self.codes.shape[1], dict[int, float]()
        for size in range(2, self.data.n_sources + self.data.has_target):
            # Beyond this, a half would have more patterns than there are rows.
            is_too_large = np.log(np.sort(self.bins.sizes)[: size + 1]).sum() > 2 * np.log(n_rows)
            if counted.is_solved or is_too_large or self._must_stop() or not search.can_show(size):
                break
            n_before = len(self.kept)
            leaders = search.best(size, runner, self.rng, SEARCH_EFFORT * self.effort)
            # What main effects miss in real data shows at every size, ever more faintly.
            rising = [term for term, z in leaders.items() if z > to_beat.get(term.response, 0)]
            self._spread(search, self._keep_good(search, rising))
            for term in reversed(rising):
                to_beat[term.response] = leaders[term]
            if len(self.kept) > n_before:
                counted, to_beat = self._pooled(), {}
                search = search if counted.is_solved else self._search(counted.terms)
        return counted

    def _must_stop(self) -> bool:
        n_entries = sum(table.n_entries for _, table in self.kept.values())
        return (
            len(self.kept) >= max(FEWEST_TERMS, self.effort * MOST_TERMS)
            or n_entries >= MAX_ENTRIES
            or self.is_late()
        )

    def _search(self, terms: CountedTerms | None) -> TermSearch:
        rows, logits = self.fitting, self.fitting.base
        if terms is not None:
            logits = logits + terms.pooling.pooled(*rows.sums(terms))
        residuals = (-logits.softmax(-1)).scatter_add_(
            2, rows.observed[..., None], torch.ones(*rows.observed.shape, 1)
        ) * rows.present[..., None]
        by_response = {
            target: residuals[:, slot, 1 : max(2, self.bins.sizes[target])].numpy()
            for slot, target in enumerate(self.data.targets.tolist())
        }
        return TermSearch(self.codes, by_response, range(self.data.n_sources))

    def _keep_good(self, search: TermSearch, candidates: Iterable[Term]) -> list[Term]:
        """Returns those that are kept, now or from before, without their idle members."""
        good, n_failures = [], 0
        for candidate in candidates:
            if n_failures == MAX_FAILURES or self._must_stop():
                break
            is_new = frozenset(candidate.variables) not in self.tried
            term = search.narrowed(candidate) if is_new else candidate
            if (subset := frozenset(term.variables)) not in self.tried:
                self.tried.add(subset)
                n_failures = 0 if self._keep_if_it_gains(term) else n_failures + 1
            if subset in self.kept:
                good.append(term)
        return good

    def _keep_if_it_gains(self, term: Term) -> bool:
        if len(term.members) < 2:
            return False
        table = HalfTable.counted(sorted(term.variables), self.codes, self.bins.sizes)
        if table is None:
            return False
        slot = term.response - int(self.data.targets[0])
        own, alone = slice(slot, slot + 1), CountedTerms([table], self.bins, self.data.targets)
        gains = self.stopping.gains(self.stopping.sums(alone, own)[0], own)
        if is_good := bool(gains.mean() > MIN_Z * gains.std() / math.sqrt(len(gains))):
            self.kept[frozenset(term.variables)] = float(gains.mean()), table
        return is_good

    def _spread(self, search: TermSearch, seeds: list[Term]) -> None:
        """Try each term with one member exchanged, and so on from those that are as good.

        In a code, every subset of the right size is a term, and a context may hold only one.
        """
        seen, sources = set(seeds), range(self.data.n_sources)
        while seeds and self.n_neighbours > 0 and not self._must_stop():
            term = seeds.pop()
            neighbours = {
                Term(term.response, tuple(sorted({*term.members, new} - {old})))
                for old in term.members
                for new in sources
                if new not in term.variables
            } - seen
            seen |= neighbours
            fresh = [
                each for each in sorted(neighbours) if frozenset(each.variables) not in self.tried
            ]
            if fresh := fresh[: self.n_neighbours]:
                self.n_neighbours -= len(fresh)
                own, *scores = search.scores(term.response, [t.members for t in (term, *fresh)])
                rivals = [
                    t for t, s in zip(fresh, scores, strict=True) if s > NEIGHBOUR_SHARE * own
                ]
                seeds += self._keep_good(search, rivals)
            seeds += [
                t for t in sorted(neighbours - {*fresh}) if frozenset(t.variables) in self.kept
            ]

    def _pooled(self) -> Counted:
        """All the terms, pooled in the way that is best on the stopping rows."""
        ranked = sorted(self.kept.values(), key=lambda kept: -kept[0])
        terms = CountedTerms([table for _, table in ranked], self.bins, self.data.targets)
        rows, (sums, counts) = self.stopping, self.stopping.sums(terms)
        gains = {each: float(rows.gains(each.pooled(sums, counts)).sum()) for each in POOLINGS}
        terms.pooling = max(gains, key=gains.__getitem__)
        left = -(rows.base.gather(2, rows.observed[..., None])[..., 0] * rows.present).sum()
        is_discrete = not self.bins.is_continuous[terms.targets].any()
        return Counted(terms, is_discrete and gains[terms.pooling] > SOLVED * float(left))
