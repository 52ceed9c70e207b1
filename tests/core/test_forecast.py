"""The line that states a long call's time, on a clock that the tests move."""

import numpy as np
import pytest

import infolevels as il
from infolevels._core import forecast
from infolevels._core.forecast import Forecast
from infolevels._core.parallel import Workers

BITS = np.random.default_rng(0).integers(2, size=(200, 4))


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(forecast, "monotonic", lambda: now[0])
    return now


def work(call, clock, seconds, pace):
    call.begin_stage(seconds)
    for _ in range(seconds):
        clock[0] += pace
        call.advance("Counting", 1)


def test_many_stages_share_one_line(clock, capsys):
    call = Forecast(n_threads=2)
    call.plan(600, "Decomposing")
    for _ in range(10):
        work(call, clock, 60, pace=1)  # Twice as slow as predicted.
    assert capsys.readouterr() == ("", "Decomposing: expect roughly 5 minutes more.\n")


def test_the_measured_pace_corrects_a_large_miss(clock, capsys):
    call = Forecast(n_threads=1)
    call.begin_stage(2)
    for _ in range(128):
        clock[0] += 0.5
        call.advance("Counting", 2 / 128)
    assert capsys.readouterr().err == "Counting: expect roughly 53 seconds more.\n"


def test_a_wait_for_the_compiler_is_no_slow_pace(clock, capsys):
    call = Forecast(n_threads=1)
    call.begin_stage(10)
    for wait in [30, 1, 30, *[1] * 7]:
        clock[0] += wait
        call.advance("Counting", 1)
    assert not capsys.readouterr().err


@pytest.mark.parametrize(
    ("seconds", "progress", "n_lines"), [(99, True, 1), (99, False, 0), (9, True, 0)]
)
def test_a_stage_that_no_plan_foresaw_speaks_for_itself(capsys, seconds, progress, n_lines):
    workers = Workers.from_options(1, progress)
    for _ in range(3):
        with workers.saving_to(None).running(seconds):
            pass
    assert capsys.readouterr().err.count("expect roughly") == n_lines


@pytest.mark.parametrize(("call", "long"), [(il.decompose, 0.01), (il.scan, 0)])
def test_a_line_changes_no_result_and_can_be_turned_off(call, long, monkeypatch, capsys):
    short = call(BITS, rng=0)
    monkeypatch.setattr(forecast, "LONG_SECONDS", long)
    call(BITS, rng=0, progress=False)
    assert not capsys.readouterr().err
    assert call(BITS, rng=0).to_dict() == short.to_dict()
    assert capsys.readouterr().err.count("expect roughly") == 1


@pytest.mark.parametrize("options", [{}, {"target": 0}, {"exact": True}, {"n_resamples": 0}])
def test_a_profile_is_priced_as_the_sum_of_its_stages(options, monkeypatch):
    planned, stages = [], []

    def plan(self, seconds, doing):
        planned.append(seconds)
        stages.clear()

    monkeypatch.setattr(Forecast, "plan", plan)
    monkeypatch.setattr(Forecast, "begin_stage", lambda self, seconds: stages.append(seconds))
    il.decompose(BITS, rng=0, **options)
    assert planned == [pytest.approx(sum(stages), rel=0.1)]
