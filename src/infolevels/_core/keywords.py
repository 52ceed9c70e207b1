"""Keyword options that several calls share, each declared once with its default and its help.

A call lists those that it takes in a `TypedDict`, and is decorated with `with_options`.
"""

import inspect
import textwrap
from collections.abc import Callable
from functools import wraps
from os import PathLike
from typing import Annotated, Any, NamedTuple, ParamSpec, TypedDict, TypeVar, get_args

from infolevels._core.errors import InputError, unknown_name
from infolevels._core.options import Seed, Unit

P = ParamSpec("P")
T = TypeVar("T")


class Option(NamedTuple):
    default: object
    help: str


class UnknownOptionError(InputError, TypeError):
    """Bad input to us, and to Python a bad call."""


class WorkerOptions(TypedDict, total=False):
    n_jobs: Annotated[
        int | None,
        Option(
            None,
            "Threads; by default, all cores. Only a network's result depends on it. Under "
            '`joblib.parallel_config(backend="dask")`, the work goes to that cluster.',
        ),
    ]
    progress: Annotated[
        bool, Option(True, "Whether long runs state their time, and show a progress bar.")
    ]


class UnitOption(TypedDict, total=False):
    unit: Annotated[Unit, Option("nats", '"nats" or "bits".')]


class RunOptions(UnitOption, WorkerOptions, total=False):
    pass


class SeedOption(TypedDict, total=False):
    rng: Annotated[Seed, Option(None, "A seed or a NumPy generator, for whatever is random.")]


class CheckpointOption(TypedDict, total=False):
    checkpoint: Annotated[
        str | PathLike[str] | None,
        Option(None, "A file to save progress to as the run goes, and to resume from."),
    ]


class DeviceOption(TypedDict, total=False):
    device: Annotated[
        str,
        Option(
            "auto",
            'A PyTorch device, such as "cuda", to count pairs and triples or to train on. "auto" '
            "counts on the CPU, and trains on a GPU if there is one.",
        ),
    ]


def defaults(declared: type) -> dict[str, Any]:
    return {name: option.default for name, (_, option) in _declarations(declared).items()}


def with_options(call: Callable[P, T]) -> Callable[P, T]:
    """For a call that ends in `**options: Unpack[SomeTypedDict]`.

    It then gets every one of those options, with defaults filled in, and no others. Its signature
    lists them, and so does its docstring, just before the section "Returns".
    """
    signature = inspect.signature(call)
    *own, rest = signature.parameters.values()
    (declared,) = get_args(rest.annotation)
    options, filled = _declarations(declared), defaults(declared)
    shared = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=o.default, annotation=kind)
        for name, (kind, o) in options.items()
    ]
    known = [parameter.name for parameter in (*own, *shared)]

    @wraps(call)
    def checked(*arguments: Any, **keywords: Any) -> T:
        for name in keywords.keys() - known:
            raise UnknownOptionError(*unknown_name("option", name, known).args)
        return call(*arguments, **filled | keywords)

    vars(checked)["__signature__"] = signature.replace(parameters=[*own, *shared])
    entries = "".join(f"\n{name}\n{_indented(o.help)}" for name, (_, o) in options.items())
    returns = "\n\nReturns\n"
    checked.__doc__ = (inspect.getdoc(call) or "").replace(returns, entries + returns)
    return checked


def _declarations(declared: type) -> dict[str, tuple[Any, Option]]:
    """Each option's type, and its default and help."""
    return {name: get_args(hint) for name, hint in declared.__annotations__.items()}


def _indented(text: str) -> str:
    return textwrap.indent(textwrap.fill(text, 84), "    ")
