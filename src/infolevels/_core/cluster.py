"""Chunks run on a Dask cluster.

A task is pickled once, and Dask is given batches of chunks to run it on wherever it likes. A call
has many tasks that hold the same large arrays, so those are sent apart, once a call. All of it goes
through `submit`, so that the scheduler can send it again: what `scatter` sends is lost with the
workers that hold it.
"""

import io
import pickle
import threading
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from importlib import import_module
from itertools import islice
from typing import Any, TypeVar

import cloudpickle
import numpy as np

from infolevels._core.errors import InputError
from infolevels._core.fingerprint import fingerprint
from infolevels._core.jit import is_kernel
from infolevels._core.progress import announce
from infolevels._core.versions import __version__

T = TypeVar("T")

MIN_SHARED_BYTES = 2**14
# Chunks travel in batches, which spares the scheduler and leaves the order of sums as it is.
MAX_BATCH, BATCHES_PER_THREAD = 10, 4


class Cluster:
    """One call's use of a Dask client."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._sent: dict[str, Any] = {}
        self._checked = False

    @property
    def n_threads(self) -> int:
        return max(1, sum(self._client.nthreads().values()))

    def run(
        self, task: Callable[[int, int], T], chunks: Iterator[tuple[int, int]], n_chunks: int
    ) -> Generator[T, None, None]:
        """Yield the chunks' results in order."""
        self._wait_for_a_worker()
        pickler = _TaskPickler(stream := io.BytesIO())
        pickler.dump(task)
        arrays = [self._send_once(array) for array in pickler.arrays]
        sent_task = self._send(_PickledTask, stream.getvalue())
        max_pending = BATCHES_PER_THREAD * self.n_threads
        size = min(max(1, n_chunks // max_pending), MAX_BATCH)
        pending: deque[Any] = deque()
        try:
            while batch := list(islice(chunks, size)):
                key = _new_key("chunks")
                pending.append(self._client.submit(_run_batch, sent_task, batch, *arrays, key=key))
                if len(pending) >= max_pending:
                    yield from pending.popleft().result()
            while pending:
                yield from pending.popleft().result()
        finally:
            pending.clear()  # Dask cancels the tasks that nobody holds.

    def _wait_for_a_worker(self) -> None:
        if not self._client.nthreads():
            announce("Waiting for the cluster to have a worker.")
            self._client.wait_for_workers(1)
        if not self._checked:
            self._check_versions()

    def _check_versions(self) -> None:
        def installed() -> str:  # Nested, so that it travels whole to workers without the package.
            try:
                return str(__import__("infolevels").__version__)
            except ImportError:
                return "none"

        for address, found in self._client.run(installed, on_error="ignore").items():
            if found != __version__:
                raise InputError(
                    f"Every worker needs infolevels {__version__}, and {address} has {found}. "
                    "Install it there."
                )
        self._checked = True

    def _send_once(self, array: np.ndarray) -> Any:
        if (key := fingerprint([array], array.flags.c_contiguous)) not in self._sent:
            self._sent[key] = self._send(np.asarray, array)
        return self._sent[key]

    def _send(self, build: Callable[[Any], object], content: object) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(build, content, key=_new_key("data"))


def _new_key(kind: str) -> str:
    return f"infolevels_{kind}-{uuid.uuid4().hex}"


class _TaskPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Sets large arrays aside, and sends kernels by name so that workers use their own cache."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.arrays: list[np.ndarray] = []

    def persistent_id(self, thing: Any) -> int | tuple[str, str] | None:
        if is_kernel(thing):
            return thing.__module__, thing.__name__
        if type(thing) is np.ndarray and thing.nbytes >= MIN_SHARED_BYTES and thing.dtype != object:
            if not any(thing is array for array in self.arrays):
                self.arrays.append(thing)
            return next(at for at, array in enumerate(self.arrays) if thing is array)
        return None


class _TaskUnpickler(pickle.Unpickler):
    def __init__(self, pickled: bytes, arrays: Sequence[np.ndarray]) -> None:
        super().__init__(io.BytesIO(pickled))
        self._arrays = arrays

    def persistent_load(self, key: int | tuple[str, str]) -> object:
        if isinstance(key, int):
            return self._arrays[key]
        return getattr(import_module(key[0]), key[1])


class _PickledTask:
    """A task that each worker unpickles once, so that what it learns serves its later batches.

    A scan's task, for one, skips the subsets that cannot beat the best that it has seen.
    """

    def __init__(self, pickled: bytes) -> None:
        self._pickled, self._lock = pickled, threading.Lock()
        self._task: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _PickledTask, (self._pickled,)

    def load(self, arrays: Sequence[np.ndarray]) -> Any:
        with self._lock:
            if self._task is None:
                self._task = _TaskUnpickler(self._pickled, arrays).load()
        return self._task


def _run_batch(
    pickled: _PickledTask, batch: list[tuple[int, int]], *arrays: np.ndarray
) -> list[Any]:
    task = pickled.load(arrays)
    return [task(start, stop) for start, stop in batch]
