"""What a user should know about how training went."""

from collections.abc import Mapping

import pandas as pd

from infolevels._core.phrases import counted
from infolevels.neural.options import Options
from infolevels.neural.stopping import Record


def learning_curve(records: Mapping[str, Record]) -> pd.DataFrame:
    rows = [(name, *point) for name, record in records.items() for point in record.curve]
    return pd.DataFrame(rows, columns=["network", "step", "fitting_gain", "stopping_gain"])


def training_notes(records: Mapping[str, Record], options: Options) -> list[str]:
    notes = []
    for name, record in records.items():
        if record.diverged_at:
            outcome = "was given up" if record.stopped_by == "divergence" else "went on more slowly"
            notes.append(
                f"Training diverged ({name}, {counted(len(record.diverged_at), 'time')}, first by "
                f"step {record.diverged_at[0]:,}) and {outcome}. The best earlier weights were "
                "kept, so information may have been missed."
            )
    if not all(record.finished for record in records.values()):
        resume = "Run it again to go on from the checkpoint, or raise"
        notes.append(
            f"The time limit of {options.seconds:g} s cut training short, so the same seed may "
            f"give another result. {'Raise' if options.checkpoint is None else resume} time_limit "
            "(--time-limit)."
        )
    elif names := [name for name, record in records.items() if record.stopped_by == "steps"]:
        notes.append(
            f"Training used all its steps ({', '.join(names)}). More effort (--effort) may help."
        )
    return notes
