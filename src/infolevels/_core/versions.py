"""The versions that a result depends on."""

import platform
from importlib.metadata import version

__version__ = version("infolevels")


def versions() -> dict[str, str]:
    packages = ("infolevels", "numpy", "scipy", "numba", "pandas")
    return {name: version(name) for name in packages} | {"python": platform.python_version()}
