"""The HMI that two hierarchies share by chance: when one's elements are relabelled at random."""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.options import new_seed
from infolevels._core.parallel import Workers
from infolevels._core.workload import Workload
from infolevels._kernels.hypergeometric import expected_terms
from infolevels.hierarchies.measures.alignment import AlignedTree, count_levels
from infolevels.hierarchies.measures.information import TreeBatch, log_table

# Predicted times, which only size the chunks of parallel work.
SECONDS_PER_OVERLAP = 4e-9
SECONDS_PER_PERMUTATION = 50e-6

# The paper's stopping rule. It cannot be met where the mean is almost 0, hence the maximum.
RELATIVE_ERROR = 0.01
MIN_PERMUTATIONS, MAX_PERMUTATIONS = 100, 100_000
# Differences below this are rounding error.
TOLERANCE_NATS = 1e-12


def expected_by_level(a: AlignedTree, b: AlignedTree, workers: Workers) -> Floats:
    """The exact mean of each level's HMI over all relabellings.

    A level's HMI is a signed sum of four joint entropies of flat partitions. The mean of each is a
    sum over pairs of blocks, whose overlap is hypergeometric and depends on their sizes alone.
    Blocks that do not split at the level cancel, which leaves the changes in the counts of blocks.
    """
    logs, n_levels = log_table(len(a.order)), count_levels(a, b)
    by_assignment = [
        _expected(of_a.block_count_changes(), of_b.block_count_changes(), n_levels, logs, workers)
        for of_a, of_b in zip(a.assignments, b.assignments, strict=True)
    ]
    return np.maximum(np.mean(by_assignment, axis=0), 0)


def _expected(
    changes_a: Ints, changes_b: Ints, n_levels: int, logs: Floats, workers: Workers
) -> Floats:
    if not len(changes_a):
        return np.zeros(n_levels)
    n, levels, sizes = len(logs) - 1, changes_a[:, 0], changes_a[:, 1]
    level_bounds = np.searchsorted(changes_b[:, 0], np.arange(n_levels + 1))

    # The kernel sums over the likely overlaps of two blocks: about 12 values, and 9 more for each
    # unit of the overlap's standard deviation, which is about sqrt(size_a * size_b / n).
    root_sizes_b = np.bincount(changes_b[:, 0], changes_b[:, 1] ** 0.5, n_levels)
    deviations = np.sqrt(sizes / n) * root_sizes_b[levels]
    seconds = SECONDS_PER_OVERLAP * (12 * np.diff(level_bounds)[levels] + 9 * deviations)
    work = Workload(len(changes_a), seconds.sum(), seconds.max())

    def terms(start: int, stop: int) -> Floats:
        return expected_terms(changes_a[start:stop], changes_b, level_bounds, logs)

    with workers.running(work.seconds) as runner:
        chunks = runner.map("Chance level", terms, work)
        return np.bincount(levels, np.concatenate(list(chunks)), n_levels) / n


def permuted_hmi(
    a: AlignedTree, b: AlignedTree, n_permutations: int, workers: Workers, rng: np.random.Generator
) -> Floats:
    """The HMI after each of `n_permutations` random relabellings of `b`."""
    batch, pair, seed = TreeBatch([a, b]), np.array([[0, 1]]), new_seed(rng)
    per_stream = _permutations_per_stream(n_permutations, batch.element_visits)
    firsts = range(0, n_permutations, per_stream)

    def draw_streams(start: int, stop: int) -> list[float]:
        values = []
        for first in firsts[start:stop]:
            stream = np.random.default_rng([seed, first])
            for _ in range(min(per_stream, n_permutations - first)):
                orders = np.array([a.order, stream.permutation(b.order)])
                values.append(batch.hmi(pair, orders)[0])
        return values

    seconds = n_permutations * (SECONDS_PER_PERMUTATION + batch.seconds_per_pair)
    with workers.running(seconds) as runner:
        chunks = runner.map("Permuting", draw_streams, Workload(len(firsts), seconds))
        return np.concatenate(list(chunks))


def _permutations_per_stream(n_permutations: int, element_visits: float) -> int:
    """How many consecutive permutations share a random stream, and so a thread.

    It aims at 64 streams, each of 100,000 to 1,250,000 visits to elements, where drawing a
    permutation counts as 1,275 visits. Any rule would be valid, but this one is part of what a seed
    means: it must not follow the predicted times, or tuning those would change seeded results.
    """
    visits = 1_275 + element_visits
    return max(1, int(np.clip(n_permutations / 64, 100_000 / visits, 1_250_000 / visits)))


def monte_carlo_ehmi(
    a: AlignedTree, b: AlignedTree, workers: Workers, rng: np.random.Generator
) -> float:
    """The paper's estimate: permutations are drawn until the mean's relative error is 1%."""
    values = permuted_hmi(a, b, MIN_PERMUTATIONS, workers, rng)
    while len(values) < MAX_PERMUTATIONS:
        standard_error = values.std(ddof=1) / np.sqrt(len(values))
        if standard_error <= RELATIVE_ERROR * values.mean() + TOLERANCE_NATS:
            break
        values = np.append(values, permuted_hmi(a, b, len(values) // 2, workers, rng))
    return max(0.0, float(values.mean()))


def p_value(observed: float, permuted: Floats) -> float:
    """The observed labelling counts as one of the permutations, so this is never 0."""
    n_as_large = np.count_nonzero(permuted >= observed - TOLERANCE_NATS * max(1, observed))
    return (1 + int(n_as_large)) / (1 + len(permuted))
