"""How much work `pid` takes on. Charges are in rows, as in `estimators.budgets`."""

from infolevels._core.limits import Limit

PAIRS = Limit(
    2 * 10**6,
    "pairs of sources",
    "Choose fewer (sources=, --source), or look for interacting pairs with scan.",
)

# The solver stops when its bounds are this close, in nats. A half only feeds a bias correction.
GAP, GAP_OF_A_HALF = 1e-8, 1e-7

# The rows are dealt into the most of these lots whose halves all cost no more than this.
N_LOTS, HALVES = (16, 8, 4), 2 * 10**9

# A pair whose table or program is larger than this is left out.
# A sample's table is held once for each lot or unit.
MAX_CELLS, MAX_EXACT_CELLS, MAX_SOLVER_CHARGE = 10**5, 10**7, 10**10
CELLS_AT_ONCE = 2**17
TYPICAL_NEWTON_STEPS = 15


def n_lots(charge: float) -> int:
    """`charge` is for decomposing every pair once."""
    return next((n for n in N_LOTS if 2 * (n - 1) * charge <= HALVES), N_LOTS[-1])


def table_charge(n_cells: int) -> float:
    """For the entropies of one table and its margins."""
    return 30.0 * n_cells


def residual_test_charge(n_rows: int, *, by_table: bool) -> float:
    return 40_000.0 + n_rows if by_table else 200_000.0 + 100 * n_rows


def solver_charge(n_a: int, n_b: int, n_y: int) -> float:
    """For one program of BROJA's, in which `n_a` is the larger alphabet."""
    eliminated = n_a * n_y * ((n_b + 1) * n_y) ** 2 / 2 + (n_b * n_y) ** 3 / 6
    assembled = n_a * n_b * n_y * (n_y + 12) + ((n_a + n_b) * n_y) ** 2 / 2
    return TYPICAL_NEWTON_STEPS * (assembled + eliminated / 10)
