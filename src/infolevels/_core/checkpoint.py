"""How far a run has got, as one NumPy archive that a later run can resume from.

A run is a fixed sequence of *stages*, each of which merges the results of its steps in order. So a
stage's whole state is how many steps are done and what they merge to, and a resumed run gives the
same bits as an unbroken one.
"""

import json
import time
import zipfile
from collections.abc import Callable, Iterable, Sequence
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from infolevels._core.errors import InputError
from infolevels._core.files import check_outputs, replacing
from infolevels._core.fingerprint import fingerprint
from infolevels._core.options import Seed, generator, new_seed
from infolevels._core.versions import __version__

FileName: TypeAlias = str | PathLike[str]
Part: TypeAlias = tuple[np.ndarray, ...]
Merge: TypeAlias = Callable[[Sequence[Part]], Part]

FORMAT_VERSION = 1
SAVE_SECONDS, MAX_SAVING_SHARE = 1.0, 0.02
MAX_UNMERGED_PARTS = 256


class Stage:
    def __init__(self, name: str, done: int = 0, parts: Sequence[Part] = ()) -> None:
        self.name = name
        self._progress = done, list(parts)  # One attribute, so that Ctrl-C cannot part the two.
        self.merge: Merge = lambda parts: parts[0]

    @property
    def done(self) -> int:
        return self._progress[0]

    def add(self, done: int, part: Part) -> None:
        parts = [*self._progress[1], part]
        self._progress = done, parts if len(parts) <= MAX_UNMERGED_PARTS else [self.merge(parts)]

    def merged(self) -> Part:
        """Empty before the first step. Sums and joins are new arrays, which a caller may change."""
        return self.merge(parts) if (parts := self._progress[1]) else ()


class Checkpoint:
    def __init__(
        self, path: FileName, arrays: Iterable[np.ndarray], settings: object, rng: Seed
    ) -> None:
        """A run that is given no `rng` takes over the seed of the one that it resumes."""
        self._path = checkpoint_path(path)
        is_new = not self._path.exists() or not self._path.stat().st_size
        header, self._stages = ({}, []) if is_new else _read(self._path)
        self.rng = header.get("seed") if rng is None else rng
        if self.rng is None:
            self.rng = new_seed(generator(None))
        self._header = {
            "format": FORMAT_VERSION,
            "written_by": __version__,
            "problem": fingerprint(arrays, json.dumps(settings, default=_plain)),
            "seed": int(self.rng) if isinstance(self.rng, int | np.integer) else None,
            "stream": fingerprint([deepcopy(generator(self.rng)).permutation(64)]),
        }
        if header and header.get("problem") != self._header["problem"]:
            raise refusal(self._path, "it is from other data or settings")
        if header and header.get("stream") != self._header["stream"]:
            raise refusal(self._path, "it is from another seed")
        self._n_begun, self._due = 0, time.monotonic() + SAVE_SECONDS
        self._saved = self._steps_done()

    def next_stage(self, name: str) -> Stage:
        """`name` must tell it from any stage whose steps mean something else."""
        if self._n_begun == len(self._stages):
            self._stages.append(Stage(name))
        stage = self._stages[self._n_begun]
        if stage.name != name:
            raise refusal(self._path, "another version of infolevels planned other work in it")
        self._n_begun += 1
        return stage

    def save_if_due(self) -> None:
        if time.monotonic() > self._due:
            self.save()

    def save(self) -> None:
        if (steps_done := self._steps_done()) == self._saved and self._path.exists():
            return
        started, parts = time.monotonic(), [stage.merged() for stage in self._stages]
        stages = [[s.name, s.done, len(part)] for s, part in zip(self._stages, parts, strict=True)]
        header = np.array(json.dumps(self._header | {"stages": stages}))
        with replacing(self._path) as draft, draft.open("wb") as file:
            np.savez(file, *(array for part in parts for array in part), infolevels=header)
        now = time.monotonic()
        self._saved = steps_done
        self._due = now + max(SAVE_SECONDS, (now - started) / MAX_SAVING_SHARE)

    def _steps_done(self) -> int:
        return sum(stage.done for stage in self._stages)


def _plain(value: object) -> object:
    """NumPy's numbers are the same settings as Python's."""
    return value.item() if isinstance(value, np.generic) else repr(value)


def checkpoint_path(name: object) -> Path:
    if not isinstance(name, str | PathLike):
        raise InputError(f"checkpoint must be the name of a file, not {name!r}.")
    check_outputs([path := Path(name)], [])
    return path


def refusal(path: Path, cause: str) -> InputError:
    return InputError(f"Cannot resume from {path}: {cause}. Name another file to start afresh.")


def _read(path: Path) -> tuple[dict[str, Any], list[Stage]]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            header = json.loads(archive["infolevels"].item())
            if header["format"] <= FORMAT_VERSION:
                arrays = iter([archive[f"arr_{i}"] for i in range(len(archive.files) - 1)])
                return header, [
                    Stage(name, done, [tuple([next(arrays) for _ in range(size)])] if size else [])
                    for name, done, size in header["stages"]
                ]
    except (
        zipfile.BadZipFile, OSError, EOFError, KeyError, TypeError, ValueError, StopIteration,
        RuntimeError,
    ) as error:  # fmt: skip
        raise refusal(path, "it is damaged, or not a checkpoint of this analysis") from error
    raise refusal(path, "a newer version of infolevels wrote it")
