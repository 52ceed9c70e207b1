"""A column in the two parts that it plays in a regression: as a predictor, and as the response.

Labels get a parameter for each state. Ordered values get smooth functions of their normal scores,
so they are never binned before they are fitted, and a monotone warp of one changes little.
"""

from dataclasses import dataclass, replace

import numpy as np
import scipy
from scipy import sparse, special

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.lazy import lazy

# Rarer states of a predictor are merged, and a response is modelled only among its commonest.
MAX_PREDICTOR_STATES, MAX_RESPONSE_STATES = 128, 32
# A Gaussian takes two polynomials. The next two let the response's own scale bend.
N_POLYNOMIALS = 4
# Of those, the ones that are tested: the mean and the spread.
N_TESTED_POLYNOMIALS = 2
# An ordered response's density is evaluated on a grid of normal scores. The narrowest spread that
# it has to follow is one step.
GRID_STEP, GRID_LIMIT = 0.3, 3.0


@dataclass(frozen=True)
class Variable:
    """Codes of ordered states are their ranks, and those of labels follow their frequency."""

    codes: Ints  # with any gaps filled
    is_present: Flags
    values: Floats | None = None  # by code, if the states are ordered
    n_cells: int | None = None  # how many a test is to cut those into, if the user says

    @property
    def is_ordered(self) -> bool:
        return self.values is not None

    @lazy
    def frequencies(self) -> Ints:
        return np.bincount(self.codes[self.is_present], minlength=int(self.codes.max()) + 1)

    def filled(self, codes: Ints) -> "Variable":
        """With these codes in its gaps."""
        whole = self.codes.copy()
        whole[~self.is_present] = codes
        return replace(self, codes=whole)

    @lazy
    def quantiles(self) -> Floats:
        """By code: the middle of the range that its ties cover."""
        return (np.cumsum(self.frequencies) - self.frequencies / 2) / self.frequencies.sum()

    @lazy
    def normal_scores(self) -> Floats:
        return special.ndtri(self.quantiles)[self.codes]

    @lazy
    def scales(self) -> list[Floats]:
        """By row, the values themselves and, if all are positive, their logarithms."""
        if self.values is None:
            return []
        finite = self.values[np.isfinite(self.values)]
        values = self.values.clip(finite.min(), finite.max()) / np.abs(finite).max()
        scales = [values, np.log(values)] if values.min() > 0 else [values]
        return [self._standardised(scale) for scale in scales]

    def _standardised(self, values: Floats) -> Floats:
        """In units of their interquartile range or, if that is 0, their range."""
        low, middle, high = values[np.searchsorted(self.quantiles[:-1], [0.25, 0.5, 0.75])]
        spread = max(high - low, 1e-100 * np.ptp(values)) if high > low else np.ptp(values)
        return ((values - middle) / (spread or 1))[self.codes]

    @lazy
    def cells(self) -> Ints:
        """The few classes by which a test looks at it. They do not limit the model."""
        if not self.is_ordered:
            return np.minimum(self.codes, np.int16(MAX_PREDICTOR_STATES - 1))
        bins = (self.quantiles * (self.n_cells or n_ordered_cells(len(self.codes)))).astype(int)
        return np.unique(bins, return_inverse=True)[1][self.codes]

    @lazy
    def features(self) -> sparse.csc_array:
        """Its main effect. That holds every function of its cells, so no test can mistake one."""
        rows = np.flatnonzero(self.cells != 0)
        shape = len(self.codes), int(self.cells.max())
        steps = sparse.csc_array((np.ones(len(rows)), (rows, self.cells[rows] - 1)), shape)
        if not self.is_ordered:
            return steps
        scores = self.normal_scores
        edges = np.linspace(0, 1, _n_spline_pieces(len(scores)) + 1)[1:-1]
        # Half as far again as the quantiles, since the tails are long on this scale.
        inner = 1.5 * special.ndtri(edges)
        inner = inner[(inner > scores.min()) & (inner < scores.max())]
        knots = np.concatenate([[scores.min()] * 4, inner, [scores.max()] * 4])
        splines = scipy.interpolate.BSpline.design_matrix(scores, knots, 3)[:, 1:]
        # The raw values make a linear effect exact. Scaled so, no outlier can swamp the ridge.
        raw = self.scales[0] / max(1, self.scales[0].std())
        return sparse.hstack([steps, splines, sparse.csc_array(raw[:, None])], "csc")

    @lazy
    def mean_filled_features(self) -> sparse.csc_array:
        return self.with_mean_in_gaps(self.features)

    def with_mean_in_gaps(self, features: sparse.csc_array) -> sparse.csc_array:
        """In place of the features of the values that were filled in."""
        if self.is_present.all():
            return features
        known = features.copy()
        known.data *= self.is_present[known.indices]
        gaps = sparse.csc_array(~self.is_present[:, None], dtype=np.float64)
        return known + gaps @ sparse.csc_array(
            known.sum(axis=0)[None] / max(1, self.is_present.sum())
        )


