"""Estimators by name. A module in this package adds one with `@register`."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from infolevels._core.errors import unknown_name
from infolevels._core.registry import Registry
from infolevels.estimators.base import Estimator

Kind = TypeVar("Kind", bound=type[Estimator])

_ESTIMATORS: Registry[type[Estimator]] = Registry("infolevels.estimators")


def register(*names: str) -> Callable[[Kind], Kind]:
    def add(kind: Kind) -> Kind:
        for name in names:
            _ESTIMATORS.add(name, kind)
        return kind

    return add


def estimator_named(name: object, *, also_offered: Sequence[str] = ()) -> type[Estimator]:
    """`also_offered` are names that the caller handles itself, for the error message."""
    kinds = _ESTIMATORS.entries()
    if not isinstance(name, str) or name not in kinds:
        raise unknown_name("estimator", name, [*sorted(kinds), *also_offered])
    return kinds[name]
