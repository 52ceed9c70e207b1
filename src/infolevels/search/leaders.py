"""The best groups so far."""

import math
import threading

import numpy as np

from infolevels._core.arrays import Floats, Ints

# Scores that agree to this many decimals are tied, and go by their variables' places.
DECIMALS = 11


class Leaders:
    """Threads may add in any order: the floor only rises, so the result is the same."""

    def __init__(self, size: int, order: int) -> None:
        self.groups: Ints = np.empty((0, order), np.int64)
        self.scores: Floats = np.empty(0)
        self.met_unresolved = False
        self.floor, self._size, self._lock = -math.inf, size, threading.Lock()

    def add(self, groups: Ints, scores: Floats) -> None:
        """Each group's members must be in ascending order."""
        if np.isnan(scores).any():
            self.met_unresolved = True
        kept = scores >= self.floor
        if not kept.any():
            return
        groups, scores = groups[kept], scores[kept].round(DECIMALS)
        if len(scores) > self._size:
            kept = scores >= np.partition(scores, -self._size)[-self._size]
            groups, scores = groups[kept], scores[kept]
        with self._lock:
            groups, firsts = np.unique(np.vstack([self.groups, groups]), axis=0, return_index=True)
            scores = np.append(self.scores, scores)[firsts]
            best = np.argsort(-scores, kind="stable")[: self._size]
            self.groups, self.scores = groups[best], scores[best]
            if len(best) == self._size:
                self.floor = self.scores[-1] - 10.0 ** (2 - DECIMALS)
