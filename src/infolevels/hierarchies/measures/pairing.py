"""Which level of one hierarchy goes with which of the other.

Levels are paired in order, so that the sum of their adjusted mutual informations is greatest. Every
level of the shallower hierarchy gets a partner, unless it clearly displaces other levels from
theirs. A level that merely disagrees stays, or the two would always be found to agree.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._kernels import partitions
from infolevels.hierarchies.measures.information import log_table
from infolevels.hierarchies.measures.levels import LevelAgreement, Levels

# Another pairing is clearly better if it leaves this share of its levels' disagreement, and chance
# would give its best pair about once in e^7, or a thousand, times.
CLEARLY_LESS, MIN_EVIDENCE_NATS = 0.5, 7
# The allowance for choosing is a mean over relabellings, to this standard error in the AHMI.
ALLOWANCE_ERROR, MIN_RELABELLINGS, MAX_RELABELLINGS = 0.001, 20, 4000
# One relabelling of so many elements is as precise as many of fewer.
MAX_RELABELLED_ELEMENTS = 2_000_000


@dataclass(frozen=True)
class Pairing:
    levels: tuple[Levels, Levels]
    pairs: Ints  # as positions among those levels
    agreement: LevelAgreement

    @classmethod
    def of(cls, a: Levels, b: Levels, logs: Floats | None = None) -> "Pairing":
        """Each must have a level."""
        agreement = LevelAgreement.of(a, b, logs)
        return cls((a, b), _chosen(agreement), agreement)

    @property
    def numbers(self) -> list[tuple[int, int]]:
        a, b = self.levels
        return [(int(a.numbers[i]), int(b.numbers[j])) for i, j in self.pairs]

    @property
    def left_over(self) -> tuple[list[int], list[int]]:
        a, b = (
            np.delete(own.numbers, at) for own, at in zip(self.levels, self.pairs.T, strict=True)
        )
        return a.tolist(), b.tolist()

    def hvi(self) -> float:
        return self.agreement.hvi(self.pairs)

    def allowance(self) -> float:
        """The mean AHMI that unrelated hierarchies of these shapes get by choosing their pairs.

        With equal numbers of levels there is one pairing, which chance hardly ever overturns.
        """
        if len(self.levels[0]) == len(self.levels[1]):
            return 0.0
        # A fixed seed, and an order that only the shapes decide, make this a function of those.
        draw, rng = self._relabelling(), np.random.default_rng(0)
        most = np.clip(MAX_RELABELLED_ELEMENTS // self.agreement.n_elements, 2, MAX_RELABELLINGS)
        values = draw(min(MIN_RELABELLINGS, most), rng)
        while len(values) < most and values.std() > ALLOWANCE_ERROR * len(values) ** 0.5:
            values = np.append(values, draw(min(len(values), most - len(values)), rng))
        return max(0.0, float(np.mean(values)))

    def relabelled_scores(self, n: int, rng: np.random.Generator) -> tuple[float, Floats]:
        """Its AHMI before the allowance, and those of `n` relabellings, each paired anew."""
        return float(self.agreement.ahmi(self.pairs)), self._relabelling()(n, rng)

    def _relabelling(self) -> Callable[[int, np.random.Generator], Floats]:
        shapes = sorted((own.by_shape() for own in self.levels), key=lambda s: (len(s[1]), s[0]))
        a, b = (Levels(labels, np.arange(len(labels))) for _, labels in shapes)
        logs = log_table(n := a.labels.shape[1])
        expected = partitions.expected_information(a.block_sizes, b.block_sizes, logs)

        def draw(n_draws: int, rng: np.random.Generator) -> Floats:
            shuffled = (a.labels.take(rng.permutation(n), axis=1) for _ in range(n_draws))
            reach = len(a) + len(b)
            joint = np.array(
                [partitions.joint_entropies(own, b.labels, logs, reach) for own in shuffled]
            )
            agreement = LevelAgreement(joint, expected, n)
            values = agreement.ahmi(
                np.array([partitions.best_pairs(own, len(a)) for own in agreement.ami])
            )
            for at in np.flatnonzero(_may_leave_levels_over(agreement)):
                own = LevelAgreement(joint[at], expected, n)
                values[at] = own.ahmi(_chosen(own))
            return values

        return draw


def _may_leave_levels_over(agreement: LevelAgreement) -> Flags:
    has_evidence = agreement.evidence.max(axis=(-2, -1)) >= MIN_EVIDENCE_NATS
    return has_evidence & (agreement.ami.max(axis=(-2, -1)) > 1 - CLEARLY_LESS)


def _chosen(agreement: LevelAgreement) -> Ints:
    n_pairs = min(agreement.ami.shape)
    pairs = partitions.best_pairs(agreement.ami, n_pairs)
    for fewer in range(n_pairs - 1, 0, -1) if _may_leave_levels_over(agreement) else ():
        other = partitions.best_pairs(agreement.ami, fewer)
        pairs = other if _is_clearly_better(agreement, other, pairs) else pairs
    return pairs


def _is_clearly_better(agreement: LevelAgreement, pairs: Ints, former: Ints) -> bool:
    """Each of `pairs` is set against the better of the `former` pairs that its levels were in."""
    shares_a_level = (pairs[:, None] == former).any(axis=2)
    before = 1 - np.where(shares_a_level, agreement.ami[*former.T], 0).max(axis=1)
    return bool(
        np.sum(1 - agreement.ami[*pairs.T]) < CLEARLY_LESS * before.sum()
        and agreement.evidence[*pairs.T].max() >= MIN_EVIDENCE_NATS
    )
