"""When to lower the learning rate and when to stop. Only steps count, so a seeded run repeats.

Training goes in *rounds* of steps, each ending with the gain on the held-out *stopping* rows. It
*stalls* when that gain has not risen for a while, and *diverges* when it is not finite. Either one
*cuts* the learning rate. The first steps are a *search*, in which no stall counts.
"""

from dataclasses import dataclass, field, replace

# Training ends at this many cuts. Each multiplies the rate by `CUT`.
MAX_CUTS = 3
CUT = 0.3
# The rate is cut at these shares of the steps in any case, so that every run ends on a low one.
FORCED_CUTS_AT = (0.6, 0.85)
# A smaller rise of the gain does not count.
RELATIVE_TOLERANCE = 1e-3
ABSOLUTE_TOLERANCE = 2e-5
# This share of the largest possible gain ends the search early.
SOLVED = 0.99
# A stall lasts this share of the steps so far, and at least this many rounds.
STALL_SHARE = 0.12
STALL_ROUNDS = 3
MIN_ROUND_STEPS, MAX_ROUND_STEPS = 20, 200
MAX_STEPS = 30_000
SEARCH_EPOCHS = 100
# A step of the smallest network takes as long as this many operations.
STEP_OVERHEAD = 3e8


@dataclass(frozen=True)
class Schedule:
    """A plan applied to one table."""

    learning_rate: float
    round_steps: int  # Between two looks at the stopping rows.
    search_steps: int  # No stall counts before this: a parity shows nothing until it is found.
    max_steps: int


@dataclass(frozen=True)
class Plan:
    """The learning rate and budget of one kind of network, whatever the table."""

    learning_rate: float
    search_steps: int
    operations: float  # Floating-point operations, as a limit that no clock can change.

    def slower(self, factor: float) -> "Plan":
        return replace(self, learning_rate=factor * self.learning_rate)

    def schedule(
        self, *, steps_per_epoch: float, operations_per_step: int, effort: float
    ) -> Schedule:
        # A small table is soon learnt by heart, so it is checked often and searched briefly.
        round_steps = min(MAX_ROUND_STEPS * min(1, effort) ** 0.5, steps_per_epoch)
        search_steps = min(self.search_steps, SEARCH_EPOCHS * steps_per_epoch)
        max_steps = min(MAX_STEPS, self.operations / max(operations_per_step, STEP_OVERHEAD))
        return Schedule(
            self.learning_rate,
            round_steps=max(MIN_ROUND_STEPS, round(round_steps)),
            search_steps=round(effort * search_steps),
            max_steps=max(1, round(effort * max_steps)),
        )


@dataclass
class Record:
    """The course of one network's training, in values that JSON can hold."""

    origin: str  # As in `Task`.
    best_gains: list[float]
    steps: int = 0
    n_cuts: int = 0
    gain_to_beat: float = 0.0
    stalled_since: int = 0
    diverged_at: list[int] = field(default_factory=list)
    curve: list[list[float]] = field(default_factory=list)  # Step, fitting and stopping gain.
    stopped_by: str = "time"  # Or "stall", "steps" or "divergence", which are final.

    @property
    def finished(self) -> bool:
        return self.stopped_by != "time"

    @property
    def best_gain(self) -> float:
        return sum(self.best_gains) / len(self.best_gains)

    def learning_rate(self, schedule: Schedule) -> float:
        forced = sum(self.steps >= share * schedule.max_steps for share in FORCED_CUTS_AT)
        return schedule.learning_rate * CUT ** max(self.n_cuts, forced)

    def end_round(self, schedule: Schedule, ceiling: float, *, diverged: bool) -> bool:
        """Note a stall, a divergence or the end. Returns whether to go back to the best weights."""
        if self.best_gain > self.gain_to_beat:
            margin = max(ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE * abs(self.best_gain))
            self.gain_to_beat, self.stalled_since = self.best_gain + margin, self.steps
        patience = max(STALL_ROUNDS * schedule.round_steps, STALL_SHARE * self.steps)
        searched = self.steps >= schedule.search_steps or self.best_gain >= SOLVED * ceiling
        stalled = searched and self.steps >= self.stalled_since + patience
        if diverged:
            self.diverged_at.append(self.steps)
        if stalled or diverged:
            self.n_cuts, self.stalled_since = self.n_cuts + 1, self.steps
        if self.n_cuts == MAX_CUTS:
            self.stopped_by = "divergence" if diverged else "stall"
        elif self.steps >= schedule.max_steps:
            self.stopped_by = "steps"
        return stalled or diverged

    def summary(self) -> dict[str, object]:
        return {"steps": self.steps, "stopped_by": self.stopped_by, "diverged_at": self.diverged_at}

    def share_done(self, schedule: Schedule) -> float:
        """A guess, for the progress bar."""
        expected = max(schedule.search_steps, self.steps) * (1 + STALL_SHARE) ** (
            2 * (MAX_CUTS - self.n_cuts)
        )
        return min(1.0, self.steps / min(schedule.max_steps, max(expected, 1)))
