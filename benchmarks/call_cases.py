"""Every public call and command, with the inputs that `benchmarks.calls` times it on."""

import io
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import infolevels as il
from benchmarks import cohorts
from benchmarks.call_inputs import KINDS, TRIAL_LENGTH, Kind
from benchmarks.ensemble import N_TIPS, random_newick
from benchmarks.hierarchies import label_pair
from infolevels.analyses.measures.definitions import MEASURES
from infolevels.report.saving import drawing_for_files, save_figure

Task = Callable[[], object]

N_SUBJECTS = 8  # a side
# Training has benchmarks of its own, and the hierarchies of ten times the elements are too many.
LEFT_OUT = {"explain", "neural", "all_hierarchies"}


@dataclass(frozen=True)
class Case:
    """`prepare(size, folder)` makes the input, and returns what is to be timed."""

    call: str
    input: str
    size: int
    prepare: Callable[[int, Path], Task]
    unit: str = "rows"

    @property
    def name(self) -> str:
        return f"{self.call}, {self.input}"

    @property
    def is_command(self) -> bool:
        return self.call.startswith("infolevels ")


def all_cases() -> list[Case]:
    return [*_on_tables(), *_on_trees(), *_of_files(), *_figures(), *_commands()]


def _seeded(call: Callable[..., Any], *arguments: object, **options: object) -> Task:
    return partial(call, *arguments, rng=0, progress=False, **options)


def _plain(call: Callable[..., Any], kind: Kind, n_rows: int, _: Path, **more: object) -> Task:
    return _seeded(call, kind.table(n_rows), **more | kind.options)


