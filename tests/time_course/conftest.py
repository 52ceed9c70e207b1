import numpy as np
import pandas as pd
import pytest

from tests.cli.conftest import cli  # noqa: F401


@pytest.fixture
def trials():
    """Makes independent bits, a stimulus `y`, and the columns `trial` and `t`."""

    def make(n_trials=80, n_times=8, n_columns=4, seed=0):
        rng = np.random.default_rng(seed)
        bits = rng.integers(2, size=(n_trials * n_times, n_columns))
        table = pd.DataFrame(bits, columns=list("abcdefgh"[:n_columns]))
        table["y"] = np.repeat(rng.integers(2, size=n_trials), n_times)
        table["trial"], table["t"] = np.divmod(np.arange(len(table)), n_times)
        return table

    return make
