"""The MMI decomposition from any estimator's entropies, with a test on surrogates."""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload
from infolevels.analyses.analysis import Analysis
from infolevels.analyses.pid import budgets
from infolevels.analyses.pid.estimates import (
    MAX_BIAS_OF_DEPENDENT_ROWS,
    Estimates,
    Evidence,
    atoms_of,
    weaker_unique,
)
from infolevels.analyses.pid.half_samples import HalfSamples, excess
from infolevels.analyses.pid.residuals import target_features
from infolevels.data.dataset import MIN_ROWS
from infolevels.data.rows import Rows
from infolevels.estimators.base import SUBSETS_AT_ONCE, Estimator
from infolevels.estimators.encoding import Encoding
from infolevels.inference.halves import Evaluate
from infolevels.inference.infer import infer
from infolevels.inference.resampler import TOO_MANY_TO_REARRANGE
from infolevels.inference.significance import NullTest
from infolevels.inference.statistic import Statistic


def estimates_from_entropies(
    analysis: Analysis, pairs: Ints, *, is_tested: bool, has_real_rows: bool
) -> Estimates:
    """The rows that stand in for a covariance matrix are no sample, and are not halved."""
    estimator, rows = analysis.estimator, analysis.encoding.rows
    charge = 2 * len(pairs) * estimator.charges.lone_subset(2)
    halves, is_dependent = HalfSamples.none(rows), False
    if estimator.is_corrected and has_real_rows:
        units = analysis.resampler.design.units
        halves = HalfSamples.deal(rows, units, budgets.n_lots(charge), analysis.rng)
        is_dependent = units is not None

    work = Workload.charged(1 + len(halves), charge)
    with analysis.workers.running(work.seconds) as runner:
        sampled = _on_samples(estimator, halves, pairs, work, runner)
    found, n_rows = sampled[..., :3], sampled[..., 3]
    whole = found[:, 0].copy()
    if not analysis.exact:
        needed = len(rows.by_stratum()) * estimator.rows_needed(2)
        whole[n_rows[:, 0] < max(MIN_ROWS, needed)] = np.nan
    bias = excess(whole, found[:, 1:], n_rows[:, 1:]) * is_dependent
    atoms = atoms_of(whole - bias, whole, weaker_unique(found, found[..., :2].max(axis=2), n_rows))
    atoms[np.isnan(whole[:, 2]) | (bias[:, 2] > MAX_BIAS_OF_DEPENDENT_ROWS)] = np.nan

    evidence, test, is_resolved = None, None, ~np.isnan(atoms[:, 0])
    notes = [estimator.model_note, TOO_MANY_TO_REARRANGE * (is_tested and not rows.can_expand)]
    if is_tested and rows.can_expand and is_resolved.any():
        statistic = _LargestScores(estimator, pairs[is_resolved], charge)
        test = infer(statistic, analysis.resampler, n_resamples=analysis.n_resamples).test
        assert test is not None
        evidence = _evidence(analysis.encoding, test, whole, n_rows[:, 0])
    return Estimates(
        atoms=atoms,
        n_rows=n_rows[:, 0],
        evidence=evidence,
        n_halves=len(halves),
        n_surrogates=0 if test is None else len(test.surrogates),
        can_reject=test is None or test.can_reject(),
        notes=tuple(filter(None, notes)),
    )


def pair_informations(estimator: Estimator, pairs: Ints) -> Floats:
    """By pair: I(y; a), I(y; b) and I(y; a, b) on its complete rows, and how many those are.

    A model that does not fit can make a pair tell far less than one of its sources. It is then
    taken to tell as much, less what chance can take off.
    """
    found = _estimated(estimator, pairs)
    chance = estimator.n_states[-1] / found[:, 3].clip(1)
    found[:, 2] = np.maximum(found[:, 2], found[:, :2].max(axis=1) - chance)
    return found


def _estimated(estimator: Estimator, pairs: Ints) -> Floats:
    batches = np.array_split(pairs, 1 + len(pairs) // SUBSETS_AT_ONCE)
    if estimator.has_gaps:
        return np.vstack([_on_complete_rows(estimator, some) for some in batches])
    of_target = estimator.base_entropy()

    def told(subsets: Ints) -> Floats:
        joint = estimator.entropies(estimator.with_target(subsets))
        return of_target + estimator.entropies(subsets) - joint

    sources, places = np.unique(pairs, return_inverse=True)
    alone = told(sources[:, None])[places].reshape(pairs.shape)
    together = np.concatenate([told(some) for some in batches])
    return np.column_stack([alone, together, np.full(len(pairs), estimator.rows.total)])


def _on_complete_rows(estimator: Estimator, pairs: Ints) -> Floats:
    found = estimator.subset_entropies(estimator.with_target(pairs))
    of_sources = np.column_stack([found.alone[:, :2], found.without[:, 2]])
    with_target = np.column_stack([found.without[:, [1, 0]], found.joint])
    return np.column_stack([found.alone[:, 2:] + of_sources - with_target, found.n_rows])


def _on_samples(
    estimator: Estimator, halves: HalfSamples, pairs: Ints, work: Workload, runner: Runner
) -> Floats:
    """By [pair, sample, ...], with the whole table first."""

    def on_sample(at: int) -> Floats:
        if at and not (rows := halves.half(at - 1)).total:
            return np.zeros((len(pairs), 4))
        return pair_informations(estimator.with_rows(rows) if at else estimator, pairs)

    def task(start: int, stop: int) -> Floats:
        return np.array([on_sample(at) for at in range(start, stop)])

    return runner.concatenate("Decomposing", task, work).swapaxes(0, 1)


class _LargestScores(Statistic):
    """The most that any source adds to another, and the most that any pair tells, times the rows.

    MMI's synergy is the less of what each source adds, so it is 0 if either adds nothing. What a
    useless source adds by chance hardly depends on how much the other tells. So tables in which
    none tells anything give its distribution, as long as *both* additions of each pair compete.
    """

    def __init__(self, estimator: Estimator, pairs: Ints, charge: float) -> None:
        self._estimator, self._pairs, self.charge = estimator, pairs, charge
        self.values, self.n_columns = self._largest(estimator), np.array([2, 2])

    def evaluator(self, rng: np.random.Generator) -> Evaluate:
        def evaluate(rows: Rows) -> Floats:
            return self._largest(self._estimator.for_resample(rows))[None, None]

        return evaluate

    def _largest(self, estimator: Estimator) -> Floats:
        first, second, joint, n_rows = pair_informations(estimator, self._pairs).T
        return np.fmax.reduce(n_rows * [joint - np.minimum(first, second), joint], axis=1)


def _evidence(encoding: Encoding, test: NullTest, informations: Floats, n_rows: Floats) -> Evidence:
    joint = informations[:, 2]
    claimed = np.array([joint - informations[:, :2].max(axis=1), joint])
    p_values = [
        NullTest(n_rows * values, test.surrogates[:, [at]]).p_values()
        for at, values in enumerate(claimed)
    ]
    # A score statistic is N r², where the information is -ln(1 - r²) / 2. Its bias is put back.
    n_contrasts = max(1, target_features(encoding).shape[1] - encoding.has_classes)
    freedom = len(encoding.rows.by_stratum()) * n_contrasts * np.array([[1], [2]])
    ratios = 1 - n_rows * np.expm1(-2 * claimed) / freedom
    return Evidence(np.array(p_values), ratios)