def _time_course(kind: Kind, n_rows: int, _: Path) -> Task:
    options = {"groups": np.arange(n_rows) // TRIAL_LENGTH} | kind.options
    return _seeded(il.time_course, kind.table(n_rows), **options)


def _parts(table: pd.DataFrame, n_parts: int) -> list[pd.DataFrame]:
    return [table.iloc[rows] for rows in np.array_split(np.arange(len(table)), n_parts)]


def _contrast(kind: Kind, n_rows: int, _: Path, *, of_subjects: bool) -> Task:
    """The rows are each subject's, or each side's."""
    n = N_SUBJECTS if of_subjects else 1
    parts = _parts(kind.table(2 * n * n_rows), 2 * n)
    return _seeded(il.contrast, *((parts[:n], parts[n:]) if of_subjects else parts), **kind.options)


def _on_tables() -> Iterator[Case]:
    def cases(
        call: str, prepare: Callable[..., Task], names: Iterable[str] = KINDS
    ) -> Iterator[Case]:
        for name in names:
            yield Case(call, name, KINDS[name].n_rows, partial(prepare, KINDS[name]))

    def plain(
        call: Callable[..., Any], names: Iterable[str] = KINDS, **more: object
    ) -> Iterator[Case]:
        return cases(call.__name__, partial(_plain, call, **more), names)

    without_target = [name for name, kind in KINDS.items() if "target" not in kind.options]
    for call in (il.decompose, il.measures, il.scan):
        yield from plain(call)
    yield from plain(il.variable_tree, without_target)
    yield from plain(il.pid, target="x0")
    # A time course spends its time in tests, which take any measurements as "continuous" does.
    counted = [name for name, kind in KINDS.items() if "estimator" not in kind.options]
    yield from cases("time_course", _time_course, counted)
    of_subjects = partial(_contrast, of_subjects=True)
    yield from cases("contrast of subjects", of_subjects, ["bits", "Gaussian", "gaps", "trials"])
    yield from cases("contrast of tables", partial(_contrast, of_subjects=False))
    yield from plain(il.connected_information, ["bits", "gaps", "trials", "tall"])
    for name, measure in MEASURES.items():
        if not measure.has_target:
            yield from plain(getattr(il, name), ["tall", "Gaussian"])
    yield from plain(il.cohesion, ["bits", "Gaussian"], k=3)
    yield from plain(il.mutual_information, ["tall", "classes"], target="x0")


def _pair(n_elements: int) -> list[il.Hierarchy]:
    return [*map(il.Hierarchy.from_labels, label_pair(n_elements, 0.3))]


def _newick(n_trees: int, n_missing: int = 0) -> str:
    rng = np.random.default_rng(0)
    return "\n".join(random_newick(rng, n_missing) for _ in range(n_trees))


def _ensemble(n_trees: int, _: Path, n_missing: int = 0) -> Task:
    trees = il.read_hierarchies(io.StringIO(_newick(n_trees, n_missing)))
    return partial(il.ensemble, trees, progress=False)


def _on_trees() -> Iterator[Case]:
    def case(call: Callable[..., Any], arguments: Callable[[int], Any], **options: object) -> Case:
        def prepare(n_elements: int, _: Path) -> Task:
            return partial(call, *arguments(n_elements), **options)

        return Case(call.__name__, "hierarchies", 10_000, prepare, "elements")

    for call in (il.compare, il.ahmi, il.ehmi):
        yield case(call, _pair, progress=False)
    for call in (
        il.hmi,
        il.nhmi,
        il.hvi,
        il.hierarchy_distance,
        il.hierarchical_joint_entropy,
        il.hierarchical_conditional_entropy,
    ):
        yield case(call, _pair)
    yield case(il.hierarchical_entropy, lambda n: _pair(n)[:1])
    yield case(il.random_hierarchy, lambda n: [n], rng=0)
    yield case(il.shuffle_elements, lambda n: [_pair(n)[0], n // 2], rng=0)
    yield Case("ensemble", f"{N_TIPS} tips", 50, _ensemble, "trees")
    yield Case("ensemble", "five tips missing", 50, partial(_ensemble, n_missing=5), "trees")


def _written(path: Path, text: str) -> Path:
    path.write_text(text, "utf-8")
    return path


def _csv(table: pd.DataFrame, folder: Path, name: str = "table") -> Path:
    return _written(folder / f"{name}.csv", table.to_csv(index=False))


def _of_files() -> Iterator[Case]:
    def table(n_rows: int, folder: Path) -> Task:
        return partial(il.read_table, _csv(KINDS["covariates"].table(n_rows), folder))

    def genotypes(n_rows: int, folder: Path) -> Task:
        snps = cohorts.unlinked(rng := np.random.default_rng(0), (n_rows, 200), 0.05)
        cohorts.write_bed(path := folder / "study.bed", snps, rng.integers(2, size=n_rows), 0.01)
        return partial(il.read_genotypes, path)

    def covariates(n_rows: int, folder: Path) -> Task:
        people = pd.DataFrame({"IID": [f"person{row}" for row in range(n_rows)]})
        ages = people.assign(age=np.random.default_rng(0).normal(size=n_rows))
        return partial(il.read_covariates, _csv(ages[::-1], folder), people)

    def tree(n_elements: int, folder: Path) -> Task:
        path = _written(folder / "tree.nwk", _pair(n_elements)[0].to_newick())
        return partial(il.read_hierarchy, path)

    def trees(n_trees: int, folder: Path) -> Task:
        return partial(il.read_hierarchies, _written(folder / "trees.nwk", _newick(n_trees)))

    def dataset(n_rows: int, _: Path) -> Task:
        return partial(il.datasets.full_adder, n_rows=n_rows, noise=0.1, rng=0)

    yield Case("read_table", "CSV", 10_000, table)
    yield Case("read_genotypes", "PLINK", 10_000, genotypes)
    yield Case("read_covariates", "CSV", 10_000, covariates)
    yield Case("read_hierarchy", "Newick", 10_000, tree, "elements")
    yield Case("read_hierarchies", "Newick", 50, trees, "trees")
    yield Case("datasets", "full adder", 10_000, dataset)


def _figure(analysis: Case, size: int, folder: Path) -> Task:
    result: Any = analysis.prepare(size, folder)()

    def task() -> None:
        with drawing_for_files():
            save_figure(result.plot(), io.BytesIO(), "png")

    return task


def _figures() -> Iterator[Case]:
    """Just of trees: the figure of a table's result does not depend on the rows."""
    for case in _on_trees():
        if case.call in ("compare", "ensemble"):
            yield Case(
                f"{case.call}.plot", case.input, case.size, partial(_figure, case), case.unit
            )


def _command(*words: object) -> Task:
    line = [sys.executable, "-m", "infolevels", *map(str, words)]
    return partial(subprocess.run, line, check=True, capture_output=True)


def _commands() -> Iterator[Case]:
    """Each in a process of its own, so with its imports, its reading and its printed summary."""

    def on_table(command: str, kind: str, *words: str) -> Case:
        def prepare(n_rows: int, folder: Path) -> Task:
            return _command(command, _csv(KINDS[kind].table(n_rows), folder), *words)

        return Case(f"infolevels {command}", kind, KINDS[kind].n_rows, prepare)

    def contrast(n_rows: int, folder: Path) -> Task:
        table = KINDS["bits"].table(n_rows).assign(side=np.arange(n_rows) * 2 // n_rows)
        return _command("contrast", _csv(table, folder), "--by", "side")

    def compare(n_elements: int, folder: Path) -> Task:
        texts = (tree.to_newick() for tree in _pair(n_elements))
        return _command("compare", *map(_written, [folder / "a.nwk", folder / "b.nwk"], texts))

    def ensemble(n_trees: int, folder: Path) -> Task:
        return _command("ensemble", _written(folder / "trees.nwk", _newick(n_trees)))

    for command in ("orders", "measures", "scan", "tree"):
        yield on_table(command, "bits")
    yield on_table("pid", "bits", "--target", "x0")
    yield on_table("time-course", "trials", "--groups", "trial")
    yield Case("infolevels contrast", "bits", 1000, contrast)
    yield Case("infolevels compare", "hierarchies", 10_000, compare, "elements")
    yield Case("infolevels ensemble", f"{N_TIPS} tips", 50, ensemble, "trees")
