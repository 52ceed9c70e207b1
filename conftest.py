"""Set-up for the tests and the doctests."""

import hashlib
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent

# Numba does not notice an edit to a kernel that another file calls, so key its cache on them all.
kernels = b"".join(path.read_bytes() for path in sorted(ROOT.glob("src/*/_kernels/*.py")))
os.environ["NUMBA_CACHE_DIR"] = str(
    ROOT / ".numba_cache" / hashlib.sha256(kernels).hexdigest()[:16]
)
os.environ["MPLBACKEND"] = "agg"


@pytest.fixture
def shared():
    """Public data that is not ours to ship."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder
