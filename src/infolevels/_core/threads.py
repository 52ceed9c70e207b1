"""Chunks run on this machine's threads.

Python waits at exit for the threads of a `ThreadPoolExecutor`, so after Ctrl-C the process would
last until its chunks end, and one that compiles a kernel takes many seconds. These are daemon
threads. So are those of `multiprocessing.pool.ThreadPool`, but it takes far longer to start.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext
from functools import partial
from queue import SimpleQueue
from threading import Condition, Thread
from typing import TypeVar

T = TypeVar("T")

QUEUED_PER_THREAD = 4


class Cores:
    """Keeps several *lanes* of work, with their chunks, to one call's number of threads.

    A lane has a core of its own except while it waits. Chunks get the rest, urgent ones first.
    """

    def __init__(self, n_cores: int) -> None:
        self._n_free, self._n_urgent, self._changed = n_cores - 1, 0, Condition()

    @contextmanager
    def for_chunk(self, is_urgent: bool) -> Iterator[None]:
        with self._changed:
            self._n_urgent += is_urgent
            self._changed.wait_for(lambda: self._n_free > 0 and (is_urgent or not self._n_urgent))
            self._n_urgent -= is_urgent
            self.add(-1)
        try:
            yield
        finally:
            self.add(1)

    def result_of(self, future: Future[T]) -> T:
        """For a lane to wait with."""
        self.add(1)
        try:
            return future.result()
        finally:
            self.add(-1)

    def add(self, n_cores: int) -> None:
        with self._changed:
            self._n_free += n_cores
            if self._n_free > 0:
                self._changed.notify_all()


def on_threads(
    task: Callable[[int, int], T],
    chunks: Iterator[tuple[int, int]],
    n_threads: int,
    cores: Cores | None = None,
    is_urgent: bool = False,
) -> Generator[T, None, None]:
    """Yield `task(start, stop)` for each chunk in order, working only a few chunks ahead."""
    result_of = Future.result if cores is None else cores.result_of
    queue: SimpleQueue[tuple[Future[T], tuple[int, int]] | None] = SimpleQueue()
    pending: deque[Future[T]] = deque()

    def serve() -> None:
        for result, chunk in iter(queue.get, None):
            with nullcontext() if cores is None else cores.for_chunk(is_urgent):
                settle(result, partial(task, *chunk))

    try:
        for n_queued, chunk in enumerate(chunks):
            pending.append(Future())
            queue.put((pending[-1], chunk))
            if n_queued < n_threads:
                Thread(target=serve, daemon=True).start()
            if len(pending) >= QUEUED_PER_THREAD * n_threads:
                yield result_of(pending.popleft())
        while pending:
            yield result_of(pending.popleft())
    finally:
        for result in pending:
            result.cancel()
        for _ in range(n_threads):
            queue.put(None)


def settle(result: Future[T], work: Callable[[], T]) -> None:
    if result.set_running_or_notify_cancel():
        try:
            result.set_result(work())
        except BaseException as error:  # Or the caller would wait for ever.
            result.set_exception(error)