def n_ordered_cells(n_rows: int) -> int:
    """Two cells cannot show a square. A fourth is worth its degrees of freedom in a large table."""
    return 3 if n_rows < 2000 else 4


def _n_spline_pieces(n_rows: int) -> int:
    """A smooth function's error and its noise balance at a number that grows as rows^(1/5)."""
    return max(1, round(n_rows**0.2) - 2)


@dataclass(frozen=True)
class Response:
    """An exponential family over a few states: log p = `log_base` + `statistics` · parameters."""

    states: Ints  # by row
    counts: Floats  # How much each row counts: 0 for one that is not modelled.
    statistics: Floats  # by [state, statistic], uncorrelated in the table
    log_base: Floats
    n_tested: int  # how many of the statistics, from the first
    grid: Floats | None = None  # the normal score of each state, if they are ordered

    @lazy
    def counts_every_row_once(self) -> bool:
        return bool((self.counts == 1).all())

    @lazy
    def pairs(self) -> tuple[Ints, Ints, np.ndarray]:
        """Each pair of states, and the flat outer product of the step between their statistics."""
        statistics = self.statistics.astype(np.float32)
        first, second = np.triu_indices(len(statistics), 1)
        steps = statistics[first] - statistics[second]
        return first, second, (steps[:, :, None] * steps[:, None]).reshape(len(steps), -1)


def label_response(
    codes: Ints, counts: Floats, max_states: int, limit: int = MAX_RESPONSE_STATES
) -> Response:
    """Leaving out the rows of rare states does not change the odds among the others."""
    frequencies = np.bincount(codes, counts)
    kept = np.argsort(-frequencies, kind="stable")[: min(max_states, limit)]
    kept = kept[: max(2, np.count_nonzero(frequencies))]
    places = np.full(len(frequencies), -1, np.min_scalar_type(-len(kept) - 1))
    places[kept] = np.arange(len(kept))
    shares = np.pad(frequencies[kept], (0, max(0, 2 - len(kept)))).clip(1e-9)
    # Helmert's contrasts: each state against all the commoner ones. One event adds at most 1.
    is_within = np.triu(np.ones((len(shares), len(shares))))
    contrasts = (np.eye(len(shares)) - is_within * shares / np.cumsum(shares))[:, 1:]
    states = places.take(codes)
    if places.min() < 0:
        states, counts = states.clip(0), counts * (states >= 0)
    return Response(states, counts, contrasts, np.log(shares), contrasts.shape[1])


def ordered_response(scores: Floats, counts: Floats) -> Response:
    steps = np.round(scores.clip(-GRID_LIMIT, GRID_LIMIT) / GRID_STEP)
    seen = np.unique(steps[counts > 0])
    states = np.searchsorted(seen, steps).clip(max=len(seen) - 1)
    frequencies = np.bincount(states, counts)
    grid, root = np.bincount(states, counts * scores) / frequencies, np.sqrt(frequencies)[:, None]
    if len(grid) < 2:
        return label_response(states, counts, 2)
    powers = np.vander(grid, min(N_POLYNOMIALS + 1, len(grid)), increasing=True)
    orthogonal, triangle = np.linalg.qr(root * powers)
    # Each gets the variance of a fair bit, so that one ridge and one rule for cells suit both.
    polynomials = (orthogonal * np.sign(np.diag(triangle)) / root)[:, 1:] * counts.sum() ** 0.5 / 2
    n_tested = min(N_TESTED_POLYNOMIALS, polynomials.shape[1])
    return Response(states, counts, polynomials, np.log(frequencies), n_tested, grid)
