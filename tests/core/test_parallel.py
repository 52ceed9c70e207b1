import threading
import time

import joblib
import pytest

from infolevels._core.parallel import Runner, Workload


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_chunks_cover_the_steps_in_order_on_at_most_n_jobs_threads(n_jobs):
    slots, progress = threading.Semaphore(n_jobs), []

    def task(start, stop):
        assert slots.acquire(blocking=False)
        time.sleep(0.002)
        slots.release()
        return range(start, stop)

    runner = Runner(n_jobs, lambda label, amount: progress.append(amount))
    with joblib.parallel_config(backend="loky"):  # Processes would lose what tasks store.
        chunks = list(runner.map("", task, Workload(1001, seconds=2.0)))
    assert [step for chunk in chunks for step in chunk] == list(range(1001))
    assert len(chunks) > 10
    assert sum(progress) == pytest.approx(2.0)


def test_a_few_dear_steps_shorten_every_chunk():
    assert Workload(10**6, 1.0, dearest_step_seconds=0.1).chunk_size() <= 3
