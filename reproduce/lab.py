"""What an experiment works with: its settings, cached cells, and a folder for what it finds."""

import hashlib
import inspect
import json
import time
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import joblib
import pandas as pd
from matplotlib.figure import Figure

import infolevels as il
from infolevels._core.files import replacing
from infolevels._core.progress import announce
from infolevels.report.saving import save_figure

Key = TypeVar("Key", bound=Hashable)
T = TypeVar("T")

CELL_FORMAT = 1
# A change to these, or to a cell's own function, outdates its result.
SHARED_SOURCES = ("models/*.py", "fits.py", "tables.py", "pid.py")
SOURCES = {
    "bint_fishmovie32_100.mat": (
        "the salamander retina of Marre, Tkačik, Amodei, Schneidman, Bialek and Berry, at "
        "https://doi.org/10.15479/AT:ISTA:61"
    ),
    "animals.csv": (
        "Kaufman and Rousseeuw's animals, which R writes with "
        'write.csv(cluster::animals, "animals.csv")'
    ),
}


class MissingDataError(Exception):
    """The message says where to get the file."""


@dataclass(frozen=True)
class DataFile:
    """A cell knows it by its content, so that moving it loses no result."""

    path: Path
    checksum: str


class Cell:
    """One call, whose result is a dictionary that JSON can hold."""

    def __init__(self, function: Callable[..., dict[str, Any]], **arguments: Any) -> None:
        self.function, self.arguments = function, arguments

    def identity(self) -> dict[str, Any]:
        arguments = {
            name: value.checksum if isinstance(value, DataFile) else value
            for name, value in sorted(self.arguments.items())
        }
        code = hashlib.sha256((_shared_source() + inspect.getsource(self.function)).encode())
        versions = {"format": CELL_FORMAT, "infolevels": il.__version__, "code": code.hexdigest()}
        return {**versions, "function": self.function.__name__, "arguments": arguments}

    def path(self, folder: Path) -> Path:
        digest = hashlib.sha256(json.dumps(self.identity()).encode()).hexdigest()
        return folder / f"{self.function.__name__}-{digest[:16]}.json"

    def compute(self, folder: Path) -> str:
        start = time.process_time()
        result = self.function(**self.arguments)
        record = self.identity() | {"result": result | {"seconds": time.process_time() - start}}
        with replacing(self.path(folder)) as draft:
            draft.write_text(json.dumps(record), encoding="utf-8")
        return ", ".join(f"{name}={value}" for name, value in record["arguments"].items())


@cache
def _shared_source() -> str:
    paths = sorted(path for name in SHARED_SOURCES for path in Path(__file__).parent.glob(name))
    return "".join(path.read_text(encoding="utf-8") for path in paths)


@dataclass
class Lab:
    out: Path
    data: Path | None = None
    quick: bool = False
    n_seeds: int = 5
    steps: int = 3000
    n_jobs: int = -1
    device: str = "cpu"
    seconds_by_cell: dict[Path, float] = field(default_factory=dict, init=False)

    @property
    def seeds(self) -> range:
        return range(self.n_seeds)

    @property
    def device_option(self) -> dict[str, str]:
        """For a cell that trains. A device draws other random numbers, so its cells are apart."""
        return {} if self.device == "cpu" else {"device": self.device}

    def size(self, full: T, miniature: T) -> T:
        return miniature if self.quick else full

    def file(self, name: str) -> DataFile:
        found = sorted(self.data.rglob(name)) if self.data else []
        if not found:
            raise MissingDataError(
                f"It needs {name}: {SOURCES[name]}. Put that in a folder, and pass it as --data."
            )
        return DataFile(found[0], hashlib.sha256(found[0].read_bytes()).hexdigest()[:16])

    def run(self, cells: Mapping[Key, Cell]) -> dict[Key, dict[str, Any]]:
        """Each cell is saved as it ends, so a run that was stopped goes on from there."""
        folder = self.out / "cells"
        folder.mkdir(parents=True, exist_ok=True)
        paths = {key: cell.path(folder) for key, cell in cells.items()}
        waiting = {path: cells[key] for key, path in paths.items() if not path.exists()}
        with joblib.parallel_config("loky", inner_max_num_threads=1):
            pool = joblib.Parallel(self.n_jobs, return_as="generator_unordered", batch_size=1)
            tasks = (joblib.delayed(cell.compute)(folder) for cell in waiting.values())
            for number, label in enumerate(pool(tasks), 1):
                announce(f"  {number} of {len(waiting)}: {label}")
        results = {key: json.loads(path.read_bytes())["result"] for key, path in paths.items()}
        self.seconds_by_cell |= {paths[key]: found["seconds"] for key, found in results.items()}
        return results

    def table(self, name: str, caption: str, rows: list[dict[str, object]]) -> None:
        """Prints it, and saves it as Markdown and as CSV."""
        frame = pd.DataFrame(rows, dtype=object).fillna("")
        lines = [frame.columns, ["---"] * frame.shape[1], *frame.to_numpy()]
        text = f"{caption}\n\n" + "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)
        print(text)
        for suffix, content in ((".md", text), (".csv", frame.to_csv(index=False))):
            with replacing(self.out / f"{name}{suffix}") as draft:
                draft.write_text(content, encoding="utf-8")

    def figure(self, name: str, figure: Figure) -> None:
        with replacing(self.out / f"{name}.png") as draft:
            save_figure(figure, draft, "png")
