"""The state of a training run, as one safetensors file."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from infolevels._core.arrays import Ints
from infolevels._core.checkpoint import refusal
from infolevels._core.errors import InputError
from infolevels._core.files import UnsharedFile
from infolevels._core.fingerprint import fingerprint
from infolevels.neural.options import Options

FORMAT_VERSION = 1
METADATA_KEY = "infolevels"


@dataclass
class Checkpoint:
    """Each stage's record and tensors. With no file, nothing is kept."""

    file: UnsharedFile | None
    problem: str  # The fingerprint of the data and settings.
    seed: int
    split: str | None = None  # The fingerprint of which rows were held out.
    records: dict[str, Any] = field(default_factory=dict)
    tensors: dict[str, Tensor] = field(default_factory=dict)

    @classmethod
    def open(cls, options: Options, problem: str) -> "Checkpoint":
        """A run that was given no seed takes over the one that it resumes."""
        path = options.checkpoint
        if path is None:
            return cls(None, problem, options.seed)
        if (file := UnsharedFile(path)).is_empty:
            return cls(file, problem, options.seed)
        header, tensors = _read(path)
        if header["problem"] != problem:
            raise refusal(path, "it is from other data or settings")
        if options.seed_was_given and header["seed"] != options.seed:
            raise refusal(path, "it is from another seed")
        return cls(file, problem, header["seed"], header["split"], header["stages"], tensors)

    def confirm_split(self, parts: Ints) -> None:
        """Another NumPy may draw other rows from the same seed, and some were fitted on."""
        split = fingerprint([parts.astype(np.uint8)])
        if self.file is not None and self.split not in (None, split):
            raise refusal(self.file.path, "it held out other rows")
        self.split = split

    def stage_tensors(self, stage: str) -> dict[str, Tensor]:
        prefix = f"{stage}/"
        return {k.removeprefix(prefix): v for k, v in self.tensors.items() if k.startswith(prefix)}

    def save(self, stage: str, record: dict[str, Any], tensors: dict[str, Tensor]) -> None:
        if self.file is None:
            return
        self.records[stage] = record
        self.tensors = {k: v for k, v in self.tensors.items() if not k.startswith(f"{stage}/")}
        for name, tensor in tensors.items():
            self.tensors[f"{stage}/{name}"] = tensor.detach().to("cpu", copy=True).contiguous()
        header = {
            "format": FORMAT_VERSION,
            "problem": self.problem,
            "seed": self.seed,
            "split": self.split,
            "stages": self.records,
        }
        with self.file.replacing() as draft:
            try:
                save_file(self.tensors, draft, {METADATA_KEY: json.dumps(header)})
            except SafetensorError as error:
                raise InputError(f"Cannot write {self.file.path}: {error}.") from error


def _read(path: Path) -> tuple[dict[str, Any], dict[str, Tensor]]:
    try:
        with safe_open(path, framework="pt") as file:
            header = json.loads(file.metadata()[METADATA_KEY])
            if header["format"] > FORMAT_VERSION:
                raise refusal(path, "a newer version of infolevels wrote it")
            names = file.keys()
            return header, {name: file.get_tensor(name).clone() for name in names}
    except (SafetensorError, OSError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise refusal(path, "it is damaged, or not a checkpoint of infolevels") from error
