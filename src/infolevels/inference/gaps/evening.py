"""A dataset in which the gaps that other columns predict are made even, by hiding more cells."""

from dataclasses import replace
from functools import reduce

import numpy as np

from infolevels._core.arrays import Flags, Ints
from infolevels._core.blas import one_blas_thread
from infolevels._core.fingerprint import fingerprint
from infolevels._core.runner import INLINE, Runner
from infolevels.data.columns import GAP, Column, joint_codes
from infolevels.data.dataset import MIN_ROWS, Dataset, take_rows
from infolevels.data.rows import MAX_EXPANDED_CELLS
from infolevels.inference.design import NullChoice, row_design
from infolevels.inference.gaps import wording
from infolevels.inference.gaps.level import TOLERANCE
from infolevels.inference.gaps.plan import Planner, Uneven
from infolevels.inference.gaps.screening import Candidates, screen


def evened(
    dataset: Dataset, *, null: NullChoice, complete_rows: bool, runner: Runner = INLINE
) -> Dataset:
    """The same object, unless gaps are predicted. No row may yet have been left out for its gaps.

    `complete_rows` says that only those will be used.
    """
    columns, counts = _every_column(dataset), dataset.counts
    # Constant and nearly empty columns are about to be left out.
    usable = [
        place
        for place, c in enumerate(columns)
        if c.n_states > 1 and (not c.n_gaps or _weight_of(dataset, c.codes != GAP) >= MIN_ROWS)
    ]
    gappy = [place for place in usable if columns[place].n_gaps]
    if not gappy or len(usable) < 2:
        return dataset
    # The seed comes from the table, so that an estimate is the same for any `rng` and in a resumed
    # run. A fixed one could repeat the very numbers that a simulation made its gaps with.
    seed = fingerprint([counts, *(np.packbits(columns[place].codes == GAP) for place in gappy)])
    rng = np.random.default_rng(int(seed, 16))

    with one_blas_thread():
        by_column = _screened(dataset, {place: [place] for place in gappy}, usable, rng, runner)
        by_row = {}
        if complete_rows and len(gappy) > 1:
            by_row = _screened(dataset, {0: gappy}, sorted({*usable} - {*gappy}), rng, runner)
        if not by_column and not by_row:
            return dataset
        design = row_design(dataset, null)
        planner = Planner(columns, counts, design.units)
        found = planner.for_columns(by_column)
        if by_row and not any(columns[i].n_gaps for u in found for i in u.predictors):
            found = planner.for_rows(gappy, by_row[0], found)
        elif complete_rows and len(gappy) > 1:
            found = planner.affordable_for_rows(gappy, found)

    # The user's own null must give tables of this one's shape, and hiding can cost rows.
    if null == "custom" or not _can_split(dataset, found):
        found = [uneven.left_alone() for uneven in found]
    thinned, found = _carried_out(dataset, found, rng)
    hiding = [uneven for uneven in found if uneven.keep is not None]
    if hiding and dataset.is_weighted and design.time_order is None:
        thinned = _merged(thinned, rng)
    notes = wording.notes(found, columns, _n_values(dataset, hiding), _n_values(thinned, hiding))
    return replace(thinned, notes=(*dataset.notes, *notes)) if notes else dataset


def _every_column(dataset: Dataset) -> list[Column]:
    return [*dataset.columns_and_target, *dataset.covariates]


def _with_every_column(dataset: Dataset, columns: list[Column]) -> Dataset:
    n_analysed = len(dataset.columns_and_target)
    columns, covariates = columns[:n_analysed], tuple(columns[n_analysed:])
    target = None if dataset.target is None else columns.pop()
    return replace(dataset, columns=tuple(columns), target=target, covariates=covariates)


