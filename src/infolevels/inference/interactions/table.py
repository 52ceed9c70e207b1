"""The rows and columns that a scan's model is fitted to. A column is prepared when it is needed."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from scipy import sparse

from infolevels._core.arrays import Flags, Floats, Ints
from infolevels._core.lazy import lazy
from infolevels._core.options import new_seed
from infolevels._core.runner import INLINE
from infolevels.data.columns import GAP, Column
from infolevels.data.packing import stacked_codes
from infolevels.estimators import budgets
from infolevels.inference.interactions.baseline import Baseline
from infolevels.inference.interactions.covariates import as_terms, products
from infolevels.inference.lower_order.design_matrix import DesignMatrix
from infolevels.inference.lower_order.model import LowerOrderModel
from infolevels.inference.lower_order.sample import MAX_STATES_AS_LABELS, Sample, as_variable
from infolevels.inference.lower_order.variables import MAX_PREDICTOR_STATES, Variable

MAX_KEPT_CELLS = 20_000_000  # A limit on memory. A variable that is dropped is made again.


class ScanTable:
    """Variables are numbered as the dataset's columns are, with any target last."""

    def __init__(
        self,
        baseline: Baseline,
        are_ordered: Sequence[bool],
        bins: Sequence[int],
        rng: np.random.Generator,
    ) -> None:
        """`bins` has the number of cells of each ordered column, or 0 for the default."""
        dataset = baseline.dataset
        self.columns, self.rows, self.units = (
            dataset.columns_and_target,
            baseline.rows,
            baseline.units,
        )
        self.n_rows, self.n_variables = len(self.rows), len(dataset.columns)
        self.target = None if dataset.target is None else self.n_variables
        self.covariates = as_terms(dataset, self.rows, baseline.time, rng)
        self.structure = baseline.structure
        if self.target is not None and self.structure.n_components:
            self.covariates.add_labels(self.structure.clusters()[self.rows])
        self.seed = new_seed(rng)
        self._has_every_row = np.array_equal(self.rows, np.arange(len(dataset.counts)))
        self._filled: Sequence[Variable] = ()
        n_states = np.array([column.n_states for column in self.columns])
        self._are_ordered = np.array(are_ordered) & (n_states > MAX_STATES_AS_LABELS)
        if self.target is not None:  # Its mean is what is tested, so its order always matters.
            self._are_ordered[-1] = are_ordered[-1] and n_states[-1] > 2
        make = partial(
            _variable, self.columns, self.rows, self._are_ordered.copy(), bins, self.seed
        )
        self._drawn = lru_cache(max(16, MAX_KEPT_CELLS // self.n_rows))(make)
        for at in np.flatnonzero(self._are_ordered).tolist():  # These rows may have few values.
            self._are_ordered[at] = self.variable(at).is_ordered
        self._cut = {at: self._cells_of(at) for at in np.flatnonzero(self._are_ordered).tolist()}
        self.n_cells = np.minimum(n_states, MAX_PREDICTOR_STATES - 1)
        for at, cells in self._cut.items():
            self.n_cells[at] = max(1, cells.max() + 1)
        self.gap_shares = np.array([c.n_gaps for c in self.columns]) / len(dataset.counts)

    def is_ordered(self, at: int) -> bool:
        return at in self._cut

    def have_ranges(self, places: Ints) -> Flags:
        """`is_ordered` for each."""
        return self._are_ordered[places]

    def variable(self, at: int) -> Variable:
        return self._filled[at] if self._filled else self._drawn(at)

    def main_effect(self, at: int) -> sparse.csc_array:
        return self._filled[at].features if self._filled else self._drawn(at).mean_filled_features

    def design(self, blocks: Sequence[sparse.csc_array]) -> DesignMatrix:
        """Of these features, and then the covariates' plain terms."""
        nothing, strata = sparse.csc_array((self.n_rows, 0)), self.covariates.strata
        features = sparse.hstack([nothing, *blocks, *self.covariates.plain], "csc").tocsr()
        return DesignMatrix(features, strata, int(strata.max()) + 1)

    def design_of_all(self, *, but: Collection[int]) -> DesignMatrix:
        """Of the other variables' main effects. All such designs share one matrix."""
        design, owners = self._whole_design
        return design.without(np.flatnonzero(np.isin(owners, [*but])))

    @lazy
    def _whole_design(self) -> tuple[DesignMatrix, Ints]:
        blocks = [*map(self.main_effect, range(self.n_variables))]
        return self.design(blocks), np.repeat(range(len(blocks)), [b.shape[1] for b in blocks])

    def cells(self, places: Sequence[int] | Ints) -> Ints:
        """By [variable, row]: the few classes by which a test looks at it, or `GAP`."""
        codes = stacked_codes([self.columns[at] for at in places])
        codes = codes if self._has_every_row else codes.take(self.rows, axis=1)
        if codes.dtype != np.int8:
            codes = np.minimum(codes, MAX_PREDICTOR_STATES - 2).astype(np.int8)
        for row, at in enumerate(places if self._cut else ()):
            codes[row] = self._cut.get(at, codes[row])
        return codes

    def cell_names(self, at: int) -> list[Hashable]:
        """A label's states, or the ranges that a measurement was cut into."""
        column, n_cells = self.columns[at], self.n_cells[at]
        if at not in self._cut:
            states = column.states[:n_cells].tolist()
            return states if n_cells == column.n_states else [*states[:-1], "the rest"]
        values = column.states[column.codes[self.rows]].astype(np.float64)
        parts = [values[self._cut[at] == cell] for cell in range(n_cells)]
        for digits in range(3, 18):  # As few as tell the cells apart.
            ends = [[float(f"{end:.{digits}g}") for end in (p.min(), p.max())] for p in parts]
            if len({low for low, _ in ends}) == n_cells:
                break
        return [f"{low:.{digits + 3}g} to {high:.{digits + 3}g}" for low, high in ends]

    def slope(self, at: int, factor: int) -> sparse.csc_array:
        """A main effect times one of the covariates' `factors`."""
        main_effect = self.main_effect(at).toarray()
        return sparse.csc_array(products(main_effect, self.covariates.factors[factor]))

    def interaction(self, members: Sequence[int]) -> sparse.csc_array:
        """Every product of one feature from each member, where 1 is a feature too."""
        features = np.ones((self.n_rows, 1))
        for variable in map(self.variable, members):
            own = np.eye(variable.cells.max() + 1)[variable.cells]
            own[:, 0] = 1
            if variable.is_ordered:
                raw = variable.scales[0] / max(1, variable.scales[0].std())
                own = np.column_stack([own, variable.normal_scores, raw])
            features = products(features, own)
        return sparse.csc_array(features[:, 1:])

    def n_features(self, members: Sequence[int]) -> float:
        """Of their `interaction`."""
        return float(np.prod([self.n_cells[m] + 2.0 * self.is_ordered(m) for m in members]))

    def fill_gaps(self) -> None:
        """From the other columns, where gaps are many enough to matter and columns few enough.

        Otherwise a gap has the mean of the main effect.
        """
        is_narrow = len(self.columns) <= budgets.MAX_FILLED_COLUMNS
        if not is_narrow or self.gap_shares.max() <= budgets.FEW_GAPS:
            return
        plain = sparse.hstack([sparse.csc_array((self.n_rows, 0)), *self.covariates.plain], "csr")
        variables = tuple(map(self.variable, range(len(self.columns))))
        sample = Sample(
            variables, self.target is not None, self.covariates.strata, plain, self.units
        )
        rng = np.random.default_rng(self.seed)
        model = LowerOrderModel(sample, has_main_effects=True, runner=INLINE, rng=rng)
        self._filled = model.sample.variables

    def trend(self, members: Sequence[int]) -> Floats:
        return np.prod([self.variable(member).normal_scores for member in members], axis=0)

    def _cells_of(self, at: int) -> Ints:
        variable = self.variable(at)
        cells = np.minimum(variable.cells, MAX_PREDICTOR_STATES - 2)
        return np.where(variable.is_present, cells, GAP).astype(np.int8)


def _variable(
    columns: list[Column], rows: Ints, are_ordered: Flags, bins: Sequence[int], seed: int, at: int
) -> Variable:
    rng = np.random.default_rng([seed, at])
    variable = as_variable(columns[at], rows, are_ordered[at], rng, most_labels=2)
    return replace(variable, n_cells=bins[at] or None)
