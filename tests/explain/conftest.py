import matplotlib.pyplot as plt
import pytest

import infolevels as il


@pytest.fixture(scope="session")
def explain():
    """With a short search, and networks that take a few steps unless `effort` is given."""

    def run(data, **options):
        return il.explain(
            data, **{"effort": 0.002, "rng": 0, "n_jobs": 1, "device": "cpu"} | options
        )

    return run


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")