def _screened(
    dataset: Dataset,
    sets: dict[int, list[int]],
    predictors: list[int],
    rng: np.random.Generator,
    runner: Runner,
) -> dict[int, Candidates]:
    """For some sets of columns, what may predict that a row lacks one. All are given by place."""
    columns = _every_column(dataset)
    gaps = {key: ~_complete(columns, places) for key, places in sets.items()}
    # The shortfall is at most the gaps, so fewer than this could not matter wherever they lay.
    fewest = TOLERANCE * dataset.total**0.5
    keys = [key for key, flags in gaps.items() if _weight_of(dataset, flags) > fewest]
    if not keys or not predictors:
        return {}
    found = screen(
        [gaps[k] for k in keys], [columns[i] for i in predictors], dataset.counts, rng, runner
    )
    return {
        keys[at]: Candidates(
            [predictors[i] for i in some.columns],
            some.pair and (predictors[some.pair[0]], predictors[some.pair[1]]),
            some.level,
        )
        for at, some in found.items()
    }


def _complete(columns: list[Column], places: list[int]) -> Flags:
    return reduce(np.logical_and, (columns[place].codes != GAP for place in places))


def _weight_of(dataset: Dataset, rows: Flags) -> int:
    return int(dataset.counts @ rows if dataset.is_weighted else np.count_nonzero(rows))


def _n_values(dataset: Dataset, hiding: list[Uneven]) -> int:
    columns = _every_column(dataset)
    return sum(_weight_of(dataset, _complete(columns, u.columns)) for u in hiding)


def _can_split(dataset: Dataset, found: list[Uneven]) -> bool:
    """Each evened column can part a weighted row in two."""
    n_rows = min(dataset.total, len(dataset.counts) << sum(u.keep is not None for u in found))
    return n_rows <= max(len(dataset.counts), MAX_EXPANDED_CELLS // len(dataset.columns))


def _carried_out(
    dataset: Dataset, found: list[Uneven], rng: np.random.Generator
) -> tuple[Dataset, list[Uneven]]:
    """A column that the draw leaves nearly empty would be left out, so it stays as it was."""
    while hiding := [uneven for uneven in found if uneven.keep is not None]:
        thinned = _thinned(dataset, hiding, rng)
        emptied = [u.columns for u in hiding if _n_values(thinned, [u]) < MIN_ROWS]
        if not emptied:
            return thinned, found
        found = [u.left_alone() if u.columns in emptied else u for u in found]
    return dataset, found


def _thinned(dataset: Dataset, hiding: list[Uneven], rng: np.random.Generator) -> Dataset:
    """Each repeat of a weighted row has its own draw. The rows stay in their order."""
    sources: Ints = np.arange(len(dataset.counts))
    counts, lost = dataset.counts, dict[int, Flags]()
    for uneven in hiding:
        assert uneven.keep is not None
        kept = rng.binomial(counts, uneven.keep[sources])
        parts = np.column_stack([kept, counts - kept])
        rows, is_lost = np.nonzero(parts)
        if len(rows) > len(counts):
            lost = {place: flags[rows] for place, flags in lost.items()}
        sources, counts = sources[rows], parts[rows, is_lost]
        lost[uneven.columns[0]] = is_lost.astype(bool)
    if len(sources) > len(dataset.counts):
        dataset = replace(take_rows(dataset, sources), counts=counts)

    columns = _every_column(dataset)
    changed = list(columns)
    for uneven in hiding:
        place, chain = uneven.columns[0], [uneven.columns[0], *uneven.needs]
        hidden = ~_complete(columns, chain) | np.any([lost[i] for i in chain if i in lost], axis=0)
        with_gaps = replace(columns[place], codes=np.where(hidden, GAP, columns[place].codes))
        changed[place] = with_gaps.take(np.arange(len(counts)))  # This codes it afresh.
    return _with_every_column(dataset, changed)


def _merged(dataset: Dataset, rng: np.random.Generator) -> Dataset:
    """Each pattern once, in random order. Side by side, a row's parts would look like a series."""
    labels = [column.codes for column in _every_column(dataset)]
    patterns = joint_codes(labels + ([] if dataset.groups is None else [dataset.groups]))
    firsts = np.unique(patterns, return_index=True)[1]
    counts, order = np.zeros(len(firsts), np.int64), rng.permutation(len(firsts))
    np.add.at(counts, patterns, dataset.counts)
    return replace(take_rows(dataset, firsts[order]), counts=counts[order])
