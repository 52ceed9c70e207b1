import json
import math
from collections import Counter
from statistics import fmean

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import metrics

import infolevels as il
from infolevels.hierarchies.measures import chance, information
from tests.reference import hierarchies as reference
from tests.trees import chain, dendrogram, random_pair

MEANS = ["arithmetic", "geometric", "max", "min"]
OFFSETS = [0.25, 0.5, 0.75, 1]
ALIGNMENTS = pytest.mark.parametrize("align", ["depth", "size"])


def close(value):
    return pytest.approx(value, abs=1e-10)


def variants(a, b, align):
    if align == "depth":
        return [(a, b)]
    return [(reference.by_size(a, offset), reference.by_size(b, offset)) for offset in OFFSETS]


def test_the_authors_values(shared):
    for case in json.loads((shared / "hierarchies/reference_values.json").read_text()):
        assert il.hmi(case["a"], case["b"]) == close(case["hmi"])
        assert il.hierarchical_entropy(case["a"]) == close(case["h_a"])
        assert il.hierarchical_entropy(case["b"]) == close(case["h_b"])


@ALIGNMENTS
@pytest.mark.parametrize("seed", range(24))
def test_where_the_agreement_lies_by_definition(seed, align):
    a, b = random_pair(seed)
    pairs, n = variants(a, b, align), len(reference.members(a))
    by_level, by_element, by_node = Counter(), Counter(), Counter()
    for pair in pairs:
        for depth, t, s, both, pointwise in reference.terms(*pair):
            share = pointwise / n / len(pairs)
            by_level[depth + 1] += len(both) * share
            by_element.update(dict.fromkeys(both, share))
            by_node.update({id(t): len(both) * share, id(s): len(both) * share})

    result = il.compare(a, b, align=align)
    assert result.hmi == close(by_level.total())
    for ours, theirs in ((result.by_level(), by_level), (result.by_element(), by_element)):
        assert_allclose(ours, [theirs[key] for key in ours.index], atol=1e-12)
        assert ours.sum() == close(result.hmi)
    for side, nested in (("a", a), ("b", b)):
        nodes = result.to_frame("node", side=side)
        assert result.by_node(side).sum() == close(result.hmi)
        assert nodes["hmi"].between(0, nodes["entropy"] + 1e-12).all()
        if align == "depth":
            expected = [by_node[id(node)] for node in reference.preorder(nested)]
            assert_allclose(nodes["hmi"], expected, atol=1e-12)
    totals = [result.hmi, result.ehmi, result.entropy_a, result.entropy_b]
    assert_allclose(result.to_frame().sum(), totals, atol=1e-12)
    assert result.to_frame("element")["hvi"].sum() == close(result.hvi)


@ALIGNMENTS
@pytest.mark.parametrize("seed", range(12))
def test_the_exact_chance_level_is_the_mean_over_all_permutations(seed, align):
    a, b = random_pair(seed, n=4 + seed % 3)
    expected = fmean(reference.ehmi(*pair) for pair in variants(a, b, align))
    assert il.ehmi(a, b, align=align) == pytest.approx(expected, abs=1e-13)


@pytest.mark.parametrize(
    ("n", "k", "m"), [(30, 3, 5), (500, 40, 2), (20_000, 3, 4), (900, 300, 200)]
)
@pytest.mark.parametrize("mean", MEANS)
def test_flat_partitions_give_scikit_learn_s_scores(n, k, m, mean):
    rng = np.random.default_rng(n)
    x = rng.choice(k, n, p=rng.dirichlet(np.ones(k)))
    y = np.where(rng.random(n) < 0.5, x % m, rng.integers(m, size=n))
    a, b = il.Hierarchy.from_labels(x), il.Hierarchy.from_labels(y)
    assert il.hmi(a, b) == close(metrics.mutual_info_score(x, y))
    options = {"average_method": mean}
    assert il.nhmi(a, b, mean=mean) == close(metrics.normalized_mutual_info_score(x, y, **options))
    assert il.ahmi(a, b, mean=mean) == close(metrics.adjusted_mutual_info_score(x, y, **options))


