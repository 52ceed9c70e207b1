"""What is timed, what it is timed against, and the least work that it needs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

import infolevels as il
from benchmarks import baselines, peers
from benchmarks.floors import Operations
from benchmarks.timing import best_seconds
from infolevels.analyses.analysis import Analysis, Requirements

N_BASELINE_SUBSETS, N_CHOLESKY_SUBSETS = 600, 100_000
TOLERANCE = {"rtol": 0, "atol": 1e-9}


@dataclass(frozen=True)
class Workload(ABC):
    name: str
    make: Callable[[int, int], np.ndarray]  # from the numbers of rows and columns
    n_rows: int
    n_columns: int
    order: int | None  # None for subsets of every size
    wanted_ratio: int | None = None
    is_long: bool = False  # Then it is timed once, and at no other size.
    has_peers: bool = False
    estimator: ClassVar[str] = "plugin"

    @property
    def title(self) -> str:
        sizes = f"order {self.order}" if self.order else "all sizes"
        return f"{self.name}, {self.n_rows:,} × {self.n_columns}, {sizes}"

    def top(self, n_columns: int) -> int:
        return self.order or n_columns

    def n_subsets(self, n_columns: int) -> int:
        """Of the top order alone, if there is one, though the lower ones are timed too."""
        return math.comb(n_columns, self.order) if self.order else 2**n_columns - 1

    def few(self, table: np.ndarray, n_columns: int) -> tuple[np.ndarray, int, np.ndarray]:
        """Some columns, a size, and all their subsets of that size."""
        order = self.order or n_columns // 2
        return table[:, :n_columns], order, np.array(list(combinations(range(n_columns), order)))

    def random_subsets(self, n_subsets: int) -> list[np.ndarray]:
        rng, n = np.random.default_rng(0), self.n_columns
        sizes = [self.order] * n_subsets if self.order else rng.binomial(n, 0.5, n_subsets).clip(1)
        return [rng.permutation(n)[:size] for size in sizes]

    def ours(self, table: np.ndarray, n_jobs: int) -> Any:
        return il.decompose(
            table, max_order=self.top(table.shape[1]), estimator=self.estimator, exhaustive=True,
            n_resamples=0, n_jobs=n_jobs, progress=False,
        )  # fmt: skip

    def kernel(self, result: Any) -> str:
        return str(result.to_frame()["kernel"].iloc[-1])

    @abstractmethod
    def check(self, table: np.ndarray) -> None:
        """That we and the baseline agree, on few enough columns for it to finish."""

    @abstractmethod
    def baseline_seconds(self, table: np.ndarray) -> float:
        """For one subset."""

    @abstractmethod
    def least_work(self, table: np.ndarray, kernel: str) -> Operations: ...

    def peers(self, table: np.ndarray) -> Iterator[tuple[str, Callable[[], peers.Call], float]]:
        """Each one's name and set-up, and our own mean of the values that it should give."""
        yield from ()


class Counts(Workload):
    def check(self, table: np.ndarray) -> None:
        few, order, subsets = self.few(table, 24 if self.order == 3 else 14)
        theirs = baselines.entropies(
            np.ascontiguousarray(few.T), list(subsets), int(table.max()) + 1
        )
        ours = self.ours(few, -1).mean_entropies()[order]
        np.testing.assert_allclose(ours, theirs.mean(), **TOLERANCE)

    def baseline_seconds(self, table: np.ndarray) -> float:
        columns, subsets = np.ascontiguousarray(table.T), self.random_subsets(N_BASELINE_SUBSETS)
        loop = partial(baselines.entropies, columns, subsets, int(table.max()) + 1)
        return best_seconds(loop) / len(subsets)

    def least_work(self, table: np.ndarray, kernel: str) -> Operations:
        n, n_states = self.n_columns, int(table.max()) + 1
        n_visits = self.n_subsets(n) * len(table)
        if kernel == "refinement":  # It skips the rows in the last variable's commonest state.
            return Operations(increments=n_visits * (1 - 1 / n_states))
        if kernel == "sorting":
            n_cells = self.n_subsets(n) * min(len(table), n_states ** self.top(n))
            return Operations(increments=n_visits, look_ups=n_cells)
        n_cells = sum(math.comb(n, k) * n_states**k for k in range(1, self.top(n) + 1))
        words = _least_words(table, self.top(n)) if kernel == "packed" else 0
        return Operations(words=words, look_ups=n_cells)

    def peers(self, table: np.ndarray) -> Iterator[tuple[str, Callable[[], peers.Call], float]]:
        if self.has_peers:
            few, order, _ = self.few(table, 8)
            ours = self.ours(few, -1).mean_entropies()[order]
            yield "hoi", partial(peers.hoi_entropies, few, order), ours
            yield "dit", partial(peers.dit_entropies, few, order), ours


