"""The Gaussian and copula estimators for a target of labels. See `class_model` for the method."""

import numpy as np
from scipy import special

from infolevels._core.arrays import Floats, Ints
from infolevels._core.lazy import lazy
from infolevels.data.columns import joint_codes
from infolevels.data.dataset import MIN_ROWS
from infolevels.data.rows import Rows
from infolevels.estimators.base import Estimator
from infolevels.estimators.budgets import Charges, ClassCharges
from infolevels.estimators.class_model import ClassModel
from infolevels.estimators.encoding import Encoding, Settings
from infolevels.estimators.scores import INFORMATION, Score
from infolevels.estimators.smooth_terms import ROWS_PER_COLUMN

# How often classes with one covariance are each given their own, which adds noise. The choice is
# not made again for surrogates, so a test's false alarms can rise by as much.
FALSE_ALARM_RATE = 0.01
# With each row repeated this often, leaving one out changes nothing, as in a whole distribution.
EXACT_REPEATS = 1e7
# The covariance of so many columns costs less than scoring the rows on a few subsets.
MAX_COLUMNS_AT_ONCE = 64

OWN_COVARIANCES = "Each class of the target is a Gaussian with its own means and covariance."
SHARED_COVARIANCE = (
    "Each class of the target is a Gaussian with its own means. They share one covariance, since "
    "the rows do not show that theirs differ."
)


