"""How much work a time course gets. These are counts, so results do not depend on the machine."""

N_FLIPS = 999
# By default, subsets hold up to this many columns, with any target, while they have no more scores
# than this. Two orders are always taken, since the second is where an XOR shows.
DEFAULT_COLUMNS, DEFAULT_SCORES = 4, 2_000
# An order with more scores than this, summed over all the rows, has a random sample of its subsets.
SCORED_ROWS = 500_000_000
MIN_SCORES = 5_000
# Nor does `exhaustive` go past this.
MAX_SCORED_ROWS = 200_000_000_000
# A subset with more scores than this could show nothing in any likely number of trials.
MAX_SCORES_OF_SUBSET = 10_000
# So few strata also have scores of their own, at the first order.
MAX_SEPARATE_STRATA = 8
# So many stretches of the first order's spans are tested for more than that order explains.
MAX_STRETCHES = 3
