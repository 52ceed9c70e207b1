"""`compare`, and the single measures of two hierarchies.

Arguments are `Hierarchy` objects or nested lists. `align` is "depth", as in the paper, "size", or
"auto", which is by size if either is a dendrogram or a phylogeny. See Perotti, Almeira and Saracco,
"Towards a generalization of information theory for hierarchical partitions".
"""

from infolevels._core.errors import warn
from infolevels._core.options import Seed, Unit, choose, generator, per_nat, whole_number
from infolevels._core.parallel import Workers
from infolevels.hierarchies import chance, scores
from infolevels.hierarchies.comparison import Comparison
from infolevels.hierarchies.information import leaf_entropy
from infolevels.hierarchies.matching import match
from infolevels.hierarchies.pair import Pair


def compare(
    a: object,
    b: object,
    *,
    align: str = "auto",
    mean: str = "arithmetic",
    common: bool = False,
    n_permutations: int = 0,
    unit: Unit = "nats",
    n_jobs: int | None = None,
    rng: Seed = None,
    progress: bool = True,
) -> Comparison:
    """How far two hierarchies agree beyond chance, and where they differ.

    Parameters
    ----------
    align
        "depth" pairs nodes of equal depth, and "size" nodes of similar size. "auto" is by size if
        either hierarchy is a dendrogram or a phylogeny, whose depths mean nothing.
    mean
        Which mean of the two entropies normalises: "arithmetic", "geometric", "max" or "min".
    common
        Compare the elements that both have, instead of refusing hierarchies that differ in them.
    n_permutations
        If not 0, how many relabellings to draw for a p-value. The chance level needs none.

    Examples
    --------
    >>> comparison = compare([[[1], [2]], [[3], [4]]], [[1, 2], [3, 4]], unit="bits")
    >>> comparison.by_level().round(9).to_dict()
    {1: 1.0, 2: 0.0}
    """
    scale, average, random = per_nat(unit), scores.choose_mean(mean), generator(rng)
    n_permutations = whole_number("n_permutations", n_permutations, minimum=0)
    pair = Pair(match([a, b], align, common=common), Workers.from_options(n_jobs, progress))
    p_value = None
    if n_permutations:
        permuted = chance.permuted_hmi(pair.a, pair.b, n_permutations, pair.workers, random)
        p_value = chance.p_value(pair.hmi, permuted)
    notes, (first, second) = pair.matched.notes, pair.matched.hierarchies
    if pair.matched.align == "size" and pair.hvi == 0 and first != second:
        notes += ("The trees differ, but only in the order of splits that fall in one size level.",)
    return Comparison(
        a=first,
        b=second,
        align=pair.matched.align,
        hmi=scale * pair.hmi,
        ehmi=scale * pair.ehmi,
        nhmi=pair.score(average, 0.0),
        ahmi=pair.score(average, pair.ehmi),
        hvi=scale * pair.hvi,
        entropy_a=scale * pair.entropies[0],
        entropy_b=scale * pair.entropies[1],
        p_value=p_value,
        unit=unit,
        settings={
            "align": align,
            "mean": mean,
            "common": bool(common),
            "n_permutations": n_permutations,
            "seed": rng if isinstance(rng, int) else None,
        },
        notes=notes,
        _pair=pair,
    )


def hierarchical_entropy(a: object, *, align: str = "depth", unit: Unit = "nats") -> float:
    """H(a) = HMI(a, a): the entropy of the leaves, under either alignment."""
    return per_nat(unit) * leaf_entropy(match([a], align).hierarchies[0].tree)


def hmi(a: object, b: object, *, align: str = "depth", unit: Unit = "nats") -> float:
    """The hierarchical mutual information I: summed over levels, what the two splits share."""
    return per_nat(unit) * _pair(a, b, align).hmi


def hierarchical_joint_entropy(
    a: object, b: object, *, align: str = "depth", unit: Unit = "nats"
) -> float:
    """H(a) + H(b) - I."""
    pair = _pair(a, b, align)
    return per_nat(unit) * (sum(pair.entropies) - pair.hmi)


def hierarchical_conditional_entropy(
    a: object, b: object, *, align: str = "depth", unit: Unit = "nats"
) -> float:
    """H(a) - I: what is left of `a` once `b` is known."""
    pair = _pair(a, b, align)
    return per_nat(unit) * (pair.entropies[0] - pair.hmi)


def hvi(a: object, b: object, *, align: str = "depth", unit: Unit = "nats") -> float:
    """The hierarchical variation of information, H(a) + H(b) - 2I. It is not quite a metric."""
    return per_nat(unit) * _pair(a, b, align).hvi


def hierarchy_distance(a: object, b: object, *, align: str = "depth", unit: Unit = "bits") -> float:
    """d_n = 1 - exp(-n (ln 2 / 2) V), with the HVI V in `unit`.

    In bits and by depth every distance but 0 is at least 1/2, which makes it a metric.
    """
    pair = _pair(a, b, align)
    return scores.distance(per_nat(unit) * pair.hvi, pair.n)


def nhmi(a: object, b: object, *, mean: str = "arithmetic", align: str = "depth") -> float:
    """I / mean(H(a), H(b)), from 0 to 1. It is not corrected for chance: see `ahmi`."""
    return _pair(a, b, align).score(scores.choose_mean(mean), 0.0)


def ehmi(
    a: object,
    b: object,
    *,
    align: str = "depth",
    method: str = "exact",
    unit: Unit = "nats",
    rng: Seed = None,
) -> float:
    """The mean of I over all relabellings of one side.

    `method="monte-carlo"` is the paper's estimate, which samples them to a relative error of 1%.
    """
    return per_nat(unit) * _chance_level(_pair(a, b, align), method, rng)


def ahmi(
    a: object,
    b: object,
    *,
    mean: str = "arithmetic",
    align: str = "depth",
    method: str = "exact",
    rng: Seed = None,
) -> float:
    """(I - EHMI) / (mean(H(a), H(b)) - EHMI): 1 if identical, and 0 on average if unrelated."""
    pair = _pair(a, b, align)
    return pair.score(scores.choose_mean(mean), _chance_level(pair, method, rng))


def _pair(a: object, b: object, align: str) -> Pair:
    matched = match([a, b], align)
    for note in matched.notes:
        warn(note)
    return Pair(matched, Workers.from_options(None, progress=True))


def _chance_level(pair: Pair, method: str, rng: Seed) -> float:
    if choose("method", method, {"exact": True, "monte-carlo": False}):
        return pair.ehmi
    return chance.sampled_expectation(pair.a, pair.b, pair.workers, generator(rng))
