"""The HMI that two hierarchies share by chance: when one's elements are relabelled at random."""

import numpy as np

from infolevels._core.arrays import Floats, Ints
from infolevels._core.parallel import Workers
from infolevels._core.workload import Workload
from infolevels._kernels.hypergeometric import expected_terms
from infolevels.hierarchies.information import Aligned, Stack, log_table, n_levels

SECONDS_PER_OVERLAP = 4e-9
SECONDS_PER_PERMUTATION = 50e-6

# The paper's stopping rule. It cannot be met where the mean is all but 0, hence the cap.
RELATIVE_ERROR = 0.01
MIN_PERMUTATIONS, MAX_PERMUTATIONS = 100, 100_000
TIE_TOLERANCE = 1e-12


def expected_by_level(a: Aligned, b: Aligned, workers: Workers) -> Floats:
    """The exact mean over all relabellings.

    A level's HMI is a signed sum of four flat joint entropies, so its mean is bilinear in the two
    trees' changes of block sizes at that level. Blocks that do not split there cancel.
    """
    logs = log_table(len(a.order))
    by_variant = [
        _expected(x.changes(), y.changes(), n_levels(a, b), logs, workers)
        for x, y in zip(a.variants, b.variants, strict=True)
    ]
    return np.maximum(np.mean(by_variant, axis=0), 0)


def _expected(changes: Ints, other: Ints, n_levels: int, logs: Floats, workers: Workers) -> Floats:
    if not len(changes):
        return np.zeros(n_levels)
    n, levels = len(logs) - 1, changes[:, 0]
    bounds = np.searchsorted(other[:, 0], np.arange(n_levels + 1))
    # An overlap has a few likely values, and some more for each unit of its standard deviation.
    spreads = (
        np.sqrt(changes[:, 1] / n) * np.bincount(other[:, 0], other[:, 1] ** 0.5, n_levels)[levels]
    )
    seconds = SECONDS_PER_OVERLAP * (12 * np.diff(bounds)[levels] + 9 * spreads)
    work = Workload(len(changes), seconds.sum(), seconds.max())
    with workers.running(work.seconds) as runner:
        terms = runner.map(
            "Chance level",
            lambda start, stop: expected_terms(changes[start:stop], other, bounds, logs),
            work,
        )
        return np.bincount(levels, np.concatenate(list(terms)), n_levels) / n


def permuted_hmi(
    a: Aligned, b: Aligned, n_permutations: int, workers: Workers, rng: np.random.Generator
) -> Floats:
    stack, pair, entropy = Stack([a, b]), np.array([[0, 1]]), int(rng.integers(2**63))

    def draw(start: int, stop: int) -> list[float]:
        chunk_rng = np.random.default_rng([entropy, start])
        orders = (np.array([a.order, chunk_rng.permutation(b.order)]) for _ in range(start, stop))
        return [stack.hmi(pair, order)[0] for order in orders]

    seconds = n_permutations * (SECONDS_PER_PERMUTATION + stack.seconds_per_pair)
    with workers.running(seconds) as runner:
        chunks = runner.map("Permuting", draw, Workload(n_permutations, seconds))
        return np.concatenate(list(chunks))


def sampled_expectation(
    a: Aligned, b: Aligned, workers: Workers, rng: np.random.Generator
) -> float:
    """The paper's estimate: permutations are drawn until the mean's relative error is 1%."""
    values = permuted_hmi(a, b, MIN_PERMUTATIONS, workers, rng)
    while len(values) < MAX_PERMUTATIONS:
        if values.std(ddof=1) / np.sqrt(len(values)) <= RELATIVE_ERROR * values.mean() + 1e-12:
            break
        values = np.append(values, permuted_hmi(a, b, len(values) // 2, workers, rng))
    return max(0.0, float(values.mean()))


def p_value(observed: float, permuted: Floats) -> float:
    """The observed labelling counts as one of the permutations, so this is never 0."""
    n_as_large = np.count_nonzero(permuted >= observed - TIE_TOLERANCE * max(1, observed))
    return (1 + int(n_as_large)) / (1 + len(permuted))
