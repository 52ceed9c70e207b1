"""Some tests of every kernel again as plain Python, which also checks every array index."""

import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]
SELECTIONS = {
    "analyses/test_scan_scores.py": ("target1-gain or bitmaps-target0-syn or bitmaps-2-target4"),
    "experiments/test_classes.py": ("closed_form and 14-1"),
    "hierarchies/test_compare.py": ("definition or permutations"),
    "hierarchies/test_support.py": ("definitions and 0-2"),
    "inference/test_nulls.py": ("numpys"),
    "inference/test_pairwise.py": ("visits"),
    "io/test_newick.py": ("malformed or programs_write"),
    "kernels/test_against_reference.py": (
        "False-5 or True-6 or True-4 or chao or cap or (chains and tapered-1) or 0.03-11-3"
    ),
    "kernels/test_gaussian.py": ("chains or 5-5-0 or 3-None-0 or 7-3-2 or None-5-3 or 12-4-41"),
    "kernels/test_interactions.py": ("least_squares or parity or rough or head1"),
    "kernels/test_lower_order.py": ("dictionary or logistic or dense"),
    "pid/test_solver.py": ("gates or loop or hypergeometric"),
    "kernels/test_subset_counters.py": (
        "test_bitmaps and (3-mixed or 0-bits or 1-wider or 0-singles) or sorting and 2-mixed"
        " or splits and 3-coins or by_rows and 3-mixed"
    ),
}


def test_kernels_agree_without_compilation():
    selection = " or ".join(f"({Path(file).name} and ({k}))" for file, k in SELECTIONS.items())
    command = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", "-k", selection]
    command += [TESTS / file for file in SELECTIONS]
    env = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    run = subprocess.run(command, env=env, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-3000:]
    assert all(f"{Path(file).name}::" in run.stdout for file in SELECTIONS)
