"""The versions that a result depends on."""

import platform
from importlib.metadata import version

__version__ = version("infolevels")


# Of the layout of `to_dict` and `--json`.
JSON_FORMAT_VERSION = 1


def versions(*, neural: bool = False) -> dict[str, str | int]:
    packages = ("infolevels", "numpy", "scipy", "numba", "pandas", *["torch", "zuko"] * neural)
    return {
        "format": JSON_FORMAT_VERSION,
        **{name: version(name) for name in packages},
        "python": platform.python_version(),
    }
