"""The plain measures of hierarchies, each of which returns one number."""

from typing import Unpack

from infolevels._core.errors import warn
from infolevels._core.keywords import with_options
from infolevels._core.options import choose, generator, per_nat
from infolevels._core.parallel import Workers
from infolevels.hierarchies.measures import chance, scores
from infolevels.hierarchies.measures.matching import match
from infolevels.hierarchies.measures.pair import Pair
from infolevels.hierarchies.options import (
    AhmiOptions,
    ChanceOptions,
    DistanceOptions,
    EhmiOptions,
    EntropyOptions,
    InformationOptions,
    NhmiOptions,
    PairOptions,
)


@with_options
def hierarchical_entropy(a: object, **options: Unpack[EntropyOptions]) -> float:
    """The entropy of a hierarchy, H(a) = I(a; a).

    It is the entropy of the partition into leaves, under either alignment.

    Parameters
    ----------
    a
        A `Hierarchy`, or anything else that `compare` takes.

    Returns
    -------
    float
        From 0, for one unsplit leaf, to log n, if each of the n elements is a leaf.

    Examples
    --------
    >>> import infolevels as il
    >>> round(il.hierarchical_entropy([[[1], [2]], [3, 4]], unit="bits"), 3)
    1.5

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for hierarchical
    partitions", Eq. 10.
    """
    (hierarchy,) = match([a], options["align"]).hierarchies
    return per_nat(options["unit"]) * hierarchy.tree.leaf_entropy()


@with_options
def hmi(a: object, b: object, **options: Unpack[InformationOptions]) -> float:
    """The hierarchical mutual information (HMI), I(a; b).

    It is the sum over levels of the mutual information between the two hierarchies' splits at that
    level, given the blocks of both above it. For flat partitions it is the mutual information.

    Parameters
    ----------
    a, b
        Each a `Hierarchy`, or anything else that `compare` takes.

    Returns
    -------
    float
        From 0 to the smaller of the two entropies.

    Examples
    --------
    >>> import infolevels as il
    >>> a, b = [[[1], [2]], [[3], [4]]], [[1, 2], [3, 4]]
    >>> round(il.hmi(a, b, unit="bits"), 3)
    1.0

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for hierarchical
    partitions", Eqs. 2 and 7.
    """
    return per_nat(options["unit"]) * _pair(a, b, options).hmi


@with_options
def hierarchical_joint_entropy(
    a: object, b: object, **options: Unpack[InformationOptions]
) -> float:
    """The joint entropy of two hierarchies, H(a) + H(b) - I(a; b).

    Parameters
    ----------
    a, b
        Each a `Hierarchy`, or anything else that `compare` takes.

    Returns
    -------
    float
        At least the larger of the two entropies.

    Examples
    --------
    >>> import infolevels as il
    >>> a, b = [[[1], [2]], [[3], [4]]], [[1, 2], [3, 4]]
    >>> round(il.hierarchical_joint_entropy(a, b, unit="bits"), 3)
    2.0

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for hierarchical
    partitions", Eq. 11.
    """
    pair = _pair(a, b, options)
    return per_nat(options["unit"]) * (sum(pair.entropies) - pair.hmi)


@with_options
def hierarchical_conditional_entropy(
    a: object, b: object, **options: Unpack[InformationOptions]
) -> float:
    """The entropy of `a` that is left once `b` is known, H(a) - I(a; b).

    Parameters
    ----------
    a, b
        Each a `Hierarchy`, or anything else that `compare` takes.

    Returns
    -------
    float
        From 0 to the entropy of `a`.

    Examples
    --------
    >>> import infolevels as il
    >>> a, b = [[[1], [2]], [[3], [4]]], [[1, 2], [3, 4]]
    >>> round(il.hierarchical_conditional_entropy(a, b, unit="bits"), 3)
    1.0
    >>> round(il.hierarchical_conditional_entropy(b, a, unit="bits"), 3)
    0.0

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for hierarchical
    partitions", Eq. 12.
    """
    pair = _pair(a, b, options)
    return per_nat(options["unit"]) * (pair.entropies[0] - pair.hmi)


@with_options
def hvi(a: object, b: object, **options: Unpack[InformationOptions]) -> float:
    """The hierarchical variation of information (HVI), V = H(a) + H(b) - 2 I(a; b).

    It can break the triangle inequality. `hierarchy_distance` makes a metric of it.

    Parameters
    ----------
    a, b
        Each a `Hierarchy`, or anything else that `compare` takes.

    Returns
    -------
    float
        The information that only one of the two has: 0 if they agree at every level.

    Examples
    --------
    >>> import infolevels as il
    >>> a, b = [[[1], [2]], [[3], [4]]], [[1, 2], [3, 4]]
    >>> round(il.hvi(a, b, unit="bits"), 3)
    1.0

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for hierarchical
    partitions", Eq. 13.
    """
    return per_nat(options["unit"]) * _pair(a, b, options).hvi


