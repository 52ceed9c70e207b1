"""Writing without ever losing a file."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from infolevels._core.errors import InputError

STANDARD_INPUT = "-"


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuse, before any computing, what could not be written or would replace another file."""
    for position, path in enumerate(outputs):
        with _drafting(path) as draft:
            draft.touch()
            for other in [*inputs, *outputs[:position]]:
                if _is_same_file(path, other):
                    name = "the input" if str(other) == STANDARD_INPUT else other
                    raise InputError(f"Writing {path} would overwrite {name}. Choose another name.")
            if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
                raise InputError(f"Cannot write {path}: it is read-only, or not a regular file.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` only once it is complete."""
    with _drafting(path) as draft:
        yield draft
        with draft.open("ab") as file:
            os.fsync(file.fileno())
        if path.exists():  # A private file stays private.
            shutil.copymode(path, draft)
        draft.replace(os.path.realpath(path))


class UnsharedFile:
    """A file that one run reads and then keeps replacing, and that no other run may write."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._versions: tuple[object, ...] = (_version_of(path),)

    @property
    def is_empty(self) -> bool:
        return not self.path.exists() or not self.path.stat().st_size

    @contextmanager
    def replacing(self) -> Iterator[Path]:
        with replacing(self.path) as draft:
            yield draft
            if not self.is_empty and _version_of(self.path) not in self._versions:
                raise InputError(
                    f"Another run has written {self.path} since this one began, and its work is "
                    "left as it is. Give each run a checkpoint of its own."
                )
            # Both, since Ctrl-C can come before or after the draft takes the file's place.
            self._versions = _version_of(self.path), _version_of(draft)


def _version_of(path: Path) -> tuple[int, int, int] | None:
    """What a rename keeps, and any other write changes."""
    if not path.exists():
        return None
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


@contextmanager
def _drafting(path: Path) -> Iterator[Path]:
    folder = Path(os.path.realpath(path)).parent
    try:
        with TemporaryDirectory(dir=folder, prefix=".infolevels-") as drafts:
            yield Path(drafts, path.name)
    except OSError as error:
        cause = error.strerror if folder.is_dir() else "its folder is missing"
        raise InputError(f"Cannot write {path}: {cause}.") from error


def _is_same_file(path: Path, other: Path) -> bool:
    with suppress(OSError):
        is_piped = str(other) == STANDARD_INPUT
        return os.path.samestat(path.stat(), os.fstat(0) if is_piped else other.stat())
    return os.path.realpath(path) == os.path.realpath(other)
