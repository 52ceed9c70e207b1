"""Options that are given more than once."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def table(cli):
    bits = np.random.default_rng(0).integers(2, size=(200, 4))
    pd.DataFrame(bits, columns=list("abcd")).to_csv("bits.csv", index=False)
    return "bits.csv"


def test_given_repeats(cli, table):
    run = cli("orders", table, "--given", "a", "--given", "b", "--keep", "[cd]", "--resamples", 0)
    assert "2 variables given 'a', 'b'" in run.out
    assert "more than once" in cli("orders", table, "--given", "a", "--given", "a").err


@pytest.mark.parametrize(
    ("command", "option"), [("orders", "--target"), ("scan", "--weights"), ("tree", "--groups")]
)
def test_a_second_value_is_refused(cli, table, command, option):
    run = cli(command, table, option, "a", f"{option}=b")
    assert run.status == 2
    assert f"{option} takes one value" in run.err