@ALIGNMENTS
@pytest.mark.parametrize("seed", range(20))
def test_symmetry_bounds_and_relabelling(seed, align):
    a, b = random_pair(seed)
    names = [f"e{i}" for i in np.random.default_rng(seed).permutation(40)]
    renamed = reference.relabelled(a[::-1], names), reference.relabelled(b, names)
    for measure in (il.hmi, il.hvi, il.ehmi, il.nhmi, il.ahmi, il.hierarchy_distance):
        assert measure(b, a, align=align) == close(measure(a, b, align=align))
        assert measure(*renamed, align=align) == close(measure(a, b, align=align))

    shared, h_a, h_b = il.hmi(a, b, align=align), *map(il.hierarchical_entropy, (a, b))
    assert 0 <= shared <= min(h_a, h_b)
    assert il.hierarchical_conditional_entropy(a, b, align=align) == close(h_a - shared)
    assert il.hierarchical_joint_entropy(a, b, align=align) == close(h_a + h_b - shared)
    assert il.hvi(a, b, align=align) == close(h_a + h_b - 2 * shared)
    for mean in MEANS:
        options = {"mean": mean, "align": align}
        assert il.ahmi(a, b, **options) <= il.nhmi(a, b, **options) + 1e-12 <= 1 + 1e-12
    itself = il.compare(a, a, align=align)
    assert (itself.hmi, itself.hvi, itself.nhmi, itself.ahmi) == (h_a, 0, 1, 1)


def slack(distances):
    return distances[:, :, None] + distances[None, :, :] - distances[:, None, :]


def test_the_hvi_breaks_the_triangle_inequality_as_published():
    distances = il.ensemble(il.all_hierarchies(4), align="depth").distances
    assert slack(distances).min() == pytest.approx(-0.169899, abs=1e-6)
    assert slack(distances).max() == close(8 * math.log(2))


@pytest.mark.parametrize(
    "trees",
    [
        lambda: list(il.all_hierarchies(4)),
        lambda: [il.shuffle_elements(il.random_hierarchy(9, rng=1), 3, rng=s) for s in range(25)],
    ],
)
def test_the_distance_keeps_the_triangle_inequality(trees):
    trees = trees()
    distances = np.array([[il.hierarchy_distance(a, b) for b in trees] for a in trees])
    assert slack(distances).min() >= -1e-12
    assert distances[distances > 0].min() >= 0.5 - 1e-12
    assert ((distances == 0) == [[a == b for b in trees] for a in trees]).all()


def test_the_distance_in_either_unit():
    assert il.hierarchy_distance([0, 1], [[0], [1]]) == close(0.5)
    expected = 1 - math.exp(-(math.log(2) ** 2))
    assert il.hierarchy_distance([0, 1], [[0], [1]], unit="nats") == close(expected)


@pytest.mark.parametrize("mean", MEANS)
def test_scores_where_the_formula_is_zero_over_zero(mean):
    singletons, whole, halves = [[i] for i in range(6)], list(range(6)), [[0, 1, 2], [3, 4, 5]]
    for same in (singletons, whole, [7]):
        assert il.ahmi(same, same, mean=mean) == il.nhmi(same, same, mean=mean) == 1
    assert il.nhmi(whole, halves, mean=mean) == il.ahmi(whole, halves, mean=mean) == 0
    assert il.ahmi(singletons, halves, mean=mean) == close(0)


@pytest.mark.parametrize("method", ["average", "complete", "ward", "single"])
def test_size_alignment_shrugs_off_an_outlier(method):
    rng = np.random.default_rng(0)
    tree = dendrogram(400, rng, method)
    for leaf in rng.choice(400, 5).tolist():
        moved = [tree.restrict(set(range(400)) - {leaf}).to_nested(), [leaf]]
        assert il.compare(tree, moved).ahmi > 0.95
        assert il.ahmi(tree, moved) < 0.3
        assert il.compare(tree, moved).to_frame("element")["hvi"].idxmax() == leaf
        assert abs(il.compare(tree, dendrogram(400, rng, method)).ahmi) < 0.03


def test_trees_that_size_cannot_tell_apart_are_not_called_the_same():
    trees = chain(6), chain(6, [0, 1, 2, 3, 5, 4])
    assert il.compare(*trees).hvi == 0
    assert "The trees differ" in il.compare(*trees).notes[0]
    assert "They differ" in il.ensemble(trees).notes[0]


def test_the_default_alignment_follows_the_kind_of_tree():
    tree = dendrogram(20, np.random.default_rng(0))
    levels = tree.cut(n_clusters=[2, 5])
    assert il.compare(tree, levels).align == il.ensemble([levels, tree]).align == "size"
    assert il.compare(levels, tree.to_nested()).align == "levels"
    assert il.compare(levels, levels).align == "depth"
    assert il.hmi(tree, levels) == il.compare(tree, levels, align="depth").hmi


