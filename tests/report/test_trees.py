import numpy as np
import pytest
from numpy.testing import assert_allclose

import infolevels as il
from infolevels.report.tree_drawing import Drawing
from tests.trees import chain, dendrogram


def links(figure):
    return figure.axes[2].collections[0]


@pytest.mark.parametrize("align", ["depth", "size"])
def test_equal_trees_in_another_order_have_level_links(align):
    tree = dendrogram(30, np.random.default_rng(0))
    result = il.compare(tree, tree.reroot(3).reroot(tree.members(1)), align=align)
    figure = result.plot()
    assert all(start[1] == end[1] for start, end in links(figure).get_segments())
    assert_allclose([bar.get_height() for bar in figure.axes[0].patches], result.by_level())


def test_a_large_figure_stays_small_and_shows_the_stray_element():
    labels = np.arange(10_000)[:, None] // [1000, 100, 5]
    moved = labels.copy()
    moved[17] = labels[-1]
    figure = il.compare(*map(il.Hierarchy.from_labels, (labels, moved))).plot()
    assert len(links(figure).get_segments()) <= 330
    start, end = links(figure).get_segments()[-1]
    assert abs(start[1] - end[1]) > 1000


def test_turning_a_tree_keeps_each_clade_together():
    tree = il.random_hierarchy(60, rng=1)
    drawing = Drawing.of(tree.tree, "depth", np.random.default_rng(0).random(60))
    rows = drawing.element_rows()
    for node in range(tree.n_nodes):
        members = tree.members(node)
        assert_allclose(np.sort(rows[members]), drawing.top[node] + 0.5 + np.arange(len(members)))


@pytest.mark.parametrize("tree", [[1], [1, 2, 3], [[1], [2]], chain(3000)], ids=range(4))
@pytest.mark.parametrize("align", ["depth", "size"])
def test_extreme_shapes_can_be_drawn(tree, align):
    for result in (il.compare(tree, tree, align=align), il.ensemble([tree, tree], align=align)):
        figure = result.plot()
        figure.canvas.draw()
        assert len(figure.axes[1].collections[1].get_paths())