@with_options
def hierarchy_distance(a: object, b: object, **options: Unpack[DistanceOptions]) -> float:
    """For n elements, the distance 1 - exp(-n (ln 2 / 2) V), where V is the `hvi`.

    In bits and by depth, every distance but 0 is at least 1/2, which makes it a metric. For many
    elements, almost every distance is close to 1.

    Parameters
    ----------
    a, b
        Each a `Hierarchy`, or anything else that `compare` takes.

    Returns
    -------
    float
        From 0, if they agree at every level, to 1.

    Examples
    --------
    >>> import infolevels as il
    >>> a, b = [[[1], [2]], [[3], [4]]], [[1, 2], [3, 4]]
    >>> round(il.hierarchy_distance(a, b), 3)
    0.75

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for hierarchical
    partitions", Eq. 15.
    """
    pair = _pair(a, b, options)
    return scores.distance(per_nat(options["unit"]) * pair.hvi, pair.n_elements)


@with_options
def nhmi(a: object, b: object, **options: Unpack[NhmiOptions]) -> float:
    """The normalised HMI, I(a; b) / mean(H(a), H(b)).

    Unrelated hierarchies score well above 0 by chance. `ahmi` corrects for that.

    Parameters
    ----------
    a, b
        Each a `Hierarchy`, or anything else that `compare` takes.

    Returns
    -------
    float
        From 0 to 1. Where the formula gives 0 / 0, it is 1 if they agree and otherwise 0.

    Examples
    --------
    >>> import infolevels as il
    >>> a, b = [[[1], [2]], [[3], [4]]], [[1, 2], [3, 4]]
    >>> round(il.nhmi(a, b), 3), round(il.nhmi(a, b, mean="max"), 3)
    (0.667, 0.5)

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for hierarchical
    partitions", Eq. 9.
    """
    return _pair(a, b, options).nhmi(scores.choose_mean(options["mean"]))


@with_options
def ehmi(a: object, b: object, **options: Unpack[EhmiOptions]) -> float:
    """The expected HMI, or chance level: its mean over all relabellings of one side's elements.

    Parameters
    ----------
    a, b
        Each a `Hierarchy`, or anything else that `compare` takes.

    Returns
    -------
    float
        The HMI that unrelated hierarchies of these two shapes have on average.

    Examples
    --------
    >>> import infolevels as il
    >>> a, b = [[[1], [2]], [[3], [4]]], [[1, 2], [3, 4]]
    >>> round(il.ehmi(a, b, unit="bits"), 3)
    0.333

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for hierarchical
    partitions", Eqs. 17 to 19.
    """
    pair = _pair(a, b, options, n_jobs=options["n_jobs"], progress=options["progress"])
    return per_nat(options["unit"]) * _chance_level(pair, options)


@with_options
def ahmi(a: object, b: object, **options: Unpack[AhmiOptions]) -> float:
    """The HMI adjusted for chance, (I(a; b) - EHMI) / (mean(H(a), H(b)) - EHMI).

    For flat partitions it is the adjusted mutual information.

    Parameters
    ----------
    a, b
        Each a `Hierarchy`, or anything else that `compare` takes.

    Returns
    -------
    float
        1 for identical hierarchies, and 0 on average for unrelated ones. It can be negative.

    Examples
    --------
    >>> import infolevels as il
    >>> a, b = [[[1], [2]], [[3], [4]]], [[1, 2], [3, 4]]
    >>> round(il.ahmi(a, b), 3)
    0.571

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for hierarchical
    partitions", Eq. 16.
    """
    pair = _pair(a, b, options, n_jobs=options["n_jobs"], progress=options["progress"])
    return pair.ahmi(scores.choose_mean(options["mean"]), _chance_level(pair, options))


def _pair(
    a: object, b: object, options: PairOptions, *, n_jobs: int | None = 1, progress: bool = False
) -> Pair:
    """Only the chance level uses threads. A float cannot hold notes, so they become warnings."""
    matched = match([a, b], options["align"], common=options["common"])
    for note in matched.notes:
        warn(note)
    a, b = matched.aligned_trees()
    return Pair(a, b, Workers.from_options(n_jobs, progress))


def _chance_level(pair: Pair, options: ChanceOptions) -> float:
    is_exact = choose("method", options["method"], {"exact": True, "monte-carlo": False})
    if is_exact:
        return pair.ehmi
    return chance.monte_carlo_ehmi(pair.a, pair.b, pair.workers, generator(options["rng"]))
