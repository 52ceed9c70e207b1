"""Declaring options, and those that every command takes."""

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

DEFAULT_SEED = 0


def panel(title: str) -> Callable[..., Any]:
    """Makes the options of one panel of `--help`."""

    def option(help_text: str, *names: str, **settings: Any) -> Any:
        return typer.Option(*names, help=help_text, rich_help_panel=title, **settings)

    return option


reading, results = panel("Reading files"), panel("Results")

Texts = list[str] | None
Delimiter = Annotated[str | None, reading(r"The field separator; \t is a tab.")]
Encoding = Annotated[str | None, reading("Such as cp1251, if not Unicode or Western.")]
Header = Annotated[bool | None, reading("Whether the first row holds names.")]
Drop = Annotated[Texts, reading("Leave out this column or pattern. Repeatable.")]


@dataclass(frozen=True)
class Running:
    unit: Annotated[str, results("nats or bits.")] = "nats"
    seed: Annotated[int, typer.Option(min=0, help="Seed for whatever is sampled.")] = DEFAULT_SEED
    jobs: Annotated[int | None, typer.Option(help="Threads.", show_default="all cores")] = None
    progress: Annotated[bool, typer.Option(help="Show a long run's time and progress.")] = True

    def keywords(self) -> dict[str, Any]:
        return {"unit": self.unit, "n_jobs": self.jobs, "rng": self.seed, "progress": self.progress}


long_runs = panel("Long runs")
Device = Annotated[str, long_runs("A PyTorch device to work on, such as cuda.")]


@dataclass(frozen=True)
class LongRun:
    checkpoint: Annotated[Path | None, long_runs("Save progress here, and resume from it.")] = None
    scheduler: Annotated[
        str | None, long_runs("Run on the Dask cluster at this address.", metavar="ADDRESS")
    ] = None

    def connected(self) -> AbstractContextManager[None]:
        from infolevels._core.parallel import connected_to

        return connected_to(self.scheduler)


def given_values(group: object) -> dict[str, Any]:
    """A group's options by name, without those that Typer left as None."""
    return {name: value for name, value in vars(group).items() if value is not None}


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a group of options as one parameter, whose type is a dataclass.

    Typer reads options only from a function's signature. The function returned lists each field
    of each group there, and gathers the values back into the dataclasses.
    """
    own = inspect.signature(command).parameters
    groups = {
        name: inspect.signature(parameter.annotation).parameters
        for name, parameter in own.items()
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation)
    }
    parameters = [parameter for name, parameter in own.items() if name not in groups]
    parameters += [field for fields in groups.values() for field in fields.values()]

    def run(**values: Any) -> None:
        for name, fields in groups.items():
            values[name] = own[name].annotation(**{field: values.pop(field) for field in fields})
        command(**values)

    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    vars(run)["__signature__"] = inspect.Signature(
        [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    )
    return run
