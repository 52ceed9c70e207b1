"""The benchmark of default calls leaves none out, and its cases run."""

import pytest

import infolevels as il
from benchmarks.call_cases import LEFT_OUT, all_cases
from benchmarks.calls import is_chosen
from infolevels.cli import app

CASES = all_cases()


def test_every_public_function_and_command_has_a_case():
    functions = {name for name in il.__all__ if name[0].islower()} - LEFT_OUT
    commands = {each.callback.__name__ for each in app.registered_commands} - LEFT_OUT
    assert functions <= {case.call.split()[0] for case in CASES}
    assert {f"infolevels {c.replace('_', '-')}" for c in commands} <= {c.call for c in CASES}


def test_a_filter_needs_all_its_words_and_any_filter_will_do():
    chosen = [case.name for case in CASES if is_chosen(case, ["GAPS pid", "read_table"])]
    assert chosen == ["pid, gaps", "read_table, CSV"]


@pytest.mark.filterwarnings("ignore::infolevels.ResultWarning")
@pytest.mark.parametrize(
    "case", [c for c in CASES if is_chosen(c, ["pid,", "read_"])], ids=lambda case: case.name
)
def test_each_kind_of_input_can_be_made_and_used(case, tmp_path):
    assert case.prepare(200, tmp_path)() is not None
