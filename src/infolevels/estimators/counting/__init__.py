"""Entropies of discrete columns, from the counts of their patterns.

`estimator` is the interface that analyses see, and `counters` chooses among the ways of counting:
`packed`, `tensors`, `lattice`, `tables`, `sorting` and `refinement`. All give the same numbers.
"""

from infolevels.estimators.counting import estimator as estimator  # It registers itself.
