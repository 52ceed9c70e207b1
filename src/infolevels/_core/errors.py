"""What the library raises."""

import inspect
import warnings
from collections.abc import Sequence
from difflib import get_close_matches
from importlib.util import find_spec

from infolevels._core.phrases import listing


class InputError(ValueError):
    """The data or an option cannot be used. The message gives the cause and the fix."""


class MissingExtraError(InputError, ImportError):
    """A feature needs optional packages. The message gives the install command."""


class UnresolvedError(ValueError):
    """There are too few rows to estimate the quantity asked for."""


class ResultWarning(UserWarning):
    """Something to know about a value that has no notes of its own, such as rows left out."""


def warn(message: str) -> None:
    """A `ResultWarning` that points at the user's line, however deep the call."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("infolevels."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ResultWarning, stacklevel=level)


def require_extra(extra: str, subject_needs: str, packages: Sequence[str]) -> None:
    if missing := [name for name in packages if find_spec(name) is None]:
        raise MissingExtraError(
            f"{subject_needs} packages that are not installed ({', '.join(missing)}). "
            f'Run: pip install "infolevels[{extra}]"'
        )


def unknown_name(role: str, name: object, known: Sequence[object]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one as a suggestion."""
    by_text = {str(candidate).casefold(): candidate for candidate in known}
    close = get_close_matches(str(name).casefold(), by_text, n=1)
    hint = f" Did you mean {by_text[close[0]]!r}?" if close else ""
    return InputError(f"Unknown {role} {name!r}.{hint} Choose from {listing(known, 12)}.")
