import matplotlib.pyplot as plt
import pytest

import infolevels as il


@pytest.fixture(scope="session")
def neural():
    """`decompose` with a short, seeded training of at most 60 steps, and without the tests."""

    def run(data, **options):
        quick = {"effort": 0.002, "rng": 0, "n_jobs": 1, "device": "cpu", "n_resamples": 0}
        return il.decompose(data, estimator="neural", **quick | options)

    return run


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")