class CountsAmongGaps(Counts):
    def check(self, table: np.ndarray) -> None:
        few, _, subsets = self.few(table, 12)
        theirs = baselines.gains_among_gaps(*self._coded(few, list(subsets)))
        ours = self.ours(few, -1).to_frame().loc[3, "conditional_mi"]
        np.testing.assert_allclose(ours, theirs.mean(), **TOLERANCE)

    def baseline_seconds(self, table: np.ndarray) -> float:
        coded = self._coded(table, self.random_subsets(N_BASELINE_SUBSETS))
        return best_seconds(partial(baselines.gains_among_gaps, *coded)) / N_BASELINE_SUBSETS

    def least_work(self, table: np.ndarray, kernel: str) -> Operations:
        n_subsets, n_states = self.n_subsets(self.n_columns), int(np.nanmax(table)) + 1
        if kernel != "packed":
            return Operations(increments=n_subsets * len(table))
        return Operations(words=_least_words(table, 3), look_ups=n_subsets * n_states**3)

    def _coded(self, table: np.ndarray, subsets: list[np.ndarray]) -> tuple[Any, ...]:
        gap = int(np.nanmax(table)) + 1
        return np.nan_to_num(table.T, nan=gap).astype(np.uint8, order="C"), subsets, gap + 1


class Scan(Workload):
    def ours(self, table: np.ndarray, n_jobs: int, **options: Any) -> il.Hits:
        return il.scan(
            table, order=self.top(0), target=_target(len(table)), score="information",
            n_resamples=0, n_jobs=n_jobs, progress=False, **options,
        )  # fmt: skip

    def kernel(self, result: Any) -> str:
        return "packed"

    def check(self, table: np.ndarray) -> None:
        few, _, subsets = self.few(table, 24)
        theirs = self._baseline(few, list(subsets))()
        hits = self.ours(few, -1, estimator="plugin").to_frame()
        best = np.argsort(-theirs)[: len(hits)]
        np.testing.assert_array_equal(hits["variables"].tolist(), subsets[best])
        np.testing.assert_allclose(hits["score"], theirs[best], **TOLERANCE)

    def baseline_seconds(self, table: np.ndarray) -> float:
        subsets = self.random_subsets(N_BASELINE_SUBSETS)
        return best_seconds(self._baseline(table, subsets)) / len(subsets)

    def least_work(self, table: np.ndarray, kernel: str) -> Operations:
        n_cells = 3 * (int(table.max()) + 1) ** self.top(0)  # For two classes, and for both.
        words = _least_words(table, self.top(0), _target(len(table)))
        return Operations(words=words, look_ups=n_cells * self.n_subsets(self.n_columns))

    def peers(self, table: np.ndarray) -> Iterator[tuple[str, Callable[[], peers.Call], float]]:
        few, order, subsets = self.few(table, 8)
        ours = self.ours(few, -1, estimator="plugin", top=len(subsets)).to_frame()["score"].mean()
        set_up = partial(peers.sklearn_informations, few, order, _target(len(table)))
        yield "scikit-learn", set_up, ours

    def _baseline(self, table: np.ndarray, subsets: list[np.ndarray]) -> Callable[[], np.ndarray]:
        columns, n_states = np.ascontiguousarray(table.T), int(table.max()) + 1
        return partial(baselines.informations, columns, subsets, n_states, _target(len(table)))


