import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from infolevels._core.blas import one_blas_thread
from infolevels._core.runner import Runner
from infolevels._core.workload import Workload


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_chunks_cover_the_steps_in_order_on_at_most_n_jobs_threads(n_jobs):
    slots, progress = threading.Semaphore(n_jobs), []

    def task(start, stop):
        assert slots.acquire(blocking=False)
        time.sleep(0.002)
        slots.release()
        return range(start, stop)

    runner = Runner(n_jobs, lambda label, amount: progress.append(amount))
    chunks = list(runner.map("", task, Workload(1001, seconds=2.0)))
    assert [step for chunk in chunks for step in chunk] == list(range(1001))
    assert len(chunks) > 10
    assert sum(progress) == pytest.approx(2.0)


@pytest.mark.parametrize("kind", [ValueError, SystemExit])
def test_what_a_task_raises_reaches_the_caller(kind):
    def task(start, stop):
        raise kind

    with pytest.raises(kind):
        list(Runner(2, lambda *_: None).map("", task, Workload(100, seconds=2.0)))


def test_ctrl_c_ends_the_process_while_a_chunk_is_still_running():
    """A chunk that compiles a kernel or fits a model can take long. This one never ends."""
    script = """if True:
        import signal, threading
        from infolevels._core.threads import on_threads
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def task(start, stop):
            print(flush=True)
            threading.Event().wait()
        list(on_threads(task, iter([(0, 1)]), 1))
    """
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(timeout=60) == -signal.SIGINT
        finally:
            process.kill()


def test_a_few_slow_steps_shorten_every_chunk():
    assert Workload(10**6, 1.0, slowest_step_seconds=0.1).chunk_size() <= 3


@pytest.mark.parametrize("done", [0, 12_345])
def test_chunks_of_unlike_steps_cost_alike(done):
    each = np.arange(1, 101) ** 2 * 1e-8
    work = Workload(100_000, 1000 * each.sum(), stretches=(np.full(100, 1000), 1000 * each))
    starts, stops = np.transpose(list(work.chunks(done)))
    assert [*starts, 100_000] == [done, *stops]
    costs = np.add.reduceat(each.repeat(1000), starts)
    np.testing.assert_allclose(costs[1:], 0.05, rtol=0.02)


def test_short_stretches_with_a_set_up_are_not_cut():
    n_steps, seconds = np.array([7] * 99 + [10_000]), np.array([0.03] * 99 + [5.0])
    work = Workload(n_steps.sum(), seconds.sum(), 0.0, 1e-3, (n_steps, seconds))
    stops = np.array([stop for _, stop in work.chunks()])
    assert not (stops[stops < 700] % 7).any()
    assert len(stops[stops > 700]) > 90


def test_overlapping_calls_leave_the_blas_threads_as_they_were():
    def n_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = n_threads(), one_blas_thread(), one_blas_thread()
        first.__enter__(), second.__enter__(), first.__exit__(None, None, None)
        assert 1 in n_threads()
        second.__exit__(None, None, None)
        assert n_threads() == before
