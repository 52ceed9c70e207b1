"""Options that are given more than once."""

import numpy as np
import pandas as pd
import pytest
import typer

from infolevels.cli import app

COMMANDS = typer.main.get_command(app).commands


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


@pytest.mark.parametrize("command", COMMANDS)
def test_so_is_that_of_every_option(cli, command):
    options = [p for p in COMMANDS[command].params if p.param_type_name == "option"]
    for option in (p for p in options if not (p.multiple or p.is_flag)):
        once = [option.opts[0], *["1"] * option.nargs]
        assert f"{once[0]} takes one value" in cli(command, "a.csv", *once, *once).err


@pytest.mark.parametrize("command", COMMANDS)
def test_a_flag_and_its_opposite_are_refused(cli, command):
    run = cli(command, "a.csv", "--header", "--no-header")
    assert "--header and --no-header" in run.err


def test_a_flag_may_be_repeated(cli, table):
    assert cli("orders", table, "--header", "--header", "--resamples", 0).status == 0
