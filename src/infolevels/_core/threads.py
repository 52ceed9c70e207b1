"""Chunks run on this machine's threads."""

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
    """Unlike the standard executor's, these do not hold up an exit. Unlike joblib, none polls."""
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
