"""`ensemble`: from many hierarchies to an `Ensemble`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Unpack

import numpy as np
import pandas as pd

from infolevels._core import limits
from infolevels._core.arrays import Floats
from infolevels._core.checkpoint import Checkpoint
from infolevels._core.errors import InputError
from infolevels._core.keywords import with_options
from infolevels._core.options import per_nat
from infolevels._core.parallel import Workers
from infolevels._core.workload import Workload
from infolevels.hierarchies.ensemble import wording
from infolevels.hierarchies.ensemble.result import Ensemble
from infolevels.hierarchies.measures import scores
from infolevels.hierarchies.measures.alignment import AlignedTree
from infolevels.hierarchies.measures.information import TreeBatch, hmi_parts
from infolevels.hierarchies.measures.matching import match
from infolevels.hierarchies.options import EnsembleOptions

# Eccentricities this close differ only by rounding.
TIE_TOLERANCE_NATS = 1e-11
# The predicted time of `hmi_parts` outside its kernel. It only sizes the chunks of parallel work.
SECONDS_PER_HMI_BY_NODE = 200e-6


@with_options
def ensemble(hierarchies: Iterable[object], **options: Unpack[EnsembleOptions]) -> Ensemble:
    """The distances between many hierarchies, the central one, and how firm its splits are.

    The distance is the hierarchical variation of information, `hvi`. The centre is the hierarchy
    whose mean distance to all of them, its eccentricity, is least.

    Parameters
    ----------
    hierarchies
        Two or more, each as `compare` takes it. Elements are matched by name.

    Returns
    -------
    Ensemble
        The distances, the centre, and what each of its splits shares with the hierarchies.

    Examples
    --------
    >>> import infolevels as il
    >>> trees = [[[1, 2], [3, 4]], [[1, 2], [3], [4]], [[1], [2], [3], [4]]]
    >>> result = il.ensemble(trees, unit="bits")
    >>> result.distances.round(3).tolist()
    [[0.0, 0.5, 1.0], [0.5, 0.0, 0.5], [1.0, 0.5, 0.0]]
    >>> result.center_index
    1

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for hierarchical
    partitions", Section III.3 and Fig. 6.
    """
    unit = options["unit"]
    scale, workers = per_nat(unit), Workers.from_options(options["n_jobs"], options["progress"])
    if getattr(hierarchies, "ndim", None) == 2:
        raise InputError(
            "A matrix is not a list of hierarchies. Put linkage matrices in a list or, if each "
            "row is a vector of labels, pass list(matrix)."
        )
    members = list(hierarchies) if isinstance(hierarchies, Iterable) else []
    if len(members) < 2:
        raise InputError("An ensemble needs at least two hierarchies. Give a list of them.")
    limits.HIERARCHIES.check("The ensemble", len(members))
    matched = match(members, options["align"], common=options["common"])
    trees = matched.aligned_trees()
    batch = TreeBatch(trees)
    if (path := options["checkpoint"]) is not None:
        arrays = [*batch.arrays, *(aligned.tree.parent for aligned in trees)]
        saved = Checkpoint(path, arrays, ("ensemble", matched.align, unit), rng=0)
        workers = replace(workers, checkpoint=saved)

    distances = _distances(trees, batch, workers)
    eccentricity = distances.mean(axis=1)
    central = np.flatnonzero(eccentricity <= eccentricity.min() + TIE_TOLERANCE_NATS).tolist()
    notes = matched.notes
    if len(central) > 1:
        center, *tied = (matched.hierarchies[index] for index in central)
        notes += (wording.tie_note(central, all_equal=all(other == center for other in tied)),)

    distances, eccentricity = scale * distances, scale * eccentricity
    distances.flags.writeable = eccentricity.flags.writeable = False
    return Ensemble(
        hierarchies=tuple(matched.hierarchies),
        align=matched.align,
        distances=distances,
        eccentricity=eccentricity,
        tied_indices=tuple(central),
        unit=unit,
        settings={"align": options["align"], "common": bool(options["common"])},
        notes=notes,
        _statistics=_node_statistics(trees[central[0]], trees, scale, batch, workers),
    )


def _distances(trees: list[AlignedTree], batch: TreeBatch, workers: Workers) -> Floats:
    """The matrix of HVIs, in nats."""
    pairs = np.column_stack(np.triu_indices(len(trees), 1))
    work = Workload(len(pairs), len(pairs) * batch.seconds_per_pair)
    with workers.running(work.seconds) as runner:
        hmi = runner.concatenate("Distances", lambda i, j: batch.hmi(pairs[i:j]), work)
    entropies = np.array([aligned.tree.leaf_entropy() for aligned in trees])
    distances = np.zeros((len(trees), len(trees)))
    distances[*pairs.T] = scores.hvi(hmi, entropies[pairs].sum(axis=1), len(trees[0].order))
    return distances + distances.T


def _node_statistics(
    center: AlignedTree, trees: list[AlignedTree], scale: float, batch: TreeBatch, workers: Workers
) -> pd.DataFrame:
    """Over the trees, the mean and deviation of the HMI at each node of the centre."""

    def hmi_by_node(tree: AlignedTree) -> Floats:
        """Two rows: for each node's own split, and for its whole subtree."""
        own = scale * hmi_parts(center, tree).by_node[0]
        return np.array([own, center.tree.subtree_sums(own)])

    # Take moments about the centre's own values. About 0, the variance of trees that nearly agree
    # would be lost in rounding.
    origin = hmi_by_node(center)

    def summed_moments(start: int, stop: int) -> Floats:
        differences = np.array([hmi_by_node(tree) for tree in trees[start:stop]]) - origin
        return np.array([differences.sum(axis=0), np.square(differences).sum(axis=0)])

    work = Workload(len(trees), len(trees) * (SECONDS_PER_HMI_BY_NODE + batch.seconds_per_pair))
    with workers.running(work.seconds) as runner:
        first_moment, second_moment = runner.sum("Nodes", summed_moments, work) / len(trees)
    means = origin + first_moment
    deviations = np.sqrt(np.maximum(second_moment - first_moment**2, 0))
    columns: dict[str, Floats] = {}
    for prefix, mean, deviation in zip(("", "subtree_"), means, deviations, strict=True):
        columns[f"{prefix}mean"] = mean
        columns[f"{prefix}std"] = deviation
        columns[f"{prefix}relative_std"] = deviation / np.where(mean > 0, mean, np.nan)
    return pd.DataFrame(columns)
