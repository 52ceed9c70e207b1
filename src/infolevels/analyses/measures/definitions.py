"""Each plain measure as a weighted sum of h_k, the mean entropy of k of the n variables."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    name: str
    terms: Callable[[int], list[tuple[int, float]]]  # (subset size, coefficient), for n variables
    order: int = 1  # the fewest variables that it is defined for
    is_dependence: bool = True  # whether it is 0 for independent columns
    is_signed: bool = False
    has_target: bool = False  # Then the entropies are the target's, given the subsets.

    def coefficients(self, n_variables: int) -> dict[int, float]:
        """By size, and 0 for any other."""
        summed: dict[int, float] = defaultdict(float)
        for size, coefficient in self.terms(n_variables):
            summed[size] += coefficient
        return summed


# By the name of the function that gives each.
MEASURES = {
    "entropy": Measure("entropy", lambda n: [(n, 1)], is_dependence=False),
    "mutual_information": Measure(
        "mutual information", lambda n: [(0, 1), (n, -1)], has_target=True
    ),
    "total_correlation": Measure("total correlation", lambda n: [(1, n), (n, -1)]),
    "dual_total_correlation": Measure("dual total correlation", lambda n: [(n - 1, n), (n, 1 - n)]),
    "o_information": Measure(
        "O-information", lambda n: [(1, n), (n - 1, -n), (n, n - 2)], is_signed=True
    ),
    "s_information": Measure("S-information", lambda n: [(1, n), (n - 1, n), (n, -n)]),
    "tse_complexity": Measure(
        "TSE complexity", lambda n: [*((k, 1) for k in range(1, n)), (n, (1 - n) / 2)]
    ),
}
