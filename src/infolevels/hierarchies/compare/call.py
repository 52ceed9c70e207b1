"""`compare`: from two hierarchies to a `Comparison`."""

from typing import Unpack

from infolevels._core.keywords import with_options
from infolevels._core.options import generator, per_nat, recorded_seed, whole_number
from infolevels._core.parallel import Workers
from infolevels.hierarchies.compare import wording
from infolevels.hierarchies.compare.result import Comparison
from infolevels.hierarchies.measures import chance
from infolevels.hierarchies.measures.matching import match
from infolevels.hierarchies.measures.pair import Pair
from infolevels.hierarchies.measures.scores import choose_mean
from infolevels.hierarchies.options import CompareOptions


@with_options
def compare(
    a: object, b: object, *, n_permutations: int = 0, **options: Unpack[CompareOptions]
) -> Comparison:
    """How far two hierarchies agree beyond chance, and where they differ.

    Their hierarchical mutual information (HMI) is set against its exact mean over all relabellings
    of the elements, and divided up by level, by node and by element.

    Parameters
    ----------
    a, b
        Each a `Hierarchy`, nested lists, a linkage or merge matrix, or an array or Series of
        labels. Elements are matched by name.
    n_permutations
        If not 0, how many relabellings to draw for a p-value. The chance level needs none.

    Returns
    -------
    Comparison
        The scores, of which `ahmi` is the one to quote, with their tables and figure.

    Examples
    --------
    >>> import infolevels as il
    >>> comparison = il.compare([[[1], [2]], [[3], [4]]], [[1, 2], [3, 4]], unit="bits")
    >>> round(comparison.ahmi, 3)
    0.571
    >>> comparison.by_level().round(3).to_dict()
    {1: 1.0, 2: 0.0}

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for hierarchical
    partitions", Eqs. 7 and 16.
    """
    scale, mean = per_nat(options["unit"]), choose_mean(options["mean"])
    rng = generator(options["rng"])
    n_permutations = whole_number("n_permutations", n_permutations, minimum=0)
    matched = match([a, b], options["align"], common=options["common"])
    workers = Workers.from_options(options["n_jobs"], options["progress"])
    pair = Pair(matched, workers)

    p_value = None
    if n_permutations:
        permuted = chance.permuted_hmi(pair.a, pair.b, n_permutations, workers, rng)
        p_value = chance.p_value(pair.hmi, permuted)
    first, second = matched.hierarchies
    notes = matched.notes
    if matched.align == "size" and pair.hvi == 0 and first != second:
        notes += (wording.SAME_BY_SIZE_NOTE,)
    return Comparison(
        a=first,
        b=second,
        align=matched.align,
        hmi=scale * pair.hmi,
        ehmi=scale * pair.ehmi,
        nhmi=pair.nhmi(mean),
        ahmi=pair.ahmi(mean, pair.ehmi),
        hvi=scale * pair.hvi,
        entropy_a=scale * pair.entropies[0],
        entropy_b=scale * pair.entropies[1],
        p_value=p_value,
        unit=options["unit"],
        settings={
            "align": options["align"],
            "mean": options["mean"],
            "common": bool(options["common"]),
            "n_permutations": n_permutations,
            "seed": recorded_seed(options["rng"]),
        },
        notes=notes,
        _pair=pair,
    )
