"""Set-up for the tests and the doctests."""

import gc
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent

os.environ["MPLBACKEND"] = "agg"
# The tests share the cores, which idle threads would spin on.
os.environ |= {"OPENBLAS_THREAD_TIMEOUT": "4", "OMP_WAIT_POLICY": "passive"}
# Or each of the tests' many processes would compile the package's source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
gc.set_threshold(100_000)  # With PyTorch and Numba loaded, a full collection is slow.


def pytest_collection_finish():
    gc.freeze()  # What the imports made lives to the end, so no collection need look at it.


@pytest.fixture
def example_files(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples" / "data", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def run_the_manual_among_its_files(request):
    if request.path.suffix == ".md":
        request.getfixturevalue("example_files")


@pytest.fixture
def shared():
    """Public data that is not ours to ship."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture
def run_uncompiled(request):
    """Rerun some of this file's tests as plain Python, which also checks every array index."""
    if "NUMBA_DISABLE_JIT" in os.environ:
        pytest.skip("this is the run without compilation")

    def run(selection):
        command = [sys.executable, "-m", "pytest", "-q", request.path, "-k", selection]
        command += ["-p", "no:cacheprovider"]
        env = os.environ | {"NUMBA_DISABLE_JIT": "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        return subprocess.run(command, env=env, capture_output=True, text=True)

    return run
