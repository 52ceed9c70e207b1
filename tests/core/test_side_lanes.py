"""Work that is begun early, beside a call's other stages."""

import threading
import time
from contextlib import suppress

import pytest

from infolevels._core.parallel import Workers
from infolevels._core.workload import Workload

WORK = Workload(40, seconds=2.0)


@pytest.mark.parametrize("n_jobs", [1, 2, 3])
def test_lanes_together_run_no_more_chunks_at_once_than_n_jobs(n_jobs):
    slots, workers, progress = threading.Semaphore(n_jobs), Workers(n_jobs, False), []

    def task(start, stop):
        assert slots.acquire(blocking=False)
        time.sleep(0.002)
        slots.release()
        return stop - start

    def count(runner):
        return sum(runner.map("", task, WORK))

    with (
        workers.starting_early(count) as one,
        workers.starting_early(count) as other,
        workers.running(0) as runner,
    ):
        assert count(runner) == 40
        watched = type(runner)(n_jobs, lambda _, amount: progress.append(amount))
        assert (one(watched), other(watched)) == (40, 40)
    assert sum(progress) == pytest.approx(4.0)


def test_it_begins_before_its_result_is_asked_for_only_with_a_spare_thread():
    begun = threading.Event()
    with Workers(1, False).starting_early(lambda _: begun.set()):
        assert not begun.wait(0.05)
    with Workers(2, False).starting_early(lambda _: begun.set()):
        assert begun.wait(60)


def test_its_error_is_raised_where_its_result_is_asked_for():
    workers = Workers(2, False)
    with (
        workers.starting_early(lambda _: 1 / 0) as finish,
        workers.running(0) as runner,
        pytest.raises(ZeroDivisionError),
    ):
        finish(runner)


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_it_stops_once_its_result_cannot_be_asked_for(is_interrupted):
    stopped, before = threading.Event(), {*threading.enumerate()}

    def endless(runner):
        try:
            while True:
                list(runner.map("", lambda *_: time.sleep(0.001), WORK))
        finally:
            stopped.set()

    with suppress(KeyboardInterrupt), Workers(2, False).starting_early(endless):
        if is_interrupted:
            raise KeyboardInterrupt
    assert stopped.wait(60 * is_interrupted)
    for thread in {*threading.enumerate()} - before:
        thread.join(10)
        assert not thread.is_alive()
