"""The local differences at each time, from any estimator."""

from dataclasses import dataclass, field, replace

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats
from infolevels._core.errors import InputError
from infolevels._core.runner import INLINE
from infolevels._core.workload import Workload
from infolevels.analyses.analysis import Analysis
from infolevels.data.covariates import with_quantile_cells
from infolevels.data.dataset import MIN_ROWS, Dataset, take_rows
from infolevels.estimators.gains import compute_gains
from infolevels.estimators.identities import first_order, local_differences
from infolevels.estimators.plan import plan_estimate
from infolevels.inference.gaps.evening import evened
from infolevels.inference.over_time.contrasts import Trials

SECONDS_PER_TIME = 0.01  # for the progress bar


@dataclass(frozen=True)
class Estimate:
    """At one time. The arrays are by order."""

    values: Floats  # in nats
    n_resolved: int = 0
    is_sampled: bool = False
    is_evened: bool = False
    problem: str = ""  # what the estimator had against these rows
    part: Analysis | None = field(default=None, repr=False)


def estimates_over_time(whole: Analysis, trials: Trials, top: int, seed: int) -> list[Estimate]:
    """Every time has the same seed, so that sampled subsets add no noise between times."""

    def task(start: int, stop: int) -> list[Estimate]:
        return [_at(whole, trials, time, top, seed) for time in range(start, stop)]

    work = Workload(trials.n_times, SECONDS_PER_TIME * trials.n_times)
    with whole.workers.running(work.seconds) as runner:
        # Each is mostly Python, which threads would only slow.
        found = [e for part in runner.one_at_a_time().map("Estimating", task, work) for e in part]
    problems = [estimate.problem for estimate in found if estimate.problem]
    if problems and not any(estimate.part for estimate in found):
        raise InputError(problems[0])
    return found


def _at(whole: Analysis, trials: Trials, time: int, top: int, seed: int) -> Estimate:
    n_variables, has_target = len(whole.dataset.columns), whole.dataset.target is not None
    first, rows = first_order(has_target), trials.rows_at(time)
    unknown = np.full(top - first + 1, np.nan)
    if len(rows) < (MIN_ROWS if whole.withholds_unresolved else 2):
        return Estimate(unknown)
    taken = replace(take_rows(whole.dataset, rows), groups=None, times=None, notes=())
    dataset = evened(taken, null="permute", complete_rows=False)
    is_evened = bool(dataset.notes)
    enough = min(MIN_ROWS, len(rows) / 4)
    filled = [column for column in dataset.columns if len(rows) - column.n_gaps >= enough]
    varying = tuple(column for column in filled if column.n_states > 1)
    n_known = max(0, min(top, len(filled)) - first + 1)
    if len(varying) < first or (dataset.target is not None and dataset.target.n_states < 2):
        unknown[:n_known] = 0
        return Estimate(unknown, n_known * (len(rows) >= MIN_ROWS))
    dataset = with_quantile_cells(replace(dataset, columns=varying))
    part = whole.of(dataset, {"rng": seed})
    try:
        gains, n_resolved, is_sampled = _gains(part, min(top, len(varying)), seed)
    except InputError as error:
        return Estimate(unknown, problem=str(error))
    if len(gains) == len(varying) - first + 1:  # A larger subset only adds constants.
        gains = np.pad(gains, (0, n_known - len(gains)))
        n_resolved = n_known if n_resolved == len(varying) - first + 1 else n_resolved
    gains = _among_constants(gains, dataset, len(filled))
    unknown[: len(gains)] = local_differences(gains, n_variables, has_target)
    problem = str(part.encoding.infinite or "")
    return Estimate(unknown, n_resolved, is_sampled, is_evened, problem, part)


def _gains(part: Analysis, top: int, seed: int) -> tuple[Floats, int, bool]:
    """The mean gains that can be given, how many are resolved, and whether any is sampled."""
    estimator, encoding = part.estimator, part.encoding
    finite = top if encoding.infinite is None else min(top, encoding.infinite.order - 1)
    quiet = replace(part.workers, show_progress=False, n_jobs=1, cluster=None)
    resolved = min(finite, estimator.resolution(encoding.binned, top, quiet).highest_order)
    if part.withholds_unresolved:
        top = resolved
    elif not encoding.rows.is_discrete:
        top = finite
    if top < estimator.first_order:
        return np.zeros(0), 0, False
    plan = plan_estimate(estimator.charges, top, part.options["exhaustive"])
    gains = compute_gains(estimator, plan, INLINE, seed).mean
    return gains, max(0, resolved - estimator.first_order + 1), plan.n_rounds > 0


def _among_constants(gains: Floats, dataset: Dataset, n_columns: int) -> Floats:
    """From the mean gains of the columns that vary, those of all `n_columns`.

    Leaving out a unit while it is silent would change the scale from one time to the next. A gain
    is 0 unless its own variables vary, and is then given just those others that vary.
    """
    n_varying, n_own = len(dataset.columns), first_order(dataset.target is not None)
    given, varying = np.ogrid[: len(gains), : len(gains)]
    ways = special.comb(n_varying - n_own, varying) * special.comb(
        n_columns - n_varying, given - varying
    )
    chances = ways / special.comb(n_columns - n_own, given)
    share = special.comb(n_varying, n_own) / special.comb(n_columns, n_own)
    is_unknown = np.logical_or.accumulate(np.isnan(gains))
    return np.where(is_unknown, np.nan, share * chances @ np.nan_to_num(gains))
