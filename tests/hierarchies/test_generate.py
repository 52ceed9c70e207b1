import random
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import infolevels as il


@pytest.mark.parametrize(("n", "count"), [(1, 1), (2, 2), (3, 8), (4, 58), (5, 612)])
def test_all_hierarchies_are_there_once(n, count):
    found = list(il.all_hierarchies(n))
    assert len(found) == count
    assert len(set(found[:150])) == min(count, 150)
    assert not any((tree.tree.n_children == 1).any() for tree in found)


def test_enumeration_is_lazy():
    assert len(next(il.all_hierarchies(500))) == 500


def sample_as_described(elements, draw):
    n_separators = draw.randrange(len(elements))
    if not n_separators:
        return elements
    pieces, mixed = [[]], elements + [None] * n_separators
    draw.shuffle(mixed)
    for item in mixed:
        pieces.append([]) if item is None else pieces[-1].append(item)
    return [sample_as_described(piece, draw) for piece in pieces if piece]


def test_the_sampler_is_the_paper_s():
    draw, rng = random.Random(0), np.random.default_rng(0)
    theirs = (il.Hierarchy.from_nested(sample_as_described([*range(5)], draw)) for _ in range(2000))
    ours = (il.random_hierarchy(5, rng=rng) for _ in range(2000))
    tallies = [
        Counter((min(h.depth, 4), min(h.n_nodes, 9)) for h in side) for side in (theirs, ours)
    ]
    table = [[count_active[shape] for shape in tallies[0] | tallies[1]] for count_active in tallies]
    assert stats.chi2_contingency(table).pvalue > 0.01


def test_shuffling_moves_at_most_k_elements_and_decays_to_chance():
    tree = il.random_hierarchy(200, rng=5)
    shuffled = il.shuffle_elements(tree, 10, rng=0)
    assert 0 < (shuffled.to_labels() != tree.to_labels()).any(axis=1).sum() <= 10
    assert il.shuffle_elements(tree, 0) == tree
    scores = [il.ahmi(tree, il.shuffle_elements(tree, 200, rng=seed)) for seed in range(30)]
    assert np.mean(scores) == pytest.approx(0, abs=0.01)
    with pytest.raises(il.InputError, match="200 elements"):
        il.shuffle_elements(tree, 201)
