"""Tables on which a scan should call nothing, and tables with one group planted.

Any target is the first column, and any covariates come next.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from benchmarks import cohorts, known

Rng = np.random.Generator
PAIRS: dict[str, Any] = {"target": 0, "order": 2}
COHORT = 4000, 40


@dataclass(frozen=True)
class ScanCase:
    name: str
    draw: Callable[[Rng], np.ndarray]
    options: dict[str, Any] = field(default_factory=dict)
    planted: tuple[int, ...] = ()


def with_and_without(
    name: str, draw: Callable[[Rng], np.ndarray], options: dict[str, Any], **more: Any
) -> list[ScanCase]:
    """Column 1 is a covariate. Where it is not given, it is blanked, so no other column moves."""

    def blanked(rng: Rng) -> np.ndarray:
        table = draw(rng)
        table[:, 1] = 0
        return table

    return [
        ScanCase(name, blanked, options, **more),
        ScanCase(f"{name}, covariate given", draw, options | {"given": 1}, **more),
    ]


def structured(
    rng: Rng,
    effect: float = 0.0,
    shape: tuple[int, int] = COHORT,
    fst: float = 0.15,
    prevalences: tuple[float, ...] = (0.2, 0.6),
    is_sorted: bool = False,
) -> np.ndarray:
    genotypes, populations = cohorts.structured(rng, shape, fst, len(prevalences))
    risks = np.array(prevalences)[populations]
    log_odds = np.log(risks / (1 - risks)) + effect * cohorts.pair_effect(genotypes)
    table = np.column_stack([cohorts.cases(rng, log_odds), populations, genotypes])
    return table[np.argsort(populations, kind="stable")] if is_sorted else table


def effect_by_population(rng: Rng) -> np.ndarray:
    genotypes, populations = cohorts.structured(rng, COHORT, 0.15)
    log_odds = (genotypes[:, 0] - genotypes[:, 0].mean()) * populations
    return np.column_stack([cohorts.cases(rng, log_odds), populations, genotypes])


def additive(
    rng: Rng, noise: str = "normal", warp: Callable[[Any], Any] = np.positive, effect: float = 0.0
) -> np.ndarray:
    genotypes, age = cohorts.unlinked(rng, (2000, 20)), rng.normal(size=2000)
    errors = {"normal": rng.normal(size=2000), "skewed": rng.exponential(size=2000)}[noise]
    trait = genotypes[:, 2:8] @ rng.normal(0, 1.5, 6) + age + errors
    trait += effect * cohorts.pair_effect(genotypes)
    return np.column_stack([warp(trait / trait.std()), age, genotypes])


def linkage(
    rng: Rng, missing: float = 0.0, n_causes: int = 1, is_binary: bool = True
) -> np.ndarray:
    genotypes, age = cohorts.linked(rng, (4000, 30)), rng.normal(size=4000)
    risk = genotypes[:, rng.choice(30, n_causes, replace=False)].sum(axis=1) + age / 2
    trait = cohorts.cases(rng, risk - risk.mean()) if is_binary else risk + rng.normal(size=4000)
    return np.column_stack([trait, age, known.with_gaps(rng, genotypes, missing)])


def pair_among_linked(rng: Rng) -> np.ndarray:
    """Scanned for triples, of which there are none."""
    genotypes = np.hstack([cohorts.linked(rng, (3000, 8)) for _ in range(2)])
    return np.column_stack([cohorts.cases(rng, cohorts.pair_effect(genotypes, 4, 12)), genotypes])


def unrelated(
    rng: Rng, shape: tuple[int, int], high: float, prevalence: float, missing: float = 0.0
) -> np.ndarray:
    genotypes = known.with_gaps(rng, cohorts.unlinked(rng, shape, high / 10, high), missing)
    return np.column_stack([rng.random(shape[0]) < prevalence, genotypes])


def classes(rng: Rng, effect: float = 0.0) -> np.ndarray:
    genotypes, populations = cohorts.structured(rng, (3000, 20), 0.15)
    logits = genotypes[:, 2:6] @ rng.normal(0, 0.6, (4, 4)) + np.outer(populations, [0, 1, -1, 1])
    logits[:, 0] += effect * cohorts.pair_effect(genotypes)
    labels = np.argmax(logits - logits.mean(axis=0) + rng.gumbel(size=logits.shape), axis=1)
    return np.column_stack([labels, populations, genotypes])


def ising(rng: Rng, coupling: float, mean: float = 0.0, missing: float = 0.0) -> np.ndarray:
    """Each value of column 1 has its own fields."""
    model, stimulus = known.ising(rng, 10, coupling, mean), rng.integers(2, size=3000)
    table = np.empty((3000, 10))
    for value, fields in enumerate(rng.normal(0, 0.2, (2, 10))):
        weights = model.probabilities * np.exp(model.patterns @ fields)
        own = known.Distribution(model.patterns, weights / weights.sum())
        table[stimulus == value] = own.draw(rng, np.sum(stimulus == value))
    return np.insert(known.with_gaps(rng, table, missing), 1, stimulus, axis=1)


def gaussians(rng: Rng, noise: float, warp: Callable[[Any], Any] = np.positive) -> np.ndarray:
    cause = rng.normal(size=(1000, 1))
    table = known.nearly_singular(rng, (1000, 6), noise) + cause * rng.normal(size=6)
    return np.insert(warp(table), 1, cause[:, 0], axis=1)


def counts(rng: Rng) -> np.ndarray:
    genotypes = cohorts.unlinked(rng, (4000, 15), 0.2)
    return np.column_stack([rng.poisson(1 + genotypes[:, :3].sum(axis=1)), genotypes])


def ratings(
    rng: Rng, cuts: tuple[float, ...], noise: str = "normal", effect: float = 0.0
) -> np.ndarray:
    """An additive trait, cut at these quantiles. A large table shows the least misfit."""
    genotypes = cohorts.unlinked(rng, (2000 if effect else 20_000, 12), 0.25)
    errors = getattr(rng, noise)(size=len(genotypes))
    trait = genotypes[:, :3] @ [1.6, 1.4, 0.5] + errors / errors.std()
    trait += effect * cohorts.pair_effect(genotypes)
    return np.column_stack([np.digitize(trait, np.quantile(trait, cuts)), genotypes])


def rated_measurements(rng: Rng) -> np.ndarray:
    features = rng.normal(size=(3000, 8))
    trait = features[:, 0] + features[:, 1] + rng.normal(size=3000)
    return np.column_stack([np.digitize(trait, [-0.7, 0.7]), features])


def censored(rng: Rng) -> np.ndarray:
    genotypes = cohorts.unlinked(rng, (20_000, 12), 0.25)
    trait = genotypes[:, :2] @ [1.2, 1.0] + rng.normal(size=20_000)
    return np.column_stack([(trait - np.median(trait)).clip(0), genotypes])


def counts_with_extra_zeros(rng: Rng, effect: float = 0.0) -> np.ndarray:
    genotypes = cohorts.unlinked(rng, (2000 if effect else 20_000, 12), 0.25)
    log_means = 0.8 + genotypes[:, :2] @ [0.45, 0.4] + effect * cohorts.pair_effect(genotypes)
    is_seen = rng.random(len(genotypes)) < 0.6
    return np.column_stack([rng.poisson(np.exp(log_means)) * is_seen, genotypes])


def uneven_spread(rng: Rng) -> np.ndarray:
    genotypes = cohorts.unlinked(rng, (4000, 15), 0.2)
    return np.column_stack([rng.normal(0, 0.5 + genotypes[:, :2].sum(axis=1)), genotypes])


def mostly_zero(rng: Rng) -> np.ndarray:
    trait = rng.lognormal(size=2000) * (rng.random(2000) < 0.1)
    return np.column_stack([trait, cohorts.unlinked(rng, (2000, 60), 0.02, 0.3)])


def rough_main_effects(rng: Rng, is_binary: bool) -> np.ndarray:
    features = rng.normal(size=(3000, 1)) + rng.normal(size=(3000, 6)) / 2
    first, second = features.T[:2]
    steps = cohorts.cases(rng, 3.0 * (first > 0.3) - 2 * (np.abs(second) < 0.5))
    wave = np.sin(3 * first) + rng.normal(size=3000) / 5
    return np.column_stack([steps if is_binary else wave, features])


def dosages(rng: Rng) -> np.ndarray:
    imputed = (cohorts.linked(rng, (3000, 12)) + rng.normal(0, 0.1, (3000, 12))).clip(0, 2)
    return np.column_stack([2 * imputed[:, 5] + rng.normal(size=3000), imputed.round(3)])


def matched(rng: Rng) -> np.ndarray:
    """Each case has one control. The covariate is their pair."""
    people = rng.permutation(2000)
    return np.column_stack([people % 2, people // 2, cohorts.unlinked(rng, (2000, 30))])


def product_with_main_effects(rng: Rng) -> np.ndarray:
    genotypes = cohorts.unlinked(rng, (2000, 30), 0.3)
    one, other = genotypes.T[:2]
    return np.column_stack([one + other + one * other / 2 + rng.normal(size=2000), genotypes])


def rare_recessive_pair(rng: Rng) -> np.ndarray:
    genotypes = cohorts.unlinked(rng, (2000, 100), 0.28, 0.32)
    trait = 3 * (genotypes[:, :2] == 2).all(axis=1) + rng.normal(size=2000)
    return np.column_stack([trait, genotypes])


def untyped_in_cases(rng: Rng) -> np.ndarray:
    """One unrelated SNP was hardly typed in the cases."""
    genotypes = cohorts.unlinked(rng, (3000, 30), 0.3).astype(float)
    status = cohorts.cases(rng, 0.7 * cohorts.pair_effect(genotypes))
    genotypes[rng.random(3000) < 0.95 * status, 20] = np.nan
    return np.column_stack([status, genotypes])


def _logistic(rng: Rng) -> np.ndarray:
    return known.with_logistic_target(rng, rng.binomial(2, 0.3, (1000, 8)))


THIRDS, FIFTHS, MEASURED = (0.33, 0.67), (0.1, 0.3, 0.6, 0.85), PAIRS | {"continuous": [0]}
TRIALS = {"groups": np.arange(6000) // 100}
NULL_CASES = [
    *with_and_without("Ising, 3,000 × 10", partial(ising, coupling=0.4), {}),
    ScanCase(
        "Ising, all couplings positive", lambda r: known.ising(r, 12, 0.05, 0.12).draw(r, 5000)
    ),
    ScanCase("Ising, 15% missing", partial(ising, coupling=0.4, missing=0.15), {"given": 1}),
    *with_and_without("Sharp Gaussians, 1,000 × 6", partial(gaussians, noise=0.1), {}),
    ScanCase("Sharp Gaussians, warped", partial(gaussians, noise=0.1, warp=known.warped)),
    *with_and_without("Two populations, 4,000 × 40", structured, PAIRS),
    ScanCase(
        "Three populations, Fst 0.05, 4,000 × 200",
        lambda r: np.delete(structured(r, 0, (4000, 200), 0.05, (0.1, 0.4, 0.7)), 1, axis=1),
        PAIRS,
    ),
    *with_and_without("An effect in one population", effect_by_population, PAIRS),
    *with_and_without("Additive trait, 2,000 × 20", additive, PAIRS),
    ScanCase("Additive trait, skewed noise", partial(additive, noise="skewed"), PAIRS),
    ScanCase("Additive trait, exponentiated", partial(additive, warp=np.exp), PAIRS),
    *with_and_without("Linkage to one SNP, 4,000 × 30", linkage, PAIRS),
    ScanCase("Linkage, 10% missing", partial(linkage, missing=0.1), PAIRS | {"given": 1}),
    ScanCase(
        "Linkage to three SNPs, continuous",
        partial(linkage, n_causes=3, is_binary=False),
        PAIRS | {"given": 1},
    ),
    ScanCase("Linkage among dosages, 3,000 × 12", dosages, PAIRS),
    ScanCase("Counts with an additive mean", counts, PAIRS),
    ScanCase("Counts with extra zeros, 20,000 × 12", counts_with_extra_zeros, PAIRS),
    ScanCase("A censored trait, 20,000 × 12", censored, PAIRS),
    ScanCase("Three grades, 20,000 × 12", partial(ratings, cuts=THIRDS), PAIRS),
    ScanCase("Three grades, as a measurement", partial(ratings, cuts=THIRDS), MEASURED),
    ScanCase("Five grades, skewed noise", partial(ratings, cuts=FIFTHS, noise="gumbel"), PAIRS),
    ScanCase("Five grades, heavy tails", partial(ratings, cuts=FIFTHS, noise="laplace"), PAIRS),
    ScanCase("Three grades of measurements, 3,000 × 8", rated_measurements, PAIRS),
    ScanCase("SNPs that set the spread", uneven_spread, PAIRS),
    ScanCase("A trait that is mostly 0", mostly_zero, PAIRS),
    ScanCase("Steps in correlated features", partial(rough_main_effects, is_binary=True), PAIRS),
    ScanCase("A wave in one of them", partial(rough_main_effects, is_binary=False), PAIRS),
    ScanCase("1,000 matched pairs", matched, PAIRS | {"given": 1, "discrete": [1]}),
    ScanCase(
        "Three populations, no target", lambda r: cohorts.structured(r, (3000, 15), 0.15, 3)[0]
    ),
    ScanCase("Triples around a linked pair", pair_among_linked, {"target": 0}),
    *with_and_without("Four classes, two populations", classes, PAIRS),
    ScanCase("Rare alleles, 2,000 × 100", lambda r: unrelated(r, (2000, 100), 0.1, 0.5), PAIRS),
    ScanCase("3% cases, 4,000 × 100", lambda r: unrelated(r, (4000, 100), 0.5, 0.03), PAIRS),
    ScanCase("10% missing, 300 × 100", lambda r: unrelated(r, (300, 100), 0.5, 0.5, 0.1), PAIRS),
    ScanCase("No effect, 5,000 × 500", lambda r: unrelated(r, (5000, 500), 0.5, 0.5, 0.01), PAIRS),
    ScanCase("Markov chain, 1,000 × 8", lambda r: known.markov_chain(r, (1000, 8), 2)),
    ScanCase("Three-state chain, 1,000 × 8", lambda r: known.markov_chain(r, (1000, 8), 3)),
    ScanCase("Logistic target, 1,000 × 8", _logistic, {"target": 0}),
    ScanCase("Slow bits, 1,500 × 6", lambda r: known.switching(r, (1500, 6), 0.05)),
    ScanCase("A chain in time", lambda r: known.held(r, known.markov_chain(r, (1500, 6), 2), 0.1)),
    ScanCase("Cells locked to the trial", lambda r: known.locked(r, 60, 100, 6), TRIALS),
    ScanCase("The same, in pairs", lambda r: known.locked(r, 60, 100, 6), TRIALS | {"order": 2}),
]
PLANTED_CASES = [
    *with_and_without(
        "A pair in two populations", partial(structured, effect=1), PAIRS, planted=(2, 3)
    ),
    *with_and_without(
        "The same, listed by population",
        partial(structured, effect=1, is_sorted=True),
        PAIRS,
        planted=(2, 3),
    ),
    ScanCase(
        "A pair in an additive trait", partial(additive, effect=0.4), PAIRS | {"given": 1}, (2, 3)
    ),
    ScanCase("A product with main effects", product_with_main_effects, PAIRS, (1, 2)),
    ScanCase("A pair in five grades", partial(ratings, cuts=FIFTHS, effect=0.8), PAIRS, (1, 2)),
    ScanCase(
        "A pair in counts with extra zeros",
        partial(counts_with_extra_zeros, effect=0.7),
        PAIRS,
        (1, 2),
    ),
    ScanCase("A rare recessive pair", rare_recessive_pair, PAIRS, (1, 2)),
    ScanCase("Beside a SNP untyped in cases", untyped_in_cases, PAIRS, (1, 2)),
    ScanCase("A pair among four classes", partial(classes, effect=1), PAIRS | {"given": 1}, (2, 3)),
    ScanCase(
        "XOR with 40% noise, beside a chain",
        lambda r: known.with_xor(r, known.markov_chain(r, (1000, 8), 2), 0.4),
        planted=(8, 9, 10),
    ),
    ScanCase(
        "z = xy / 4 + e, 1,000 × 6",
        lambda r: known.noisy_function(r, (1000, 6), lambda x, y: x * y / 4, 1),
        planted=(0, 1, 5),
    ),
]
