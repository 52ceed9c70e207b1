"""Set-up for the tests and the doctests."""

import gc
import os
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parent

os.environ["MPLBACKEND"] = "agg"
# The tests share the cores, so each takes one thread unless it asks for more.
os.environ |= {"LOKY_MAX_CPU_COUNT": "1", "OMP_NUM_THREADS": "1"}
os.environ |= {"OPENBLAS_THREAD_TIMEOUT": "4", "OMP_WAIT_POLICY": "passive"}
# With glibc, freed arrays are then used again, where the system would clear new pages for each.
os.environ |= dict.fromkeys(["MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"], str(2**28))
# Or each of the tests' many processes would compile the package's source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# Triton's kernels then run on the CPU. It is read on import, so one process cannot do both.
os.environ.setdefault("TRITON_INTERPRET", "1")
if not find_spec("triton"):  # It is for Linux only, and the search for doctests imports every file.
    collect_ignore = ["src/infolevels/_gpu", "tests/gpu/compiling.py", "tests/gpu/probe.py"]
gc.set_threshold(100_000)  # With PyTorch and Numba loaded, a full collection is slow.


def pytest_collection_finish():
    gc.freeze()  # What the imports made lives to the end, so no collection need look at it.


def pytest_unconfigure():
    if "triton" in sys.modules:  # Or it would list its frozen objects as leaks.
        gc.unfreeze()


@pytest.fixture(autouse=True)
def compiled_kernels(monkeypatch):
    """Or on an empty cache, tests of small inputs would not reach the compiled code."""
    monkeypatch.setattr("infolevels._core.plain.MAX_STEPS", 0)


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples" / "data", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def run_the_manual_among_its_files(request):
    if request.path.suffix == ".md":
        request.getfixturevalue("example_files")


@pytest.fixture
def short_pairwise_fit(monkeypatch):
    """For tests that do not judge the profile that pairs would give. It is still made, roughly."""
    monkeypatch.setattr("infolevels.estimators.budgets.MAX_FIT_SWEEPS", 10)
    monkeypatch.setattr("infolevels.estimators.budgets.DRAWS_PER_SAMPLER", 2)


@pytest.fixture
def short_fits(short_pairwise_fit, monkeypatch):
    """For tests of where the work runs. The fits take most of their time, and always run here."""
    monkeypatch.setattr("infolevels.estimators.budgets.MIN_MODELLED_ROWS", 1000)
    monkeypatch.setattr("infolevels.estimators.budgets.MAX_MODELLED_ROWS", 1000)
    monkeypatch.setattr("infolevels.estimators.budgets.MAX_EXCESS_TERMS", 2)


@pytest.fixture
def claims_only(monkeypatch):
    """No claim about counted columns reads the intervals, which take most of the time."""
    monkeypatch.setattr(
        "infolevels.analyses.decompose.from_entropies.profile_evidence",
        lambda analysis, plan, untested, resolution: untested,
    )


@pytest.fixture
def intervals_only(monkeypatch):
    """No interval reads the tests of orders, which come after it."""
    from infolevels.inference.order_tests.claims import Claims

    monkeypatch.setattr(
        "infolevels.analyses.decompose.from_entropies.claims_of_a_sample", lambda *_: Claims()
    )


@pytest.fixture
def shared():
    """Public data that is not ours to ship."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder
