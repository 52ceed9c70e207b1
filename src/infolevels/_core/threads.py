"""Chunks run on this machine's threads.

Python waits at exit for the threads of a `ThreadPoolExecutor`, so after Ctrl-C the process would
last until its chunks end, and one that compiles a kernel takes many seconds. These are daemon
threads. So are those of `multiprocessing.pool.ThreadPool`, but it takes far longer to start.
"""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

T = TypeVar("T")

QUEUED_PER_THREAD = 4


def on_threads(
    task: Callable[[int, int], T], chunks: Iterator[tuple[int, int]], n_threads: int
) -> Iterator[T]:
    """Yield `task(start, stop)` for each chunk in order, working only a few chunks ahead."""
    queue: SimpleQueue[tuple[Future[T], tuple[int, int]] | None] = SimpleQueue()
    pending: deque[Future[T]] = deque()

    def serve() -> None:
        for result, chunk in iter(queue.get, None):
            if result.set_running_or_notify_cancel():
                try:
                    result.set_result(task(*chunk))
                except BaseException as error:  # Or the caller would wait for ever.
                    result.set_exception(error)

    try:
        for n_queued, chunk in enumerate(chunks):
            pending.append(Future())
            queue.put((pending[-1], chunk))
            if n_queued < n_threads:
                Thread(target=serve, daemon=True).start()
            if len(pending) >= QUEUED_PER_THREAD * n_threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for result in pending:
            result.cancel()
        for _ in range(n_threads):
            queue.put(None)
