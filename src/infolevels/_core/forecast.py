"""The line that says how long a call will take. Unlike the bar, it also goes to pipes and logs."""

from time import monotonic

from infolevels._core.phrases import duration
from infolevels._core.progress import announce

LONG_SECONDS = 15.0
# Predictions are good to a factor of two or so. Only a larger miss is worth a second line.
RESTATING_FACTOR = 3.0
# A pace is measured over this long on the clock, and over as much predicted work or this share of
# its stage. With less, the waits for kernels to compile would be taken for slow work.
MEASURED_SECONDS, MEASURED_SHARE = 3.0, 0.1


class Forecast:
    """Of one call. Work is given in predicted seconds on one core."""

    def __init__(self, n_threads: int) -> None:
        self._n_threads = n_threads
        self._began, self._stated = monotonic(), 0.0
        self._planned = self._in_stage = 0.0  # the work after this stage, and that left in it
        self._begin_pacing()

    def _begin_pacing(self) -> None:
        self._last_chunk_at: float | None = None
        self._paced = self._elapsed = self._longest_wait = 0.0

    def plan(self, seconds: float, doing: str) -> None:
        """All the work that is still to come, in however many stages."""
        self._planned, self._in_stage = seconds, 0.0
        self._state(seconds / self._n_threads, doing)

    def begin_stage(self, seconds: float) -> None:
        self._planned, self._in_stage = max(self._planned - seconds, 0.0), seconds
        self._begin_pacing()
        self._state((seconds + self._planned) / self._n_threads, "Working")

    def advance(self, label: str, seconds: float) -> None:
        """A stage's measured pace corrects its prediction, and says nothing of later stages."""
        self._in_stage = max(self._in_stage - seconds, 0.0)
        before = self._last_chunk_at
        self._last_chunk_at = now = monotonic()
        if before is None:  # The first chunk compiles, or comes from a checkpoint.
            return
        self._paced, self._elapsed = self._paced + seconds, self._elapsed + now - before
        self._longest_wait = max(self._longest_wait, now - before)  # It may be a compile too.
        elapsed = self._elapsed - self._longest_wait
        enough = min(MEASURED_SECONDS, MEASURED_SHARE * (self._paced + self._in_stage))
        if elapsed > MEASURED_SECONDS and self._paced > enough:
            left = self._in_stage * elapsed / self._paced + self._planned / self._n_threads
            self._state(left, label)

    def _state(self, left: float, doing: str) -> None:
        whole = monotonic() - self._began + left
        if left > LONG_SECONDS and whole > RESTATING_FACTOR * self._stated:
            self._stated = whole
            announce(f"{doing}: expect roughly {duration(left)} more.")
