"""Neural estimators, which need the `neural` extra.

`NID` is the network of Reing, Ver Steeg and Galstyan. The masked estimator, whose results are
bounds by order, is `decompose(estimator="neural")`.
"""

from typing import TYPE_CHECKING

from infolevels._core import errors

__all__ = ["NID", "Probe"]


def require_extra() -> None:
    errors.require_extra("neural", "The neural estimators need", ["torch", "zuko", "safetensors"])


if TYPE_CHECKING:
    from infolevels.neural.nid import NID, Probe
else:

    def __getattr__(name: str) -> object:
        """PyTorch is loaded on first use, so that `help(infolevels)` works without it."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        require_extra()
        from infolevels.neural import nid

        return getattr(nid, name)

    def __dir__() -> list[str]:
        return __all__
