"""Things that register themselves by name, so that adding one means adding one module."""

import pkgutil
from importlib import import_module
from typing import Generic, TypeVar

T = TypeVar("T")


class Registry(Generic[T]):
    """Every module directly in `package` is imported before the first look-up."""

    def __init__(self, package: str) -> None:
        self._package, self._is_loaded = package, False
        self._entries: dict[str, T] = {}

    def add(self, name: str, entry: T) -> None:
        if name in self._entries:
            raise ValueError(f"The name {name!r} is already registered in {self._package}.")
        self._entries[name] = entry

    def entries(self) -> dict[str, T]:
        if not self._is_loaded:
            for module in pkgutil.iter_modules(import_module(self._package).__path__):
                import_module(f"{self._package}.{module.name}")
            self._is_loaded = True
        return self._entries
