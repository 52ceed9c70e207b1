"""The stages of a run, each of which merges the results of its numbered steps in order.

A stage's whole state is how many steps are done and what they merge to. So a run that resumes from
that state gives the same bits as an unbroken one.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

# What some consecutive steps give, and how to join several of those into one.
Part: TypeAlias = tuple[np.ndarray, ...]
Merge: TypeAlias = Callable[[Sequence[Part]], Part]

MAX_UNMERGED_PARTS = 256


class Stage:
    def __init__(self, done: int = 0, part: Part = ()) -> None:
        # One attribute, so that Ctrl-C cannot fall between the updates of two.
        self._progress = done, [part] if part else []
        self.merge: Merge = lambda parts: parts[0]

    @property
    def done(self) -> int:
        return self._progress[0]

    def add(self, done: int, part: Part) -> None:
        parts = [*self._progress[1], part]
        self._progress = done, parts if len(parts) <= MAX_UNMERGED_PARTS else [self.merge(parts)]

    def merged(self) -> Part:
        """Empty before the first step. Sums and joins are new arrays, which a caller may change."""
        return self.merge(parts) if (parts := self._progress[1]) else ()


def added(parts: Sequence[Part]) -> Part:
    return (np.asarray(sum(part[0] for part in parts)),)


def concatenated(parts: Sequence[Part]) -> Part:
    return (np.concatenate([part[0] for part in parts]),)
