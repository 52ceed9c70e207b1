"""Standard output and standard error that cannot be written: a full disk, or a closed pipe."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

FAILED_WRITE_STATUS = 1


class _GuardedStream:
    """Stands in for a text stream, and keeps the error of a failed write instead of raising it."""

    def __init__(self, stream: TextIO | None) -> None:
        self._stream = stream  # None if the process was started without it.
        self.error: OSError | None = None

    def write(self, text: str) -> int:
        self._attempt("write", text)
        return len(text)

    def flush(self) -> None:
        self._attempt("flush")

    def __getattr__(self, name: str) -> Any:
        if name == "buffer":  # Click would write to it directly, unguarded.
            raise AttributeError(name)
        return getattr(self._stream, name)

    def _attempt(self, method: str, *arguments: str) -> None:
        try:
            if self._stream is not None:
                getattr(self._stream, method)(*arguments)
        except OSError as error:
            self.error = self.error or error


@contextmanager
def reporting_failed_writes() -> Iterator[None]:
    """Let a command finish, and save its files, even if it cannot print. Then exit as a failure.

    The streams themselves are replaced, because Typer, Rich and `warnings` also write to them.
    """
    out, err = _GuardedStream(sys.stdout), _GuardedStream(sys.stderr)
    try:
        with redirect_stdout(cast(TextIO, out)), redirect_stderr(cast(TextIO, err)):
            yield
    except SystemExit as ending:
        out.flush()
        if out.error is not None:
            err.write(f"Error: Cannot write to standard output: {out.error.strerror}.\n")
        err.flush()
        if (out.error or err.error) and not ending.code:
            raise SystemExit(FAILED_WRITE_STATUS) from None
        raise


def discard_unwritten_output() -> None:
    """Point a failing stream at the null device, or Python would fail on it again as it exits."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
