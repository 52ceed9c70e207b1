"""Attributes that are worked out when first wanted."""

from collections.abc import Callable
from functools import cache
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    """`functools.cached_property` without the lock that, in Python 3.11, all instances share.

    That lock would make calls and resamples on different threads wait for one another.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))


def forget_lazy_values(instance: object) -> None:
    for name in _lazy_names(type(instance)):  # type: ignore[arg-type]
        vars(instance).pop(name, None)


@cache
def _lazy_names(kind: type) -> list[str]:
    return [name for name in dir(kind) if isinstance(getattr(kind, name, None), lazy)]
