"""How far a run has got, as one NumPy archive that a later run can resume from.

It holds the run's stages by name, and a name says all that its steps mean. A later run takes up the
stages that it shares, and does the others afresh. The archive also holds which kernels were chosen,
so that a release with other cost models still numbers the steps in the same way.
"""

import json
import time
import zipfile
from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np

from infolevels._core.errors import InputError
from infolevels._core.files import UnsharedFile, check_outputs
from infolevels._core.fingerprint import fingerprint
from infolevels._core.options import Seed, generator, new_seed, recorded_seed
from infolevels._core.stages import Stage
from infolevels._core.versions import __version__

T = TypeVar("T")
FileName: TypeAlias = str | PathLike[str]

FORMAT_VERSION = 2
SAVE_SECONDS, MAX_SAVING_SHARE = 1.0, 0.02
_SIGNS_OF_DAMAGE = (
    zipfile.BadZipFile, OSError, EOFError, LookupError, TypeError, ValueError, StopIteration,
    RuntimeError,
)  # fmt: skip


class Checkpoint:
    def __init__(
        self,
        path: FileName,
        arrays: Iterable[np.ndarray],
        settings: object,
        rng: Seed,
        scope: str = "",
        synonyms: Iterable[str] = (),
    ) -> None:
        """A run that is given no `rng` takes over the seed of the one that it resumes.

        The `scope` starts every name. It says what was done to the arrays before they were counted.
        A file is also taken up if its `problem` is among the `synonyms`.
        """
        self._scope, self._file = scope, UnsharedFile(checkpoint_path(path))
        header, self._stages = ({}, {}) if self._file.is_empty else _read(self._file.path)
        self._choices: dict[str, Any] = header.get("choices", {})
        self.rng = header.get("seed") if rng is None else rng
        if self.rng is None:
            self.rng = new_seed(generator(None))
        self._header = {
            "format": FORMAT_VERSION,
            "written_by": __version__,
            "problem": problem(arrays, settings),
            "seed": recorded_seed(self.rng),
            "stream": fingerprint([deepcopy(generator(self.rng)).permutation(64)]),
        }
        if header and header.get("problem") != self._header["problem"]:
            if str(header.get("problem")) not in synonyms:
                raise refusal(self._file.path, "it is from other data or settings")
            self._header["problem"] = header["problem"]
        if header and header.get("stream") != self._header["stream"]:
            raise refusal(self._file.path, "it is from another seed")
        self._begun: set[str] = set()
        self._n_saved, self._due = self._steps_done(), time.monotonic() + SAVE_SECONDS

    def stage(self, name: str) -> Stage:
        assert name not in self._begun, f"Two stages of one run are named {name!r}."
        self._begun.add(name)
        return self._stages.setdefault(self._scope + name, Stage())

    def remember(self, name: str, choice: T) -> T:
        """What was chosen under this name before, or else `choice`, which JSON must hold."""
        return self._choices.setdefault(self._scope + name, choice)

    def save_if_due(self) -> None:
        if time.monotonic() > self._due:
            self.save()

    def save(self) -> None:
        if (steps_done := self._steps_done()) == self._n_saved and not self._file.is_empty:
            return
        started, parts = time.monotonic(), {name: s.merged() for name, s in self._stages.items()}
        stages = [[name, self._stages[name].done, len(part)] for name, part in parts.items()]
        header = np.array(json.dumps(self._header | {"stages": stages, "choices": self._choices}))
        with self._file.replacing() as draft, draft.open("wb") as file:
            np.savez(file, *(array for part in parts.values() for array in part), infolevels=header)
        now = time.monotonic()
        self._n_saved = steps_done
        self._due = now + max(SAVE_SECONDS, (now - started) / MAX_SAVING_SHARE)

    def _steps_done(self) -> int:
        return sum(stage.done for stage in self._stages.values())


def problem(arrays: Iterable[np.ndarray], settings: object) -> str:
    return fingerprint(arrays, json.dumps(settings, default=_plain))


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


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Stage]]:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            header = json.loads(archive["infolevels"].item())
            if header["format"] <= FORMAT_VERSION:
                arrays = iter([archive[f"arr_{i}"] for i in range(len(archive.files) - 1)])
                stages = [
                    (name, Stage(done, tuple([next(arrays) for _ in range(size)])))
                    for name, done, size in header["stages"]
                ]
                return header, _from_format_1(stages) if header["format"] == 1 else dict(stages)
    except _SIGNS_OF_DAMAGE as error:
        raise refusal(path, "it is damaged, or not a checkpoint of this analysis") from error
    raise refusal(path, "a newer version of infolevels wrote it")


def _from_format_1(stages: list[tuple[str, Stage]]) -> dict[str, Stage]:
    """It told stages apart by position. Names now give the stratum and the width of the results."""
    renamed: dict[str, Stage] = {}
    repeats: Counter[tuple[str, str]] = Counter()
    has_resampled = False
    for name, stage in stages:
        is_resampling = name.endswith("]")  # Those names end in their seeds.
        has_resampled |= is_resampling
        if not stage.done or (has_resampled and not is_resampling):  # Counts of one surrogate.
            continue
        (label, steps), results = name.split(": "), stage.merged()[0]
        if label == "Testing":
            label, results = "Testing dependence", results[:, None]
            stage = Stage(stage.done, (results,))
        width = ""
        if label == "Every subset":
            width = f" {len(results)}"
        elif is_resampling or label in ("Probing", "Sampling subsets", "Scanning", "Growing"):
            width = f" {results.shape[-1]}"
        stratum = 0 if is_resampling else repeats[label, width]
        repeats[label, width] += 1
        scope = f"Stratum {stratum}, " if stratum else ""
        renamed[f"{scope}{label}: {steps}{width}"] = stage
    return renamed