def test_a_chain_of_100_000_leaves():
    n = 100_000
    swapped = [*range(n - 2), n - 1, n - 2]  # The first two to split off change places.
    result = il.compare(chain(n), chain(n, swapped), align="depth")
    # They share only the first split's entropy beyond what the other leaves explain.
    first = math.log(n / (n - 1)) * 2 / n + (n - 2) / n * math.log(n * (n - 2) / (n - 1) ** 2)
    assert result.hmi == close(first + (n - 2) / n * math.log(n - 2))
    assert il.Hierarchy.from_nested(result.a.to_nested()) == result.a


@ALIGNMENTS
def test_the_monte_carlo_chance_level(align):
    a, b = random_pair(3, n=60)
    sampled = il.ehmi(a, b, align=align, method="monte-carlo", rng=0)
    assert sampled != il.ehmi(a, b, align=align) == pytest.approx(sampled, rel=0.04)
    assert il.ahmi(a, b, align=align, method="monte-carlo", rng=0) == pytest.approx(
        il.ahmi(a, b, align=align), abs=0.02
    )


def test_permutation_p_values():
    a, b = random_pair(3, n=60)
    assert il.compare(a, b).p_value is None
    assert il.compare(a, b, n_permutations=199, rng=0).p_value == 1 / 200
    assert il.compare(a, list(range(60)), n_permutations=50, rng=0).p_value == 1
    halves = [[0, 1], [2, 3]]  # A third of the relabellings give the same halves.
    p_values = {
        il.compare(halves, halves, n_permutations=3000, rng=0, n_jobs=j).p_value for j in (1, 3)
    }
    assert list(p_values) == [pytest.approx(1 / 3, abs=0.03)]


@pytest.mark.parametrize(
    ("module", "constant"),
    [
        (chance, "SECONDS_PER_PERMUTATION"),
        (chance, "SECONDS_PER_OVERLAP"),
        (information, "SECONDS_PER_PAIR"),
        (information, "SECONDS_PER_ELEMENT_VISIT"),
    ],
)
def test_predicted_times_change_no_result(module, constant, monkeypatch):
    a, b = (il.random_hierarchy(40, rng=seed) for seed in (2, 3))

    def results():
        comparison = il.compare(a, b, n_permutations=300, rng=0)
        return comparison.p_value, comparison.ehmi, il.ehmi(a, b, method="monte-carlo", rng=0)

    before = results()
    monkeypatch.setattr(module, constant, 50 * getattr(module, constant))
    assert results() == before


@pytest.mark.parametrize("measure", [il.ehmi, il.ahmi])
@pytest.mark.parametrize("method", ["exact", "monte-carlo"])
def test_the_chance_level_is_the_same_on_any_number_of_threads(measure, method):
    a, b = random_pair(3, n=60)
    options = {"method": method, "rng": 0, "progress": False}
    assert measure(a, b, n_jobs=1, **options) == measure(a, b, n_jobs=3, **options)
    with pytest.raises(il.InputError, match="n_jobs"):
        measure(a, b, n_jobs=0)


def test_a_plain_measure_warns_of_elements_left_out():
    with pytest.warns(il.ResultWarning, match="4 elements in common"):
        assert il.nhmi([[1, 2], [3, 4, 5]], [[1, 2], [3, 4]], common=True) == 1


def test_an_option_that_does_not_apply_is_refused():
    with pytest.raises(TypeError, match="unit"):
        il.nhmi([1, 2], [1, 2], unit="bits")


def test_units():
    nats, bits = (il.compare(*random_pair(1), unit=unit) for unit in ("nats", "bits"))
    assert bits.ahmi == nats.ahmi
    assert bits.hvi * math.log(2) == close(nats.hvi)
    for by in ("level", "node", "element"):
        assert bits.to_frame(by)["hmi"].sum() == close(bits.hmi)


def test_different_elements_are_listed_or_left_out():
    a, b = [["a", "b"], ["c", "d", "x"]], [["a", "b", "y", "z"], ["c", "d"]]
    with pytest.raises(il.InputError, match=r"first: 'x'.*second: 'y', 'z'.*--common"):
        il.compare(a, b)
    result = il.compare(a, b, common=True)
    assert result.ahmi == 1
    assert "4 elements in common" in result.notes[0]
    with pytest.raises(il.InputError, match="no element in common"):
        il.compare(a, [1, 2], common=True)


@pytest.mark.parametrize("option", ["align", "mean", "unit", "n_permutations"])
def test_bad_options(option):
    with pytest.raises(il.InputError, match="nonsense"):
        il.compare([1, 2], [1, 2], **{option: "nonsense"})
