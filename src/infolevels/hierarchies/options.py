"""The keyword options of the calls on hierarchies, each with its default and its help."""

from typing import Annotated, TypedDict

from infolevels._core.keywords import (
    CheckpointOption,
    Option,
    RunOptions,
    SeedOption,
    UnitOption,
    WorkerOptions,
)
from infolevels._core.options import Unit

_ALIGN_HELP = (
    'Which splits are set against each other. "depth" pairs those of equal depth, as the paper '
    'does, and "size" those of nodes of similar size. "auto" is by size if any hierarchy is a '
    "dendrogram or a phylogeny, whose depths mean nothing, and otherwise by depth."
)


class _AlignAuto(TypedDict, total=False):
    align: Annotated[
        str,
        Option(
            "auto",
            'Which splits are set against each other. "levels" pairs the levels that agree best, '
            '"depth" those of equal depth, as the paper does, and "size" the splits of nodes of '
            'similar size. "auto" is by size if any hierarchy is a dendrogram or a phylogeny, '
            "whose depths mean nothing, and otherwise by levels.",
        ),
    ]
    rooted: Annotated[
        bool | None,
        Option(
            None,
            "Whether the roots mean something. If not, every tree is rooted at its centroid. By "
            "default they do, unless a tree is unrooted.",
        ),
    ]


class _AlignByDepth(TypedDict, total=False):
    align: Annotated[str, Option("depth", _ALIGN_HELP)]


class _Common(TypedDict, total=False):
    common: Annotated[
        bool,
        Option(False, "Use the elements that all the hierarchies have, if they differ in them."),
    ]


class _Mean(TypedDict, total=False):
    mean: Annotated[
        str,
        Option(
            "arithmetic",
            'The mean of the two entropies that normalises the score: "arithmetic", "geometric", '
            '"max" or "min".',
        ),
    ]


class _ChanceLevel(WorkerOptions, total=False):
    method: Annotated[
        str,
        Option(
            "exact",
            'How to find the chance level: "exact", in closed form, or "monte-carlo", which draws '
            "relabellings until the relative error is 1%, as the paper does.",
        ),
    ]


class CompareOptions(_AlignAuto, _Common, _Mean, RunOptions, SeedOption):
    """Of `compare`."""


class EnsembleOptions(_AlignAuto, _Common, RunOptions, CheckpointOption):
    """Of `ensemble`."""


class EntropyOptions(_AlignByDepth, UnitOption):
    """Of `hierarchical_entropy`, which takes one hierarchy."""


class PairOptions(_AlignByDepth, _Common):
    """What every plain measure of two hierarchies takes."""


class InformationOptions(PairOptions, UnitOption):
    """Of the plain measures that are sums of the HMI and the entropies."""


class DistanceOptions(PairOptions, total=False):
    """Of `hierarchy_distance`, which is a metric in bits."""

    unit: Annotated[Unit, Option("bits", 'The unit of V in the formula: "bits" or "nats".')]


class NhmiOptions(PairOptions, _Mean):
    """Of `nhmi`."""


class ChanceOptions(PairOptions, _ChanceLevel, SeedOption):
    """What the plain measures that need the chance level take."""


class EhmiOptions(ChanceOptions, UnitOption):
    """Of `ehmi`."""


class AhmiOptions(ChanceOptions, _Mean):
    """Of `ahmi`."""