class ClassConditional(Estimator):
    """The last row of `rows.values` holds each row's class."""

    leaves_bias = False
    sees_only_pairs = True
    row_bias = "none"
    listing_kernel = "classes"

    def __init__(self, encoding: Encoding, settings: Settings) -> None:
        super().__init__(encoding, settings)
        assert encoding.unit_entropies is not None
        self.is_corrected, self._unit_entropies = not settings.exact, encoding.unit_entropies
        of_means, of_covariances = settings.design_effects
        self._row_worth = EXACT_REPEATS if settings.exact else 1 / of_covariances
        self._has_own_covariances = self._covariances_differ()
        if not self._has_own_covariances:
            self._row_worth = 1 / of_means
        # A class's own correlations show only in pairs of columns.
        self.last_first_order = 1 + self._has_own_covariances
        self.model_note = OWN_COVARIANCES if self._has_own_covariances else SHARED_COVARIANCE

    @lazy
    def charges(self) -> Charges:
        return ClassCharges(**self._shape(), n_classes=int(self.n_states[-1]))

    def rows_needed(self, order: int) -> float:
        return ROWS_PER_COLUMN * (order + self.n_states[-1]) / self._row_worth

    def default_score(self, n_columns: int) -> Score:
        return INFORMATION

    def entropies(self, subsets: Ints) -> Floats:
        """H(S, Y) = H(Y) + H(S | Y), and H(S) = H(S | Y) + I(S; Y)."""
        is_target = subsets == self.n_variables
        if not is_target.any():
            return self._within_classes(subsets) + self._informations(subsets).ravel()
        if subsets.shape[1] == 1:
            return np.full(len(subsets), self.base_entropy())
        sources = subsets[~is_target].reshape(len(subsets), -1)
        return self.base_entropy() + self._within_classes(sources)

    def _scores_and_rows(self, score: Score, subsets: Ints) -> tuple[Floats, Floats]:
        """The information takes one pass over the rows, where every part's entropy takes many."""
        if score.kind != INFORMATION.kind:
            return super()._scores_and_rows(score, subsets)
        size = subsets.shape[1]
        parts = [[*range(size)], [size], [*range(size + 1)]]
        entropies, n_rows = self._on_complete_rows(self.with_target(subsets), parts)
        return entropies @ [1, 1, -1], n_rows

    def base_entropy(self) -> float:
        """Of the classes' frequencies as they are, which the model takes as its priors."""
        shares = np.bincount(self._classes, self.rows.counts) / self.rows.total
        return float(special.entr(shares).sum())

    def _entropies_or_targets(self, subsets: Ints) -> Floats:
        return self.base_entropy() - self._informations(subsets).ravel()

    def _gains_along(self, chains: Ints) -> Floats:
        if self.has_gaps:
            return super()._gains_along(chains)
        return np.diff(self._informations(chains[:, 1:], of_prefixes=True), prepend=0)

    @lazy
    def _classes(self) -> Ints:
        return self.rows.values[-1].astype(np.intp)

    def _informations(self, chains: Ints, *, of_prefixes: bool = False) -> Floats:
        distinct, places = np.unique(chains, axis=0, return_inverse=True)
        model, renumbered, share = self._own_model(distinct)
        if model is None:
            return np.zeros((len(chains), chains.shape[1] if of_prefixes else 1))
        return share * model.informations(renumbered, of_prefixes=of_prefixes)[places.ravel()]

    def _within_classes(self, subsets: Ints) -> Floats:
        model, renumbered, _ = self._own_model(subsets)
        if model is None:
            return np.full(len(subsets), np.nan)
        return model.log_determinants(renumbered) + self._unit_entropies[subsets].sum(axis=1)

    def _own_model(self, subsets: Ints) -> tuple[ClassModel | None, Ints, float]:
        """Of a narrow table, one model of all the columns serves every batch of subsets."""
        if self.has_gaps or self.n_variables > MAX_COLUMNS_AT_ONCE:
            return self._model(self.rows, subsets, self._has_own_covariances)
        model, _, share = self._whole_model
        return model, subsets, share

    @lazy
    def _whole_model(self) -> tuple[ClassModel | None, Ints, float]:
        return self._model(self.rows, np.arange(self.n_variables), self._has_own_covariances)

    def _model(
        self, rows: Rows, subsets: Ints, wants_own: bool
    ) -> tuple[ClassModel | None, Ints, float]:
        """Of the columns that the subsets use; the subsets in its numbering; its share of the rows.

        A class of one independent row cannot be predicted, and is taken to tell nothing.
        """
        counts = rows.counts.astype(np.float64) * self._row_worth
        classes = rows.values[-1].astype(np.intp)
        sizes = np.bincount(classes, counts)
        columns, renumbered = np.unique(subsets, return_inverse=True)
        if not len(kept := np.flatnonzero(sizes[classes] > 1 + 1e-9)):
            return None, subsets, 0.0
        is_used = np.bincount(classes[kept], minlength=len(sizes)) > 0
        # A resample, or a subset's complete rows, may leave a class too few for its own.
        can_have_own = sizes[is_used].min() > self.n_variables + 2
        model = ClassModel(
            rows.values[np.ix_(columns, kept)],
            (np.cumsum(is_used) - 1)[classes[kept]],
            counts[kept],
            is_shared=not (wants_own and can_have_own),
        )
        return model, renumbered.reshape(subsets.shape), counts[kept].sum() / counts.sum()

    def _covariances_differ(self) -> bool:
        """By Box's test in the strata, and only if their own ones then tell more of the class."""
        if self._is_exact:
            return True
        rows = self.rows.with_counts(self.rows.counts * self.rows.is_present(slice(None)).all(0))
        if rows.total < MIN_ROWS:
            return False
        strata = [] if rows.strata is None else [rows.strata]
        sizes = np.bincount(joint_codes([rows.values[-1].astype(np.intp), *strata]), rows.counts)
        n, every = self.n_variables, np.arange(self.n_variables)[None]
        if self._row_worth * sizes.min() < max(MIN_ROWS, ROWS_PER_COLUMN * n):
            return False
        statistic = gain = 0.0
        for members in (by_stratum := rows.by_stratum()).values():
            part = rows.take(members, rows.counts[members])
            for sign in (1, -1):
                model = self._model(part, every, sign > 0)[0]
                assert model is not None
                statistic -= (
                    sign * 2 * self._row_worth * part.total * model.log_determinants(every).item()
                )
                gain += sign * part.total * model.informations(every, of_prefixes=False).item()
        # The determinants have lost their bias, which is the mean of this chi-squared.
        freedom = (len(sizes) - len(by_stratum)) * n * (n + 1) / 2
        p_value = special.chdtrc(freedom, max(statistic + freedom, 0))
        return bool(gain > 0 and p_value < FALSE_ALARM_RATE)
