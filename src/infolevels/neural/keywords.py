"""The keyword options of training. Declaring them needs no PyTorch."""

from typing import Annotated, TypedDict

from infolevels._core.keywords import (
    CheckpointOption,
    DeviceOption,
    Option,
    SeedOption,
    WorkerOptions,
)


class EffortOptions(TypedDict, total=False):
    effort: Annotated[float, Option(1.0, "Multiplies how long networks search and train.")]
    time_limit: Annotated[
        float | None,
        Option(
            None,
            "Roughly the most seconds that networks may take. By default 1,100, times any "
            "`effort` above 1.",
        ),
    ]


class TrainingOptions(EffortOptions, total=False):
    likelihood: Annotated[
        str, Option("flow", 'How networks model continuous columns: "flow" or "gaussian".')
    ]


class NetworkOptions(
    TrainingOptions, CheckpointOption, DeviceOption, SeedOption, WorkerOptions, total=False
):
    pass
