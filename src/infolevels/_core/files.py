"""Writing without ever losing a file."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from infolevels._core.errors import InputError


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """Refuse, before any computing, what could not be written or would replace another file."""
    for position, path in enumerate(outputs):
        for other in [*inputs, *outputs[:position]]:
            both_exist = path.exists() and other.exists()
            if path.resolve() == other.resolve() or (both_exist and path.samefile(other)):
                raise InputError(f"Writing {path} would overwrite {other}. Choose another name.")
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {path}: it is not a regular file. Name a file.")
        folder = path.resolve().parent
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"Cannot write {path}: its folder is missing or read-only.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` only once it is complete."""
    destination = path.resolve()
    try:
        with TemporaryDirectory(dir=destination.parent, prefix=".infolevels-") as folder:
            draft = Path(folder, path.name)
            yield draft
            draft.replace(destination)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
