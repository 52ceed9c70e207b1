"""`compare`: from two hierarchies to a `Comparison`."""

from typing import Unpack

from infolevels._core.keywords import with_options
from infolevels._core.options import generator, per_nat, recorded_seed, whole_number
from infolevels._core.parallel import Workers
from infolevels.data.trees.arguments import as_hierarchy
from infolevels.hierarchies.compare import wording
from infolevels.hierarchies.compare.result import Comparison
from infolevels.hierarchies.compare.unshared import unshared_notes, unshared_table
from infolevels.hierarchies.measures import chance
from infolevels.hierarchies.measures.matching import match
from infolevels.hierarchies.measures.pair import Pair
from infolevels.hierarchies.measures.paired import PairedTrees
from infolevels.hierarchies.measures.scores import choose_mean
from infolevels.hierarchies.options import CompareOptions


@with_options
def compare(
    a: object, b: object, *, n_permutations: int = 0, **options: Unpack[CompareOptions]
) -> Comparison:
    """How far two hierarchies agree beyond chance, and where they differ.

    Their hierarchical mutual information (HMI) is set against its mean over all relabellings of the
    elements, and divided up by level, by node and by element.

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
        The scores, of which `ahmi` is the one to quote, with their tables and figures.

    Examples
    --------
    >>> import infolevels as il
    >>> a, b = [[[1], [2]], [[3], [4]]], [[1, 2], [3, 4]]
    >>> comparison = il.compare(a, b, unit="bits")
    >>> comparison.ahmi, comparison.level_pairs
    (1.0, [(1, 1)])
    >>> round(il.compare(a, b, align="depth").ahmi, 3)
    0.571

    References
    ----------
    Perotti, Almeira and Saracco, "Towards a generalization of information theory for hierarchical
    partitions", Eqs. 7 and 16.
    """
    scale, mean = per_nat(options["unit"]), choose_mean(options["mean"])
    rng = generator(options["rng"])
    n_permutations = whole_number("n_permutations", n_permutations, minimum=0)
    given = [as_hierarchy(a), as_hierarchy(b)]
    matched = match(
        given, options["align"], common=options["common"], rooted=options["rooted"], can_pair=True
    )
    workers = Workers.from_options(options["n_jobs"], options["progress"])
    paired = PairedTrees.of(matched)
    pair = Pair(*paired.trees, workers)
    ehmi = pair.ehmi + paired.allowance() * max(0, mean(*pair.entropies) - pair.ehmi)

    p_value = None
    if n_permutations and paired.pairing is not None and not paired.is_by_depth:
        p_value = chance.p_value(*paired.pairing.relabelled_scores(n_permutations, rng))
    elif n_permutations:
        permuted = chance.permuted_hmi(pair.a, pair.b, n_permutations, workers, rng)
        p_value = chance.p_value(pair.hmi, permuted)
    first, second = paired.hierarchies
    unshared = unshared_table(given, first.elements, unrooted=first.unrooted)
    notes = (*matched.notes, *unshared_notes(unshared))
    if pair.hvi == 0 and paired.differ_within_size_levels:
        notes += (wording.SAME_BY_SIZE_NOTE,)
    if matched.align == "size" and given[0].alignment != given[1].alignment and pair.hvi > 0:
        notes += (wording.FINER_TREE_NOTE,) * any(
            h.tree.size[h.tree.is_leaf].max() > 1 for h in given
        )
    return Comparison(
        a=first,
        b=second,
        align="depth" if paired.is_by_depth and options["align"] == "auto" else matched.align,
        hmi=scale * pair.hmi,
        ehmi=scale * ehmi,
        nhmi=pair.nhmi(mean),
        ahmi=pair.ahmi(mean, ehmi),
        hvi=scale * pair.hvi,
        entropy_a=scale * pair.entropies[0],
        entropy_b=scale * pair.entropies[1],
        p_value=p_value,
        unit=options["unit"],
        settings={
            "align": options["align"],
            "rooted": options["rooted"],
            "mean": options["mean"],
            "common": bool(options["common"]),
            "n_permutations": n_permutations,
            "seed": recorded_seed(options["rng"]),
        },
        notes=notes,
        _pair=pair,
        _paired=paired,
        _unshared=unshared,
    )
