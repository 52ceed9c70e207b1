"""`ensemble`: from many hierarchies to their centre."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from infolevels._core import limits
from infolevels._core.arrays import Floats
from infolevels._core.checkpoint import Checkpoint, FileName
from infolevels._core.errors import InputError
from infolevels._core.options import Unit, per_nat
from infolevels._core.parallel import Workers
from infolevels._core.phrases import listing
from infolevels._core.workload import Workload
from infolevels.hierarchies.group import Ensemble
from infolevels.hierarchies.information import Aligned, Stack, agreement, aligned
from infolevels.hierarchies.matching import match
from infolevels.hierarchies.scores import variation

TIE_TOLERANCE_NATS = 1e-11
SECONDS_PER_AGREEMENT = 200e-6


def ensemble(
    hierarchies: Iterable[object],
    *,
    align: str = "auto",
    common: bool = False,
    unit: Unit = "nats",
    n_jobs: int | None = None,
    progress: bool = True,
    checkpoint: FileName | None = None,
) -> Ensemble:
    """The HVI between all pairs of hierarchies, the central one, and how firm its nodes are.

    The options are those of `compare`, and `checkpoint` is as in `decompose`.

    >>> group = ensemble([[[1, 2], [3, 4]], [[1, 2], [3], [4]], [[1], [2], [3], [4]]])
    >>> group.center_index
    1
    """
    scale, workers = per_nat(unit), Workers.from_options(n_jobs, progress)
    members = list(hierarchies) if isinstance(hierarchies, Iterable) else []
    if len(members) < 2:
        raise InputError("An ensemble needs at least two hierarchies. Give a list of them.")
    limits.HIERARCHIES.check("The ensemble", len(members))
    matched = match(members, align, common=common)
    trees = aligned(matched)
    stack = Stack(trees)
    if checkpoint is not None:
        arrays = [*stack.arrays, *(tree.tree.parent for tree in trees)]
        saved = Checkpoint(checkpoint, arrays, ("ensemble", matched.align, unit), rng=0)
        workers = replace(workers, checkpoint=saved)
    distances = _distances(trees, stack, workers)
    eccentricity = distances.mean(axis=1)
    tied = np.flatnonzero(eccentricity <= eccentricity.min() + TIE_TOLERANCE_NATS)

    notes = matched.notes
    if len(tied) > 1:
        center = matched.hierarchies[tied[0]]
        same = all(matched.hierarchies[other] == center for other in tied[1:])
        alike = "They are all the same" if same else "They differ"
        notes += (
            f"Hierarchies {listing(tied.tolist())} tie as the centre. {alike}; the first is used.",
        )
    distances, eccentricity = scale * distances, scale * eccentricity
    distances.flags.writeable = eccentricity.flags.writeable = False
    return Ensemble(
        hierarchies=tuple(matched.hierarchies),
        align=matched.align,
        distances=distances,
        eccentricity=eccentricity,
        tied_indices=tuple(tied.tolist()),
        unit=unit,
        settings={"align": align, "common": bool(common)},
        notes=notes,
        _statistics=_node_statistics(trees[tied[0]], trees, scale, stack, workers),
    )


def _distances(trees: list[Aligned], stack: Stack, workers: Workers) -> Floats:
    pairs = np.column_stack(np.triu_indices(len(trees), 1))
    work = Workload(len(pairs), len(pairs) * stack.seconds_per_pair)
    with workers.running(work.seconds) as runner:
        hmi = runner.concatenate("Distances", lambda i, j: stack.hmi(pairs[i:j]), work)
    entropies = np.array([tree.entropy for tree in trees])
    distances = np.zeros((len(trees), len(trees)))
    distances[*pairs.T] = variation(hmi, entropies[pairs].sum(axis=1), len(trees[0].order))
    return distances + distances.T


def _node_statistics(
    center: Aligned, trees: list[Aligned], scale: float, stack: Stack, workers: Workers
) -> pd.DataFrame:
    def shared(tree: Aligned) -> Floats:
        own = scale * agreement(center, tree).by_node[0]
        return np.array([own, center.tree.subtree_sums(own)])

    # Sums of departures from the centre's own values lose no digits where the trees agree.
    reference = shared(center)

    def moments(start: int, stop: int) -> Floats:
        departures = np.array([shared(tree) for tree in trees[start:stop]]) - reference
        return np.array([departures.sum(axis=0), np.square(departures).sum(axis=0)])

    work = Workload(len(trees), len(trees) * (SECONDS_PER_AGREEMENT + stack.seconds_per_pair))
    with workers.running(work.seconds) as runner:
        first, second = runner.sum("Nodes", moments, work) / len(trees)
    means, deviations = reference + first, np.sqrt(np.maximum(second - first**2, 0))
    columns: dict[str, Floats] = {}
    for prefix, mean, deviation in zip(("", "subtree_"), means, deviations, strict=True):
        relative = deviation / np.where(mean > 0, mean, np.nan)
        columns |= {
            f"{prefix}mean": mean,
            f"{prefix}std": deviation,
            f"{prefix}relative_std": relative,
        }
    return pd.DataFrame(columns)