class Gaussian(Workload):
    estimator = "gaussian"

    def check(self, table: np.ndarray) -> None:
        few, order, subsets = self.few(table, 18)
        theirs = baselines.gaussian_entropies(np.cov(few.T), subsets)
        np.testing.assert_allclose(self._uncorrected(few, order), theirs.mean(), **TOLERANCE)

    def baseline_seconds(self, table: np.ndarray) -> float:
        covariance, subsets = np.cov(table.T), self.random_subsets(N_CHOLESKY_SUBSETS)
        sizes = set(map(len, subsets))
        batches = [np.array([s for s in subsets if len(s) == size]) for size in sizes]
        seconds = best_seconds(
            lambda: [baselines.gaussian_entropies(covariance, b) for b in batches]
        )
        return seconds / len(subsets)

    def least_work(self, table: np.ndarray, kernel: str) -> Operations:
        n = self.n_columns
        if self.order is None:
            return Operations(logs=self.n_subsets(n))
        return Operations(factors=self.n_subsets(n), logs=math.comb(n, self.order - 1))

    def peers(self, table: np.ndarray) -> Iterator[tuple[str, Callable[[], peers.Call], float]]:
        if self.has_peers:
            few, order, _ = self.few(table, 20)
            ours = self._uncorrected(few, order)
            yield "hoi", partial(peers.hoi_entropies, few, order), ours
            yield "THOI", partial(peers.thoi_entropies, few, order), ours

    def _uncorrected(self, table: np.ndarray, order: int) -> float:
        covariance, top = il.Covariance(np.cov(table.T)), self.top(table.shape[1])
        profile = il.decompose(covariance, max_order=top, exhaustive=True, progress=False)
        return float(profile.mean_entropies()[order])


def _least_words(table: np.ndarray, order: int, target: np.ndarray | None = None) -> float:
    """For the top order: each group of pivots' rows, once for each set of the other items."""
    counters = Analysis(table, target, {"estimator": "plugin"}, Requirements()).estimator.counters
    n, n_states, activity = table.shape[1], counters.table.n_codes, counters.table.activity
    schedule = counters.packed._planner.schedule(order)
    assert schedule is not None
    if activity.active_rows.mean() < len(table) / 10:  # Most words are empty, and are skipped.
        return 0.0
    n_items, ends = int(n_states[0]) - 1, schedule.first_pivot[1:].tolist()
    if schedule.first_pivot[0] == n:
        return math.comb(n, order) * n_items**order * len(table) / 64
    n_sets = sum(math.comb(end - 1, order - 1) for end in ends) * n_items ** (order - 1)
    return n_sets * len(table) / 64


@cache
def _target(n_rows: int) -> np.ndarray:
    return np.random.default_rng(1).integers(2, size=n_rows, dtype=np.uint8)


def _uniform(n_states: int, n_rows: int, n_columns: int) -> np.ndarray:
    return np.random.default_rng(0).integers(n_states, size=(n_rows, n_columns), dtype=np.uint8)


def _gappy(n_rows: int, n_columns: int) -> np.ndarray:
    table = _uniform(3, n_rows, n_columns).astype(np.float32)
    table[np.random.default_rng(1).random(table.shape, np.float32) < 0.02] = np.nan
    return table


def _correlated(n_rows: int, n_columns: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    return rng.normal(size=(n_rows, n_columns)) + rng.normal(size=(n_rows, 1))


def _retina(path: Path, n_rows: int, n_columns: int) -> np.ndarray:
    """For more rows, the recording is repeated with its cells moved round."""
    table = il.read_table(path, variable_axis=1).to_numpy()
    repeats = [np.roll(table, shift, axis=1) for shift in range(-(-n_rows // len(table)))]
    return np.ascontiguousarray(np.vstack(repeats)[:n_rows, :n_columns])


def all_workloads(retina: Path | None) -> list[Workload]:
    bits, threes = partial(_uniform, 2), partial(_uniform, 3)
    spikes: list[Workload] = [] if retina is None else [
        Counts("Retina", partial(_retina, retina), 283_041, 160, 4, 5000, has_peers=True),
        Counts(
            "Retina", partial(_retina, retina), 283_041, 160, 5, 3000, is_long=True, has_peers=True
        ),
    ]  # fmt: skip
    return [
        *spikes,
        Counts("Fair bits", bits, 100_000, 400, 3, 4000, has_peers=True),
        Scan("Scan, three states", threes, 100_000, 200, 3, 600),
        Gaussian("Gaussian", _correlated, 1000, 26, None, 150, has_peers=True),
        Gaussian("Gaussian", _correlated, 1000, 30, None, is_long=True),
        Gaussian("Gaussian", _correlated, 1000, 100, 5, 300),
        Counts("Fair bits", bits, 100_000, 20, None),
        Counts("100 states", partial(_uniform, 100), 100_000, 24, 3, 20),
        CountsAmongGaps("Three states, 2% gaps", _gappy, 100_000, 50, 3, 60),
    ]
