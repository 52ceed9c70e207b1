"""Attributes that are worked out when first wanted."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    """`functools.cached_property` without the lock that, in Python 3.11, all instances share.

    That lock would make resamples on different threads wait for one another.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))


def forget_lazy_values(instance: object) -> None:
    for name in list(vars(instance)):
        if isinstance(getattr(type(instance), name, None), lazy):
            del vars(instance)[name]
