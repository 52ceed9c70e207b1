"""The screen of pairs that have neither a target nor covariates. Their test is the plain G-test."""

import numpy as np
from scipy import special

from infolevels._core.arrays import Ints
from infolevels._core.runner import Runner
from infolevels.analyses.scan.exhaustive import Exhaustive
from infolevels.analyses.scan.spacing import Spacing
from infolevels.data.columns import GAP, Column
from infolevels.data.dataset import Dataset
from infolevels.estimators.counting.estimator import Counting
from infolevels.estimators.encoding import Settings, as_codes
from infolevels.estimators.scores import CONNECTED
from infolevels.inference.interactions.table import ScanTable

# Drawing a share of two columns' cells at random leaves (1 - share)⁴ of their G. So with up to this
# many gaps, a pair keeps over half.
MAX_GAP_SHARE, KEPT_SHARE = 0.15, 0.5
N_SPARE = 40


def has_plain_pairs(table: ScanTable, order: int) -> bool:
    has_covariates = bool(table.covariates.plain) or table.covariates.strata.any()
    is_plain = order == 2 and table.target is None and not has_covariates
    return is_plain and table.gap_shares.max() <= MAX_GAP_SHARE


class PlainPairs:
    """Gaps are filled at random, so that the bitmaps of the estimator can count every pair."""

    def __init__(self, table: ScanTable, spacing: Spacing, device: str | None) -> None:
        codes, rng = table.cells(range(table.n_variables)), np.random.default_rng(table.seed)
        columns = []
        for at, own in enumerate(codes):
            gaps = np.flatnonzero(own == GAP)
            own[gaps] = own[rng.integers(len(own), size=len(gaps))].clip(0)
            frequencies = np.bincount(own, minlength=table.n_cells[at])
            columns.append(Column(at, own, np.arange(len(frequencies)), frequencies, 0))
        dataset = Dataset(tuple(columns), None, np.ones(table.n_rows, np.int64), len(columns), ())
        settings = Settings(name="tapered", device=device)
        self._search = Exhaustive(Counting(as_codes(dataset, settings), settings), CONNECTED, 2)
        self._search.spacing, self._n_rows, self._rng = spacing, table.n_rows, rng
        self._kept = KEPT_SHARE ** (table.gap_shares.max() / MAX_GAP_SHARE)
        self.charge, self.seconds = self._search.charge, self._search.seconds
        self.is_on_device = self._search.is_on_device

    def survivors(self, n_kept: int, top: int, level: float, runner: Runner) -> Ints:
        """The best few, and of the best `n_kept`, any that might have a p-value under the level."""
        ranking = self._search.best(n_kept, runner, self._rng)
        # A corrected score is G less its freedom, and the least is needed with one degree of that.
        least = self._kept * special.chdtri(1, min(level, 1)) - 1
        n_promising = int(np.count_nonzero(2 * self._n_rows * ranking.scores >= least))
        return ranking.subsets[: max(top, n_promising) + N_SPARE]
