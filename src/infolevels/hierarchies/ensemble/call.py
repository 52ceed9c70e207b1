"""`ensemble`: from many hierarchies to an `Ensemble`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from statistics import median_low
from typing import Unpack

import numpy as np

from infolevels._core import limits
from infolevels._core.arrays import Flags
from infolevels._core.checkpoint import Checkpoint, FileName, problem
from infolevels._core.errors import InputError
from infolevels._core.keywords import with_options
from infolevels._core.options import per_nat
from infolevels._core.parallel import Workers
from infolevels.data.trees.arguments import as_hierarchy
from infolevels.hierarchies.ensemble import wording
from infolevels.hierarchies.ensemble.distances import aligned_trees, distances
from infolevels.hierarchies.ensemble.forest import Forest
from infolevels.hierarchies.ensemble.result import Ensemble
from infolevels.hierarchies.measures.information import TreeBatch
from infolevels.hierarchies.measures.levels import Levels
from infolevels.hierarchies.measures.matching import Align, settle_alignment, settle_rooting
from infolevels.hierarchies.options import EnsembleOptions

# Eccentricities this close differ only by rounding.
TIE_TOLERANCE_NATS = 1e-11


@with_options
def ensemble(hierarchies: Iterable[object], **options: Unpack[EnsembleOptions]) -> Ensemble:
    """The distances between many hierarchies, the central one, and the support of its groups.

    The distance is the hierarchical variation of information, `hvi`. The centre is the hierarchy
    whose mean distance to all of them, its eccentricity, is least.

    Parameters
    ----------
    hierarchies
        Two or more, each as `compare` takes it. Elements are matched by name. If each lacks a few,
        or with `common`, each pair is compared on those that it shares.

    Returns
    -------
    Ensemble
        The distances, the centre, the supports, the consensus and the elements that move most.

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
    given = list(hierarchies) if isinstance(hierarchies, Iterable) else []
    if len(given) < 2:
        raise InputError("An ensemble needs at least two hierarchies. Give a list of them.")
    limits.HIERARCHIES.check("The ensemble", len(given))
    members = list(map(as_hierarchy, given))
    is_unrooted, notes = settle_rooting(members, options["rooted"])
    align = settle_alignment(members, options["align"], is_unrooted=is_unrooted, can_pair=True)
    forest = Forest.of(members, is_unrooted=is_unrooted, common=options["common"])
    saved = _checkpoint(options["checkpoint"], forest, align, unit)
    matrix = distances(forest, align, replace(workers, checkpoint=saved))

    eccentricity = matrix.mean(axis=1)
    eligible = np.where(_may_be_central(forest, align), eccentricity, np.inf)
    central = np.flatnonzero(eligible <= eligible.min() + TIE_TOLERANCE_NATS).tolist()
    notes += forest.notes(forest.fullest(eccentricity))
    if len(central) > 1:
        center, tied = forest.as_compared(central[0])[0], central[1 : wording.MAX_CHECKED_TIES]
        are_equal = not matrix[central[0], central].any() and all(
            forest.as_compared(index)[0] == center for index in tied
        )
        notes.append(wording.tie_note(central, all_equal=are_equal))

    matrix *= scale
    eccentricity *= scale
    matrix.flags.writeable = eccentricity.flags.writeable = False
    return Ensemble(
        hierarchies=tuple(members),
        align=align,
        distances=matrix,
        eccentricity=eccentricity,
        tied_indices=tuple(central),
        unit=unit,
        settings={name: options[name] for name in ("align", "rooted", "common")},
        notes=tuple(notes),
        _forest=forest,
        _run_options=(options["n_jobs"], options["progress"]),
    )


def _may_be_central(forest: Forest, align: Align) -> Flags:
    """What a hierarchy lacks costs it nothing, so it needs the usual levels and elements."""
    amounts = [(0, len(hierarchy)) for hierarchy in forest.hierarchies]
    if align == "levels":
        amounts = [
            (len(Levels.of(h, h.tree.leaf_of_element())), len(h)) for h in forest.hierarchies
        ]
    usual = median_low(amounts)
    return np.array([amount >= usual for amount in amounts])


def _checkpoint(
    path: FileName | None, forest: Forest, align: Align, unit: str
) -> Checkpoint | None:
    if path is None:
        return None
    # The stages are named for their pairing and rooting, so one file can hold several.
    align = "size" if align == "size" else "depth"
    parents, settings = [h.tree.parent for h in forest.hierarchies], ("ensemble", align, unit)

    def in_format_1() -> Iterator[str]:
        if forest.is_complete:
            written = Forest.of(forest.hierarchies, is_unrooted=False, common=False)
            yield problem([*TreeBatch(aligned_trees(written, align)).arrays, *parents], settings)

    return Checkpoint(path, [forest.leaves, *parents], settings, rng=0, synonyms=in_format_1())
